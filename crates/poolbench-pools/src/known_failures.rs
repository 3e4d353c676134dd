//! Why each library fails the checks that it fails, as read from its source.

use poolbench_runner::Contestant;
use poolbench_spec::Check;

const NO_JITTER: &str = "Every connection gets the same lifetime, with no jitter.";
const REAPS_MINIMUM: &str =
    "Its reaper closes every connection past the idle timeout, and then refills the minimum.";
const NO_RESET: &str = "Its manager resets nothing, and leaves that to the borrower.";
const PINGS_UNTIMED: &str = "`get` pings on the caller's thread, and nothing times that ping.";

const OLDEST_FIRST: &str = "It serves the oldest waiter, who has the least time left. An acquire timeout well inside the deadline avoids that.";
const KEEPS_READ_ONLY: &str =
    "A read-only server passes its checks, and a failed write does not close a connection.";

/// A stack also fails for its pool's reasons.
const CAUSES: &[(&str, Check, &str)] = &[
    ("deadpool", Check::OverloadGoodput, OLDEST_FIRST),
    ("bb8", Check::OverloadGoodput, OLDEST_FIRST),
    ("sqlx", Check::OverloadGoodput, OLDEST_FIRST),
    ("mobc", Check::OverloadGoodput, OLDEST_FIRST),
    ("asyncband", Check::OverloadGoodput, OLDEST_FIRST),
    ("deadpool-postgres", Check::ReadOnlyFailover, KEEPS_READ_ONLY),
    ("bb8-postgres", Check::ReadOnlyFailover, KEEPS_READ_ONLY),
    ("r2d2-postgres", Check::ReadOnlyFailover, KEEPS_READ_ONLY),
    ("sqlx-postgres", Check::ReadOnlyFailover, KEEPS_READ_ONLY),
    (
        "deadpool-postgres",
        Check::StalePlan,
        "`prepare_cached` keeps a statement until the application clears the cache.",
    ),
    (
        "deadpool-postgres",
        Check::OpenTransaction,
        "Only a `Transaction` is rolled back. `RecyclingMethod::Custom` can undo a plain BEGIN, at a round trip for each borrow.",
    ),
    (
        "deadpool-postgres",
        Check::SessionSettings,
        "By design, only `RecyclingMethod::Clean` or `Custom` resets a session, at a round trip for each borrow.",
    ),
    (
        "deadpool-postgres",
        Check::UnfinishedQuery,
        "A returned client goes back at once, and tokio-postgres queues behind what it still owes.",
    ),
    (
        "bb8",
        Check::NoStarvation,
        "`get` takes an idle connection without looking for waiters, so a returner takes its own back.",
    ),
    (
        "bb8",
        Check::SilentRecovery,
        "A `get` that times out in `is_valid` puts that connection back, so a silent one stays.",
    ),
    (
        "bb8",
        Check::HungConnect,
        "Nothing times a connect, and none is started while as many are pending as callers wait.",
    ),
    (
        "bb8",
        Check::WrongPassword,
        "By design, it connects in the background and gives failures to its error sink.",
    ),
    ("bb8", Check::LifetimeSpread, NO_JITTER),
    ("bb8", Check::SteadyMinimum, REAPS_MINIMUM),
    ("bb8-postgres", Check::OpenTransaction, NO_RESET),
    ("bb8-postgres", Check::SessionSettings, NO_RESET),
    (
        "bb8-postgres",
        Check::UnfinishedQuery,
        "`has_broken` asks only whether the client is closed, not whether it still owes an answer.",
    ),
    (
        "r2d2",
        Check::WakesWaiters,
        "`put_back` wakes nobody for a broken connection, and replaces it only to keep `min_idle`.",
    ),
    ("r2d2", Check::SilentTimeout, PINGS_UNTIMED),
    ("r2d2", Check::SilentRecovery, PINGS_UNTIMED),
    (
        "r2d2",
        Check::BusyLifetime,
        "Only its reaper looks at ages, every 30 s, and only of connections that are idle just then.",
    ),
    ("r2d2", Check::SteadyMinimum, REAPS_MINIMUM),
    (
        "r2d2-postgres",
        Check::WrongPassword,
        "r2d2 keeps only the error's own text, and the driver puts the reason in its source.",
    ),
    ("r2d2-postgres", Check::OpenTransaction, NO_RESET),
    ("r2d2-postgres", Check::SessionSettings, NO_RESET),
    (
        "sqlx",
        Check::SilentRecovery,
        "`return_to_pool` pings with no timeout, and the connection keeps its slot meanwhile.",
    ),
    ("sqlx", Check::LifetimeSpread, NO_JITTER),
    ("sqlx", Check::SteadyMinimum, REAPS_MINIMUM),
    (
        "sqlx-postgres",
        Check::OpenTransaction,
        "Only a `Transaction` is rolled back; the ping on return does not undo a plain BEGIN.",
    ),
    (
        "sqlx-postgres",
        Check::SessionSettings,
        "It resets nothing, and offers `after_release` for that.",
    ),
    ("mobc", Check::LifetimeSpread, NO_JITTER),
    (
        "mobc",
        Check::Shrinks,
        "It looks at `max_idle_lifetime` only when a caller takes that connection.",
    ),
];

pub fn explain(contestant: Contestant) -> Contestant {
    let name = contestant.info().name.clone();
    let own =
        CAUSES.iter().filter(|(of, ..)| *of == name || name.strip_suffix("-postgres") == Some(of));
    own.fold(contestant, |contestant, &(_, check, cause)| contestant.known_failure(check, cause))
}
