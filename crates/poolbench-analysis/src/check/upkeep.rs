//! Rules on when a pool closes healthy connections.

use super::{CheckInput, Evidence, Untested, Verdict, untested, verdict};

pub(super) fn busy_lifetime(input: &CheckInput) -> Option<Verdict> {
    let (times, window) = (input.measured.backend.closed?, input.window());
    let lifetime = input.settings.max_lifetime?.duration()?;
    let due = window.div_duration_f64(lifetime);
    verdict(times as f64 >= due / 2.0, Evidence::Replaced { times, window, lifetime })
}

pub(super) fn lifetime_spread(input: &CheckInput) -> Option<Verdict> {
    let (retired, max_size) = (input.measured.backend.closed?, input.max_size()?);
    if retired <= max_size / 2 {
        return untested(Untested::FewRetired { retired, max_size });
    }
    let fewest = *input.measured.series.as_ref()?.open.iter().min()?;
    verdict(fewest >= max_size / 3, Evidence::FewestOpen { fewest, max_size })
}

pub(super) fn shrinks(input: &CheckInput) -> Option<Verdict> {
    let (series, minimum) = (input.measured.series.as_ref()?, u64::from(input.settings.min_idle?));
    let Some(last_above) = series.open.iter().rposition(|&open| open > minimum) else {
        return untested(Untested::NeverGrew);
    };
    let (peak, left) = (*series.open.iter().max()?, *series.open.last()?);
    let after = series.step.0.saturating_mul(last_above as u32 + 1);
    let idle_timeout = input.settings.idle_timeout?.duration()?;
    verdict(left <= minimum, Evidence::Shrank { left, peak, after, idle_timeout })
}

pub(super) fn steady_minimum(input: &CheckInput) -> Option<Verdict> {
    let (closed, minimum) = (input.measured.backend.closed?, u64::from(input.settings.min_idle?));
    // A borrow may make a pool open a spare, which it is right to close again.
    verdict(closed < minimum, Evidence::ClosedWhileIdle { closed, minimum, window: input.window() })
}
