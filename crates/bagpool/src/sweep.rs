//! The periodic look at every slot: lifetime, idle timeout, keepalive and leaks.

use std::time::Duration;

use crate::clock::Tick;
use crate::health;
use crate::manager::Manager;
use crate::metrics::CloseReason;
use crate::settings::Settings;
use crate::shared::Shared;

/// An eighth of the shortest limit, so that none is overrun by more than that.
pub(crate) fn interval(settings: &Settings) -> Duration {
    let shortest = (settings.idle_timeout.min(settings.keepalive))
        .min(settings.max_lifetime)
        .min(settings.leak_threshold);
    (shortest / 8).max(Duration::from_millis(5))
}

pub(crate) fn run<M: Manager>(shared: &Shared<M>) {
    let now = Tick::now();
    tend_idle(shared, now);
    report_leaks(shared, now);
}

fn tend_idle<M: Manager>(shared: &Shared<M>, now: Tick) {
    let settings = &shared.settings;
    let idle = shared.bag.count(|slot| slot.is_idle());
    let mut surplus = idle.saturating_sub(shared.ledger().size.min_idle);
    for claim in shared.bag.slots().filter_map(|slot| slot.claim()) {
        match health::unless_spent(claim, now) {
            None => surplus = surplus.saturating_sub(1),
            Some(claim) if surplus > 0 && now.since(claim.idle_since) >= settings.idle_timeout => {
                claim.close(CloseReason::Idle);
                surplus -= 1;
            }
            Some(claim) => health::put_back_or_check(claim, now),
        }
    }
}

fn report_leaks<M: Manager>(shared: &Shared<M>, now: Tick) {
    let settings = &shared.settings;
    for slot in shared.bag.slots() {
        if let Some(loan) = slot.usage.new_leak(now, settings.leak_threshold) {
            tracing::warn!(pool = settings.name, "a connection may have leaked: {loan}");
            shared.ledger().metrics.leaks += 1;
        }
    }
}
