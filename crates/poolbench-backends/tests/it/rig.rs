//! A backend made from a scenario's text, as a trial would get it.

use std::sync::atomic::AtomicBool;
use std::time::{Duration, Instant};

use poolbench_backends::preflight::{self, PreflightError, Rights};
use poolbench_backends::{Backend, Database, DatabaseConnection, Proxy, Statement, delay, now};
use poolbench_spec::{
    DatabaseUrl, Entrant, PROTOCOL, Prepare, Scenario, ServerInfo, Style, Target, TrialRequest,
};

pub const ALL_RIGHTS: Rights = Rights::Write;
/// [`prepare`] lets the set-up write whatever the rights of the requests.
pub const SETUP_ONLY: Rights = Rights::Read;
/// Long enough for anything on a loaded machine.
pub const PATIENCE: Duration = Duration::from_secs(30);

pub const fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// `POOLBENCH_TEST_<name>`.
pub fn env(name: &str) -> String {
    std::env::var(format!("POOLBENCH_TEST_{name}")).expect("scripts/test sets this")
}

/// Without a URL it runs on sim.
pub fn scenario(url: Option<&str>, text: &str) -> Scenario {
    let mut scenario: Scenario = toml::from_str(text).unwrap();
    if let Some(url) = url {
        let url: DatabaseUrl = url.parse().unwrap();
        (scenario.backend.kind, scenario.backend.url) = (url.kind(), Some(url));
    }
    scenario
}

pub fn prepare(
    url: &str,
    text: &str,
    rights: Rights,
) -> Result<(ServerInfo, Target), PreflightError> {
    let (mut scenario, never) = (scenario(Some(url), text), AtomicBool::new(false));
    let (server, target) = preflight::inspect(scenario.backend.url.as_ref().unwrap())?;
    if rights != Rights::Write && !scenario.backend.setup.is_empty() {
        let setup = Scenario { requests: Vec::new(), ..scenario.clone() };
        preflight::prepare(&setup, &target, Rights::Write, &never)?;
        scenario.backend.setup.clear();
    }
    Ok((server, preflight::prepare(&scenario, &target, rights, &never)?))
}

/// The message of a preflight that must end in a usage error.
#[track_caller]
pub fn refusal(url: &str, text: &str, rights: Rights) -> String {
    match prepare(url, text, rights) {
        Err(PreflightError::Usage(message)) => message,
        other => panic!("{text} gave {:?}", other.map(|(server, _)| server)),
    }
}

/// A scenario of one query. `rest` is more of its keys, each after a comma.
pub fn one_query(sql: &str, rest: &str) -> String {
    format!("request = [{{ steps = [{{ query = '''{sql} '''{rest} }}] }}]\n")
}

pub fn statement(id: u32, sql: &str, prepare: Prepare) -> Statement {
    Statement { id, sql: sql.into(), prepare, cost: Default::default(), parameter_types: [].into() }
}

pub fn plain(sql: &str) -> Statement {
    statement(0, sql, Prepare::Plain)
}

pub struct Rig {
    pub database: Database,
    pub proxy: Option<Proxy>,
    pub request: TrialRequest,
    pub style: Style,
}

impl Rig {
    pub fn new(url: Option<&str>, text: &str, rights: Rights, style: Style) -> Self {
        let scenario = scenario(url, text);
        let target = url.map(|url| prepare(url, text, rights).unwrap().1);
        Self::with_target(scenario, target, style)
    }

    pub fn with_target(scenario: Scenario, mut target: Option<Target>, style: Style) -> Self {
        let proxy = scenario.needs_proxy().then(|| Proxy::start(&scenario, 1, None).unwrap());
        if let Some(target) = &mut target {
            target.proxy_port = proxy.as_ref().map(Proxy::port);
        }
        let entrant = Entrant {
            name: "test".into(),
            pool: "test".into(),
            settings: scenario.pool.clone(),
            native: Default::default(),
        };
        let request = TrialRequest {
            protocol: PROTOCOL,
            entrant,
            scenario,
            seed: 1,
            target,
            instance: 0,
            sequence_offset: 0,
        };
        Self { database: Database::new(&request, style).unwrap(), proxy, request, style }
    }

    pub fn run(&self, test: impl AsyncFnOnce(&Self)) {
        match self.style {
            Style::Threads => now(test(self)),
            Style::Tasks => tokio::runtime::Runtime::new().unwrap().block_on(test(self)),
        }
    }

    pub async fn connect(&self) -> DatabaseConnection {
        self.database.connect().await.unwrap()
    }

    /// Starts the faults' timeline now.
    pub fn open_window(&self) -> Instant {
        let at = Instant::now();
        self.database.open_window(at);
        self.proxy.iter().for_each(|proxy| proxy.open_window(at));
        at
    }

    pub async fn eventually(&self, mut holds: impl AsyncFnMut() -> bool) {
        let start = Instant::now();
        while !holds().await {
            assert!(start.elapsed() < PATIENCE, "it never came to hold");
            delay::sleep_until(self.style, Instant::now() + ms(5)).await;
        }
    }

    /// Runs the scenario's queries with the values of their `value` parameters.
    pub async fn run_queries(&self, connection: &mut DatabaseConnection) -> Vec<u64> {
        use poolbench_backends::Session;
        let types = &self.request.target.as_ref().unwrap().parameter_types;
        let mut rows = Vec::new();
        for (id, query) in (0..).zip(self.request.scenario.queries()) {
            let mut statement = statement(id, &query.sql, query.prepare);
            statement.parameter_types = types[&query.sql].as_slice().into();
            let values = query.params.iter().map(|param| match param {
                poolbench_spec::Param::Value(value) => value.clone(),
                _ => poolbench_spec::Scalar::Null,
            });
            rows.push(connection.execute(&statement, &values.collect::<Vec<_>>()).await.unwrap());
        }
        rows
    }
}

/// Runs a read-only test from a task, and then from a thread.
pub fn in_both_styles(url: Option<&str>, text: &str, test: impl AsyncFn(&Rig)) {
    for style in [Style::Tasks, Style::Threads] {
        Rig::new(url, text, SETUP_ONLY, style).run(&test);
    }
}

/// Makes a test for each backend of each function that takes an optional URL.
macro_rules! on_every_database {
    ($($behaviour:ident),* $(,)?) => {
        mod on_sim {
            $(#[test] fn $behaviour() { super::$behaviour(None) })*
        }
        $crate::rig::on_every_database!(on_postgres "POSTGRES" $($behaviour)*);
        $crate::rig::on_every_database!(on_mysql "MYSQL" $($behaviour)*);
    };
    ($module:ident $server:literal $($behaviour:ident)*) => {
        mod $module {
            $(
                #[test]
                #[ignore = "needs a database"]
                fn $behaviour() { super::$behaviour(Some(&$crate::rig::env($server))) }
            )*
        }
    };
}
pub(crate) use on_every_database;
