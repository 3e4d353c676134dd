//! What results of format 1 left unsaid, or said in another way.

use crate::{ClaimOrigin, Point, Role, RunKind, RunResult, SweepPhase};

/// The matrix key that numbered a sweep's scouting batches. Batch 0 was the single client.
const SCOUT_PARAM: &str = "sweep.scout";

/// The pools of format 1 declared neither role nor family, and a runner still need not.
const POOLS: [(&str, Role, &str); 14] = [
    ("bag", Role::Ours, "bagpool"),
    ("bag-blocking", Role::Ours, "bagpool"),
    ("bagpool-postgres", Role::Ours, "bagpool"),
    ("bag-fair", Role::Variant, "bagpool"),
    ("bag-barging", Role::Variant, "bagpool"),
    ("bag-no-affinity", Role::Variant, "bagpool"),
    ("none", Role::NoPool, "none"),
    ("control", Role::Control, "control"),
    ("lock-fair", Role::Rival, "lock"),
    ("lock-unfair", Role::Rival, "lock"),
    ("deadpool-postgres", Role::Rival, "deadpool"),
    ("bb8-postgres", Role::Rival, "bb8"),
    ("r2d2-postgres", Role::Rival, "r2d2"),
    ("sqlx-postgres", Role::Rival, "sqlx"),
];

pub(crate) fn role_and_family(name: &str) -> (Role, &str) {
    let unlabelled = name.split_once('@').map_or(name, |(pool, _)| pool);
    let known = POOLS.iter().find(|(pool, ..)| *pool == unlabelled);
    known.map_or((Role::Rival, unlabelled), |&(_, role, family)| (role, family))
}

/// The fits and maps in its header need nothing: they are not read, and are derived again.
pub(crate) fn upgrade(result: &mut RunResult) {
    match &mut result.header.kind {
        RunKind::Sweep(_) => result.points.iter_mut().for_each(move_phase_out_of_params),
        RunKind::Reproduce(asked) => {
            for claim in asked.benchmarks.iter_mut().flat_map(|it| &mut it.claims) {
                claim.origin = match &*claim.published {
                    "our own target" => ClaimOrigin::OurTarget,
                    "not measured" | "follows from the account of Druid's author" => {
                        ClaimOrigin::OurQuestion
                    }
                    _ => ClaimOrigin::Published,
                };
            }
        }
        RunKind::Run | RunKind::Check { .. } | RunKind::Map { .. } => {}
    }
}

fn move_phase_out_of_params(point: &mut Point) {
    let batch = point.params.shift_remove(SCOUT_PARAM).and_then(|batch| batch.as_u64());
    point.phase = Some(match batch {
        Some(0) => SweepPhase::SingleClient,
        Some(batch) => SweepPhase::Scouting(batch),
        None if point.scenario.load.is_open() => SweepPhase::AtRate,
        None => SweepPhase::Saturated,
    });
}
