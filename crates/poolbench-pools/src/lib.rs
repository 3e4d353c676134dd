//! The pools that poolbench compares, one adapter to a file. `docs/pools.md` tells how each is set up.

mod asyncband;
mod bag;
mod bb8;
mod control;
mod deadpool;
mod known_failures;
mod lock;
mod manager;
mod mobc;
mod none;
mod r2d2;
mod setup;
mod sqlx;
mod stacks;

use poolbench_backends::{Database, Null};
use poolbench_linked::linked;
use poolbench_runner::{Contestant, Pool};
use poolbench_spec::{BackendKind, NativeKind, Role, SettingGap};

use crate::setup::Builder;

/// Where the generic pools run when none are named. On PostgreSQL the deployed stacks do.
const GENERIC: &[BackendKind] = &[BackendKind::Null, BackendKind::Sim, BackendKind::Mysql];

/// A pool that manages any backend's connections.
macro_rules! generic {
    ($($pool:ident)::+, $name:expr, $description:expr) => {
        Contestant::new::<$($pool)::+<Null>, $($pool)::+<Database>>($name, $description)
    };
}

/// Every built-in contestant, in the order in which they are listed.
pub fn all() -> Vec<Contestant> {
    let bag = |name, description| {
        let contestant = from(generic!(bag::Bag, name, description), linked!(bagpool));
        ours(bag::declare_natives(contestant))
    };
    let variant = |name, description| bag(name, description).role(Role::Variant);
    let blocking_bag = generic!(bag::BlockingBag, "bag-blocking", "bagpool, from threads");
    let lock = |name, description| {
        generic!(lock::Locked, name, description).family("lock").native("fair", NativeKind::Boolean)
    };
    let mut all = vec![
        bag("bag", "bagpool, from tasks").default_on(GENERIC),
        ours(bag::declare_natives(from(blocking_bag, linked!(bagpool)))),
    ];
    all.extend(rivals());
    all.extend([
        variant("bag-fair", "bagpool, serving strictly in order").preset("overtaking", "0s"),
        variant("bag-barging", "bagpool, with no limit on overtaking").preset("barging", true),
        variant("bag-no-affinity", "bagpool, without thread affinity").preset("affinity", false),
        lock("lock-fair", "one fair lock around a queue, from threads").preset("fair", true),
        lock("lock-unfair", "one unfair lock around a queue, from threads").preset("fair", false),
        generic!(none::NoPool, "none", "no pool: connects for each request").role(Role::NoPool),
        generic!(control::Control, "control", "does nothing; shows the harness's own cost")
            .role(Role::Control),
    ]);
    all.extend(deployed_stacks());
    all.into_iter().map(known_failures::explain).collect()
}

fn rivals() -> [Contestant; 6] {
    let deadpool = generic!(deadpool::Deadpool, "deadpool", "deadpool's managed pool");
    let bb8 = generic!(bb8::Bb8, "bb8", "bb8");
    let r2d2 = generic!(r2d2::R2d2, "r2d2", "r2d2, from threads");
    let sqlx = generic!(sqlx::Sqlx, "sqlx", "sqlx's pool, which pings on every return");
    let mobc = generic!(mobc::Mobc, "mobc", "mobc");
    let asyncband = generic!(asyncband::Asyncband, "asyncband", "asyncband's bounded pool");
    [
        deadpool::declare_natives(from(deadpool, linked!(deadpool))).default_on(GENERIC),
        bb8::declare_natives(from(bb8, linked!(bb8))).default_on(GENERIC),
        r2d2::declare_natives(from(r2d2, linked!(r2d2))).default_on(GENERIC),
        sqlx::declare_natives(from(sqlx, linked!(sqlx_core))).default_on(GENERIC),
        mobc::declare_natives(from(mobc, linked!(mobc))),
        asyncband::declare_natives(from(asyncband, linked!(asyncband))),
    ]
}

fn deployed_stacks() -> [Contestant; 5] {
    [
        ours(stacks::bagpool::declare_natives(stack::<stacks::bagpool::BagpoolPostgres>(
            "bagpool-postgres",
            "bagpool on tokio-postgres",
            linked!(bagpool_postgres),
        ))),
        stacks::deadpool::declare_natives(stack::<stacks::deadpool::DeadpoolPostgres>(
            "deadpool-postgres",
            "deadpool on tokio-postgres",
            linked!(deadpool_postgres),
        ))
        .family("deadpool"),
        bb8::declare_natives(stack::<stacks::bb8::Bb8Postgres>(
            "bb8-postgres",
            "bb8 on tokio-postgres",
            linked!(bb8_postgres),
        ))
        .family("bb8")
        .setting_gap("connect_timeout", SettingGap::Adapter),
        r2d2::declare_natives(stack::<stacks::r2d2::R2d2Postgres>(
            "r2d2-postgres",
            "r2d2 on the synchronous postgres driver",
            linked!(r2d2_postgres),
        ))
        .family("r2d2")
        .setting_gap("connect_timeout", SettingGap::Adapter),
        sqlx::declare_natives(stack::<stacks::sqlx::SqlxPostgres>(
            "sqlx-postgres",
            "sqlx's pool on its own driver",
            linked!(sqlx),
        ))
        .family("sqlx"),
    ]
}

fn ours(contestant: Contestant) -> Contestant {
    contestant.role(Role::Ours).family("bagpool")
}

/// A library's version and source.
type Library = Option<(&'static str, &'static str)>;

fn from(contestant: Contestant, library: Library) -> Contestant {
    contestant.given(library, |contestant, (version, source)| contestant.version(version, source))
}

fn stack<P: Pool<Backend = Database>>(name: &str, description: &str, of: Library) -> Contestant {
    let contestant = Contestant::with_own_driver::<P>(name, description, BackendKind::Postgres);
    from(contestant, of).default_on(&[BackendKind::Postgres])
}
