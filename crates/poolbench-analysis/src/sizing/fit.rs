//! Fits `sim` to a real database's curve, to learn what `crowding` that database has.

use std::time::Duration;

use poolbench_spec::{BackendSettings, Delay, Params, Span};
use serde::Serialize;

use super::{CurveShape, Model, Sizing};

/// Three figures are fitted, so fewer sizes would fit anything.
const FEWEST_SIZES: usize = 5;
/// Shapes are compared with a request of this length, and then scaled.
const REQUEST: Duration = Duration::from_millis(1);
const LEAST_CPU_SHARE: f64 = 0.002;
const MOST_CROWDING: f64 = 0.5;
/// The search is a grid with this many steps on each side of its middle, which then zooms in.
const REACH: i32 = 2;
const ZOOMS: usize = 16;
/// Gentle, since the best shapes lie along a narrow valley that the grid has to follow.
const ZOOM: f64 = 0.7;
const STATEMENTS: u64 = 5_000;
const FINAL_STATEMENTS: u64 = 100_000;
/// A fit that is further off than this says little about `crowding`.
const POOR_FIT: f64 = 0.1;

/// The `sim` that comes closest to a real database's curve.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct ModelFit {
    pub pool: String,
    pub params: Params,
    pub cores: u32,
    /// The mean of an exponential time on a core, for a whole request.
    pub cpu: Span,
    /// The rest of a request's time, as a pure delay.
    pub round_trip: Span,
    pub crowding: f64,
    /// The root mean square of the model's relative errors.
    pub error: f64,
    pub curve: Vec<FittedSize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct FittedSize {
    pub size: u32,
    pub per_second: f64,
    /// From the same model, with `crowding` at zero.
    pub per_second_uncrowded: f64,
}

impl ModelFit {
    pub fn is_poor(&self) -> bool {
        self.error > POOR_FIT
    }
}

/// A place in the search, with both sides from 0 to 1.
#[derive(Clone, Copy)]
struct Shape {
    cpu: f64,
    crowding: f64,
}

impl Shape {
    fn backend(self, cores: u32, request: Duration) -> BackendSettings {
        let cpu = request.mul_f64(LEAST_CPU_SHARE.powf(1.0 - self.cpu));
        BackendSettings {
            cores,
            cpu: Delay::Exponential(Span(cpu)),
            io: Delay::ZERO,
            round_trip: Some(Delay::Fixed(Span(request.saturating_sub(cpu)))),
            // Cubed, because real values are small.
            crowding: MOST_CROWDING * self.crowding.powi(3),
            ..BackendSettings::default()
        }
    }

    fn neighbours(self, step: f64) -> impl Iterator<Item = Self> {
        let along = move |middle: f64| {
            let places = (-REACH..=REACH).map(move |steps| middle + f64::from(steps) * step);
            places.map(|place| place.clamp(0.0, 1.0))
        };
        along(self.cpu)
            .flat_map(move |cpu| along(self.crowding).map(move |crowding| Self { cpu, crowding }))
    }
}

/// Least squares on logarithms. `None` unless the peak was found and the cores are known.
pub fn fit(sizing: &Sizing, model: Model, seed: u64) -> Option<ModelFit> {
    let has_shape = sizing.finding == CurveShape::PeakFound && sizing.curve.len() >= FEWEST_SIZES;
    let cores = sizing.cores.filter(|_| has_shape)?;
    let rate = |backend: &BackendSettings, size: u32, statements: u64| {
        model(backend, size.saturating_mul(sizing.instances), statements, seed)
    };
    // How many times faster the model is than the database, and the error that then remains.
    let compare = |shape: Shape, statements: u64| {
        let backend = shape.backend(cores, REQUEST);
        let gaps =
            sizing.curve.iter().map(|at| rate(&backend, at.size, statements) / at.per_second.value);
        let gaps: Vec<f64> = gaps.map(f64::ln).collect();
        let mean = gaps.iter().sum::<f64>() / gaps.len() as f64;
        let variance = gaps.iter().map(|gap| (gap - mean).powi(2)).sum::<f64>() / gaps.len() as f64;
        (mean.exp(), variance.sqrt())
    };

    let (mut best, mut step) = (Shape { cpu: 0.5, crowding: 0.5 }, 0.5 / f64::from(REACH));
    for _ in 0..ZOOMS {
        let errors = best.neighbours(step).map(|shape| (shape, compare(shape, STATEMENTS).1));
        best = errors.min_by(|one, other| one.1.total_cmp(&other.1))?.0;
        step *= ZOOM;
    }
    let (faster, error) = compare(best, FINAL_STATEMENTS);
    let backend = best.backend(cores, REQUEST.mul_f64(faster));
    let uncrowded = BackendSettings { crowding: 0.0, ..backend.clone() };
    let fitted = |size| FittedSize {
        size,
        per_second: rate(&backend, size, FINAL_STATEMENTS),
        per_second_uncrowded: rate(&uncrowded, size, FINAL_STATEMENTS),
    };
    Some(ModelFit {
        pool: sizing.pool.clone(),
        params: sizing.params.clone(),
        cores,
        cpu: Span(backend.cpu.mean()),
        round_trip: Span(backend.round_trip_delay().mean()),
        crowding: backend.crowding,
        error,
        curve: sizing.curve.iter().map(|at| fitted(at.size)).collect(),
    })
}
