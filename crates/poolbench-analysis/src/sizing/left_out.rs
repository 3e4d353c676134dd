//! Sizes that were wanted, and are not on the curve.

use std::collections::BTreeSet;

use poolbench_spec::SweepPhase;
use serde::Serialize;

use super::rows::flaw;
use super::{CurveShape, Sizing, SweepRows};
use crate::Trouble;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct LeftOut {
    pub size: u32,
    #[serde(skip)]
    pub why: WhyLeftOut,
}

/// `needs` counts the connections of all instances, and `room` is what they may have.
#[derive(Clone, Debug, PartialEq)]
pub enum WhyLeftOut {
    Failed(Trouble),
    NoRoom { needs: u64, room: u32 },
    AboveMaxConnections { needs: u64, room: u32 },
    AboveSizes { largest: u32 },
}

impl LeftOut {
    pub(super) fn all(rows: &SweepRows, sizing: &Sizing) -> Vec<Self> {
        let measured =
            [SweepPhase::Saturated, SweepPhase::AtRate].map(|it| rows.in_phase(it)).concat();
        let failed = (measured.iter())
            .filter_map(|&(size, row)| Some(Self { size, why: WhyLeftOut::Failed(flaw(row)?) }));

        let asked = &rows.sweep.sizes;
        let goes_on = asked.is_empty() && sizing.finding == CurveShape::StillRising;
        let next = sizing.curve.last().filter(|_| goes_on).map(|at| at.size.saturating_mul(2));
        let named = sizing.rules.iter().filter_map(|rule| rule.size);
        let mut wanted: BTreeSet<u32> = asked.iter().copied().chain(named).chain(next).collect();
        wanted.retain(|size| measured.iter().all(|(measured, _)| measured != size));
        let too_large =
            wanted.into_iter().filter_map(|size| Some(Self { size, why: too_large(rows, size)? }));
        failed.chain(too_large).collect()
    }
}

fn too_large(rows: &SweepRows, size: u32) -> Option<WhyLeftOut> {
    let needs = u64::from(size) * u64::from(rows.instances());
    let point = rows.point;
    let exceeded = |room: Option<u32>| room.filter(|&room| needs > room.into());
    let for_pools = |sessions: Option<u32>| sessions.map(|sessions| point.room_for_pools(sessions));
    let on_server = for_pools(point.server.as_ref().map(|server| server.available_connections));
    let on_server = on_server.into_iter().chain(point.scenario.backend.max_connections).min();
    if let Some(room) = exceeded(for_pools(rows.sweep.max_connections)) {
        Some(WhyLeftOut::AboveMaxConnections { needs, room })
    } else if let Some(room) = exceeded(on_server) {
        Some(WhyLeftOut::NoRoom { needs, room })
    } else {
        let largest = rows.sweep.sizes.iter().copied().max()?;
        (size > largest).then_some(WhyLeftOut::AboveSizes { largest })
    }
}
