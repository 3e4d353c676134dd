//! Where cores×2+disks holds. The model is only ever asked for the throughput at a size.

use std::collections::HashMap;
use std::time::Duration;

use poolbench_spec::{BackendSettings, Delay, MAX_POOL_SIZE, Span};
use serde::Serialize;

use super::rules::cores_and_disks;
use super::{CUT_OFF, Model};

const COUNTS: [u32; 8] = [1, 2, 4, 8, 16, 32, 64, 128];
const ROUND_TRIPS_US: [u64; 7] = [50, 200, 500, 1_000, 2_000, 5_000, 20_000];
const IO_SHARES: [f64; 5] = [0.1, 0.25, 0.5, 0.75, 0.9];
/// An SSD serves many reads at once, as this many disks would.
const SSD_DISKS: u32 = 16;

/// Enough for a share to be right to about a point, since all sizes draw the same times.
const STATEMENTS: u64 = 30_000;
const STATEMENTS_PER_CONNECTION: u64 = 20;
/// A step that gains less than this has reached the plateau.
const LEAST_GAIN: f64 = 1.002;

/// Where cores×2+disks holds on `sim`.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct RuleMap {
    /// What each slice starts from.
    pub backend: BackendSettings,
    pub slices: Vec<MapSlice>,
}

/// Cores against one other quantity, with the rest held still.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct MapSlice {
    pub varies: MapAxis,
    /// One row for each value of `varies`, and in it one cell for each count of cores.
    pub rows: Vec<Vec<MapCell>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum MapAxis {
    RoundTrip,
    IoShare,
    Disks,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct MapCell {
    pub cores: u32,
    pub disks: u32,
    /// Of a statement's time in the server, the share that is on a disk.
    pub io_share: f64,
    pub round_trip: Span,
    /// The size that the rule names.
    pub size: u32,
    pub share_of_peak: f64,
    /// The smallest size within 5% of the peak.
    pub needed: u32,
}

impl MapCell {
    pub fn rule_holds(&self) -> bool {
        self.share_of_peak >= CUT_OFF
    }
}

impl RuleMap {
    pub fn of(base: &BackendSettings, model: Model, seed: u64) -> Self {
        Self { backend: base.clone(), slices: slices(base, model, seed) }
    }

    pub fn cells(&self) -> impl Iterator<Item = &MapCell> {
        self.slices.iter().flat_map(|slice| &slice.rows).flatten()
    }

    pub fn worst(&self) -> Option<&MapCell> {
        self.cells().min_by(|one, other| one.share_of_peak.total_cmp(&other.share_of_peak))
    }
}

/// Slices through cores, disks, I/O share and distance, each starting from `base`.
fn slices(base: &BackendSettings, model: Model, seed: u64) -> Vec<MapSlice> {
    let with_io = |share: f64, disks: u32| {
        let io = Span(base.cpu.mean().mul_f64(share / (1.0 - share)));
        BackendSettings { io: Delay::Exponential(io), disks, ..base.clone() }
    };
    let distances = |from: &BackendSettings| {
        let trips = ROUND_TRIPS_US.map(|micros| Some(Delay::Fixed(Span::micros(micros))));
        trips.map(|round_trip| BackendSettings { round_trip, ..from.clone() }).to_vec()
    };
    let mut slices = vec![
        (MapAxis::RoundTrip, distances(base)),
        (MapAxis::RoundTrip, distances(&with_io(0.0, 0))),
        (MapAxis::IoShare, IO_SHARES.map(|share| with_io(share, 1)).to_vec()),
        (MapAxis::IoShare, IO_SHARES.map(|share| with_io(share, SSD_DISKS)).to_vec()),
        (MapAxis::Disks, COUNTS.map(|disks| with_io(0.5, disks)).to_vec()),
    ];
    if base.io.is_zero() && base.disks == 0 {
        slices.remove(0);
    }
    let row = |backend: &BackendSettings| {
        COUNTS
            .map(|cores| cell(&BackendSettings { cores, ..backend.clone() }, model, seed))
            .to_vec()
    };
    std::thread::scope(|scope| {
        let slice = |(varies, rows): &(MapAxis, Vec<BackendSettings>)| MapSlice {
            varies: *varies,
            rows: rows.iter().map(row).collect(),
        };
        let running: Vec<_> = slices.iter().map(|it| scope.spawn(move || slice(it))).collect();
        running.into_iter().map(|it| it.join().expect("the model does not panic")).collect()
    })
}

fn cell(backend: &BackendSettings, model: Model, seed: u64) -> MapCell {
    let mut known = HashMap::new();
    let mut rate = |size: u32| {
        let statements = STATEMENTS.max(STATEMENTS_PER_CONNECTION * u64::from(size));
        *known.entry(size).or_insert_with(|| model(backend, size, statements, seed))
    };
    let size = cores_and_disks(backend.cores, backend.disks);
    let larger = climb(size, &mut rate, |size| (size + size.div_ceil(3)).min(MAX_POOL_SIZE));
    let best = climb(larger, &mut rate, |size| (size * 3 / 4).max(1));
    let peak = rate(best);

    // Up to its peak, the curve only rises.
    let (mut too_few, mut needed) = (0, best);
    while needed - too_few > (needed / 50).max(1) {
        match too_few.midpoint(needed) {
            middle if rate(middle) >= CUT_OFF * peak => needed = middle,
            middle => too_few = middle,
        }
    }
    let (cpu, io) = (backend.cpu.mean(), backend.io.mean());
    MapCell {
        cores: backend.cores,
        disks: backend.disks,
        io_share: io.div_duration_f64((cpu + io).max(Duration::from_nanos(1))),
        round_trip: Span(backend.round_trip_delay().mean()),
        size,
        share_of_peak: (rate(size) / peak).min(1.0),
        needed,
    }
}

/// Takes steps for as long as they gain.
fn climb(mut size: u32, rate: &mut impl FnMut(u32) -> f64, step: impl Fn(u32) -> u32) -> u32 {
    while rate(step(size)) > rate(size) * LEAST_GAIN {
        size = step(size);
    }
    size
}
