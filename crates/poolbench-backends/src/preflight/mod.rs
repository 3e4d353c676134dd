//! What is done once on a real database, before any trial: describing it, setting it up, and
//! trying the scenario's SQL. These functions block, and must not be called inside a runtime.

mod cores;
mod error;
mod mysql;
mod postgres;
mod probe;
mod workload;

use std::time::Duration;

use poolbench_spec::{BackendKind, DatabaseUrl, Scenario, ServerInfo, Target};

pub use error::PreflightError;

use crate::Location;
use probe::{Probe, within};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);

type Checked<T> = Result<T, PreflightError>;

/// What the user has allowed.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Rights {
    /// Running `backend.setup`.
    pub setup: bool,
    /// Requests that write.
    pub writes: bool,
}

/// Connects and describes the server, and does nothing else.
pub fn inspect(url: &DatabaseUrl) -> Checked<ServerInfo> {
    let mut scenario = Scenario::default();
    scenario.backend.url = Some(url.clone());
    prepare(&scenario, Rights::default()).map(|(server, _)| server)
}

/// Runs the set-up, draws the samples, and tries each query in a transaction that is rolled back.
pub fn prepare(scenario: &Scenario, rights: Rights) -> Checked<(ServerInfo, Target)> {
    let backend = &scenario.backend;
    let url = backend.url.as_ref().ok_or_else(|| {
        PreflightError::Usage(format!("a {} scenario needs --url or POOLBENCH_URL", backend.kind))
    })?;
    let location = Location::new(url).map_err(PreflightError::Usage)?;
    if !backend.setup.is_empty() && !rights.setup {
        let message = "backend.setup changes the database; give --allow-writes to run it";
        return Err(PreflightError::Usage(message.into()));
    }
    let target = Target {
        url: url.expose().to_string(),
        proxy_port: None,
        writable: rights.writes,
        behind_pooler: false,
        parameter_types: Default::default(),
        samples: Default::default(),
    };
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build();
    let runtime = runtime.map_err(|error| PreflightError::Unreachable(error.to_string()))?;
    let prepared = match location.kind {
        BackendKind::Mysql => runtime.block_on(run::<mysql::Session>(scenario, &location, target)),
        _ => runtime.block_on(run::<postgres::Session>(scenario, &location, target)),
    };
    // A look-up of the host's name may still be hanging.
    runtime.shutdown_background();
    prepared
}

async fn run<P: Probe>(
    scenario: &Scenario,
    location: &Location,
    mut target: Target,
) -> Checked<(ServerInfo, Target)> {
    let mut probe: P = open(location, &mut target, scenario.backend.statement_timeout.0).await?;
    let outcome = async {
        let described = within(CONNECT_TIMEOUT, probe.describe()).await;
        let server = described.map_err(|error| PreflightError::cannot_connect(location, error))?;
        let (address, local) = (location.to_string(), location.is_local());
        let server = ServerInfo { address, local, cores: server.cores.filter(|_| local), ..server };
        workload::check_server(&mut probe, scenario, &target).await?;
        set_up::<P>(&scenario.backend.setup, location, target.clone()).await?;
        workload::rehearse(&mut probe, scenario, &mut target).await?;
        Ok(server)
    };
    let server = outcome.await;
    probe.close().await;
    server.map(|server| (server, target))
}

async fn open<P: Probe>(
    location: &Location,
    target: &mut Target,
    statement_timeout: Duration,
) -> Checked<P> {
    // A root certificate that cannot be read is the user's to mend, not the server's.
    crate::tls::root_certificates(location)
        .map_err(|error| PreflightError::Usage(error.to_string()))?;
    let opened = within(CONNECT_TIMEOUT, P::open(target, statement_timeout)).await;
    opened.map_err(|error| PreflightError::cannot_connect(location, error))
}

/// On a connection of its own, which may write and has no time limit.
async fn set_up<P: Probe>(setup: &[String], location: &Location, target: Target) -> Checked<()> {
    if setup.is_empty() {
        return Ok(());
    }
    let mut probe: P =
        open(location, &mut Target { writable: true, ..target }, Duration::ZERO).await?;
    for sql in setup {
        probe.run(sql).await.map_err(|error| PreflightError::of_sql("set-up", sql, error, true))?;
    }
    probe.close().await;
    Ok(())
}
