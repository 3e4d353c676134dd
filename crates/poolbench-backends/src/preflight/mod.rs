//! What is done once on a real database, before any trial: describing it, setting it up, and
//! trying the scenario's SQL. These functions block, and must not be called inside a runtime.

mod cores;
mod error;
mod mysql;
mod postgres;
mod probe;
mod read_only;
pub(crate) mod tokens;
mod workload;

use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use poolbench_spec::{BackendKind, DatabaseUrl, Scenario, ServerInfo, Target};

pub use error::PreflightError;

use crate::blocking::{CONNECT_TIMEOUT, block_on, with_timeout};
use crate::{Location, cleanup, password};
use probe::Probe;

/// How soon Ctrl-C is noticed.
const POLL: Duration = Duration::from_millis(20);

type PreflightResult<T> = Result<T, PreflightError>;

/// What a scenario's SQL may do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Rights {
    /// SQL that could write is refused, and the server must be able to enforce that.
    Read,
    /// The SQL is poolbench's own and only reads, so it also runs where nothing enforces that.
    TrustedRead,
    Write,
}

/// Describes the server, and learns how trials must connect to it. It changes nothing.
pub fn inspect(url: &DatabaseUrl) -> PreflightResult<(ServerInfo, Target)> {
    let location = Location::new(url).map_err(PreflightError::Usage)?;
    // A root certificate that cannot be read is the user's fault, not the server's.
    crate::tls::root_certificates(&location)
        .map_err(|error| PreflightError::Usage(error.to_string()))?;
    let (password, unread) = match password::find(&location) {
        Ok(password) => (password, String::new()),
        Err(problem) => (None, format!(" ({problem})")),
    };
    let mut target = Target {
        url: url.with_password(password.as_ref()),
        proxy_port: None,
        writable: false,
        behind_pooler: false,
        session_name: Some(cleanup::new_session_name()),
        client_check_interval: None,
        max_sessions: None,
        parameter_types: Default::default(),
        samples: Default::default(),
    };
    let described = block_on(async {
        if location.kind == BackendKind::Mysql {
            describe::<mysql::MysqlProbe>(&mut target).await
        } else {
            describe::<postgres::PostgresProbe>(&mut target).await
        }
    });
    let server = described.flatten().map_err(|error| {
        PreflightError::Unreachable(format!("cannot connect to {location}: {error}{unread}"))
    })?;
    let (address, local) = (location.to_string(), location.is_local());
    Ok((ServerInfo { address, local, cores: server.cores.filter(|_| local), ..server }, target))
}

async fn describe<P: Probe>(target: &mut Target) -> crate::driver::DbResult<ServerInfo> {
    let mut probe = with_timeout(CONNECT_TIMEOUT, P::discover(target)).await?;
    let server = with_timeout(CONNECT_TIMEOUT, probe.describe(target)).await;
    probe.close().await;
    server
}

/// Runs the set-up, draws the samples, and tries each query in a transaction that is rolled back.
/// However it ends, no statement of its own is left running.
pub fn prepare(
    scenario: &Scenario,
    inspected: &Target,
    rights: Rights,
    interrupted: &AtomicBool,
) -> PreflightResult<Target> {
    let writable = rights == Rights::Write;
    if !scenario.backend.setup.is_empty() && !writable {
        let message = "backend.setup changes the database; give --allow-writes to run it";
        return Err(PreflightError::Usage(message.into()));
    }
    if let Some(fault) = scenario.faults.iter().find(|fault| fault.kind.fails_statements())
        && !scenario.backend.url.as_ref().is_some_and(Location::can_do_without_tls)
    {
        return Err(PreflightError::Usage(format!(
            "for a `{}` fault the proxy must read the statements, so the URL needs sslmode=disable, \
             or sslmode=prefer and a server on this machine",
            fault.kind
        )));
    }
    let mut target = Target { writable, ..cleanup::with_new_session_name(inspected) };
    let prepared = block_on(async {
        let work = async {
            if scenario.backend.kind == BackendKind::Mysql {
                run::<mysql::MysqlProbe>(scenario, &mut target, rights).await
            } else {
                run::<postgres::PostgresProbe>(scenario, &mut target, rights).await
            }
        };
        tokio::select! {
            biased;
            () = until_set(interrupted) => Err(PreflightError::Interrupted),
            prepared = work => prepared,
        }
    });
    let prepared = prepared.unwrap_or_else(|error| Err(PreflightError::unreachable(error)));
    match (prepared, cleanup::end_sessions(&target)) {
        (Err(lost @ PreflightError::Unreachable(_)), _) => Err(lost),
        (_, Err(error)) => Err(PreflightError::unreachable(error)),
        (prepared, Ok(())) => prepared.map(|()| target),
    }
}

async fn until_set(flag: &AtomicBool) {
    while !flag.load(Ordering::Relaxed) {
        tokio::time::sleep(POLL).await;
    }
}

async fn run<P: Probe>(
    scenario: &Scenario,
    target: &mut Target,
    rights: Rights,
) -> PreflightResult<()> {
    let (setup, timeout) = (&scenario.backend.setup, scenario.backend.statement_timeout.0);
    let mut probe: P = open(target, timeout).await?;
    let mut outcome = workload::check_server(&mut probe, scenario, rights).await;
    if outcome.is_ok() && !setup.is_empty() {
        probe.close().await;
        set_up::<P>(setup, target).await?;
        probe = open(target, timeout).await?;
    }
    if outcome.is_ok() {
        outcome = workload::rehearse(&mut probe, scenario, target, rights).await;
    }
    probe.close().await;
    outcome
}

async fn open<P: Probe>(target: &Target, statement_timeout: Duration) -> PreflightResult<P> {
    let location = Location::of_target(target).map_err(PreflightError::unreachable)?;
    let opened = with_timeout(CONNECT_TIMEOUT, P::open(target, statement_timeout)).await;
    opened.map_err(|error| {
        PreflightError::Unreachable(format!("cannot connect to {location}: {error}"))
    })
}

/// On a connection of its own, which has no time limit and whose settings reach no query.
async fn set_up<P: Probe>(setup: &[String], target: &Target) -> PreflightResult<()> {
    let mut probe: P = open(target, Duration::ZERO).await?;
    for sql in setup {
        probe.run(sql).await.map_err(|error| PreflightError::of_sql("set-up", sql, error, true))?;
    }
    probe.close().await;
    Ok(())
}
