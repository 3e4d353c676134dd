//! A run as it is saved: all that its tables and charts are made from.

use serde::{Deserialize, Serialize};

use crate::{
    Answer, BackendSettings, Point, PoolInfo, Reproduction, Sweep, Timing, Watched, format1,
};

/// The version of `result.json`.
pub const FORMAT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct RunResult {
    pub format: u32,
    #[serde(rename = "run")]
    pub header: Header,
    /// Whether the run ended before its last trial.
    pub partial: bool,
    pub points: Vec<Point>,
    pub trials: Vec<Trial>,
}

/// What is known before the first trial.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Header {
    /// The command that repeats the run, with passwords masked.
    pub command: String,
    /// RFC 3339.
    pub started: String,
    pub seed: u64,
    #[serde(rename = "question")]
    pub kind: RunKind,
    pub environment: Environment,
    /// Every pool that the runners offered.
    pub pools: Vec<PoolInfo>,
}

impl Header {
    pub fn pool(&self, name: &str) -> Option<&PoolInfo> {
        self.pools.iter().find(|pool| pool.name == name)
    }
}

/// The verb that made a result, with whatever its verdicts need besides the trials.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "verb", rename_all = "snake_case")]
pub enum RunKind {
    Run,
    Reproduce(Reproduction),
    Check {
        /// What the command that repeats one cell needs besides its check and pool.
        options: Vec<String>,
    },
    Sweep(Sweep),
    /// `sweep --map`, which runs no trials.
    Map {
        /// What each slice of the map starts from.
        backend: Box<BackendSettings>,
    },
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Environment {
    /// poolbench's version.
    pub poolbench: String,
    pub rustc: String,
    pub opt_level: String,
    pub debug_assertions: bool,
    pub os: String,
    pub arch: String,
    pub cpu: String,
    /// The cores that the run was allowed to use.
    pub cores: u32,
    pub memory_bytes: u64,
}

/// A real database, as it described itself.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct ServerInfo {
    /// Such as `PostgreSQL 15.18`.
    pub version: String,
    /// Host and port, or a socket's path.
    pub address: String,
    pub database: String,
    /// Whether it is on this machine, and so may share cores with the clients.
    pub local: bool,
    pub max_connections: u32,
    /// How many poolbench may open, and still leave some spare.
    pub available_connections: u32,
    /// Known only if its process can be seen on this machine.
    pub cores: Option<ServerCores>,
}

/// The cores that a server may use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ServerCores {
    pub count: u32,
    /// Whether poolbench may use any of them too.
    pub shared: bool,
}

/// One process, or one fleet of them, that ran one pool at one point.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Trial {
    /// An index into [`RunResult::points`].
    pub point: usize,
    /// The name of one of that point's entrants.
    pub pool: String,
    /// From 0. Trials of one scenario in one round ran close together, and are compared.
    pub round: u32,
    pub seed: u64,
    #[serde(flatten)]
    pub answer: Answer,
    /// For a pool with its own driver: counted by the proxy, in a further, untimed pass.
    pub proxied_round_trips_per_request: Option<f64>,
    /// Given if the run lengthened what the scenario says.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub timing: Option<Timing>,
    /// Only a sweep has its trials watched.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub watched: Option<Watched>,
}

/// A line of the journal, which a run appends to so that it can be reported if it is killed.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum JournalEntry {
    Start { format: u32, header: Box<Header> },
    Point(Box<Point>),
    Trial(Box<Trial>),
}

#[derive(Debug, thiserror::Error)]
pub enum ResultError {
    #[error("it has format {0}, from a newer poolbench; this one reads up to format {FORMAT}")]
    Newer(u32),
    #[error("it is cut short: {0}")]
    Truncated(serde_json::Error),
    #[error("it is not a poolbench result: {0}")]
    Malformed(String),
}

impl From<serde_json::Error> for ResultError {
    fn from(error: serde_json::Error) -> Self {
        if error.is_eof() { Self::Truncated(error) } else { Self::Malformed(error.to_string()) }
    }
}

impl RunResult {
    pub fn new(header: Header) -> Self {
        Self { format: FORMAT, header, partial: true, points: Vec::new(), trials: Vec::new() }
    }

    /// Reads `result.json`. Its summary is left out, since that is computed from the rest.
    pub fn from_json(json: &str) -> Result<Self, ResultError> {
        let json = json.trim_start_matches('\u{feff}');
        refuse_newer(json)?;
        serde_json::from_str::<Self>(json)?.upgraded().checked()
    }

    /// Reads a journal, whose last line may have been cut short by the end of the run.
    pub fn from_journal(journal: &str) -> Result<Self, ResultError> {
        let mut entries = journal
            .split_inclusive('\n')
            .filter(|line| line.ends_with('\n'))
            .map(serde_json::from_str::<JournalEntry>);
        let mut result = match entries.next().transpose()? {
            Some(JournalEntry::Start { format: format @ ..=FORMAT, header }) => {
                Self { format, ..Self::new(*header) }
            }
            Some(JournalEntry::Start { format, .. }) => return Err(ResultError::Newer(format)),
            _ => return Err(ResultError::Malformed("the journal has no first line".into())),
        };
        for entry in entries {
            result.apply(entry?);
        }
        result.upgraded().checked()
    }

    pub fn apply(&mut self, entry: JournalEntry) {
        match entry {
            JournalEntry::Start { header, .. } => self.header = *header,
            JournalEntry::Point(point) => self.points.push(*point),
            JournalEntry::Trial(trial) => self.trials.push(*trial),
        }
    }

    fn upgraded(mut self) -> Self {
        if self.format == 1 {
            format1::upgrade(&mut self);
        }
        Self { format: FORMAT, ..self }
    }

    /// Refuses what would make a reader index out of bounds.
    fn checked(self) -> Result<Self, ResultError> {
        for (index, trial) in self.trials.iter().enumerate() {
            let malformed = |problem| ResultError::Malformed(format!("trial {index} {problem}"));
            let point = self.points.get(trial.point);
            if point.and_then(|point| point.entrant(&trial.pool)).is_none() {
                return Err(malformed("belongs to no point and pool"));
            }
            if trial.answer.measurement.as_ref().is_some_and(|found| !found.is_whole()) {
                return Err(malformed("has no window, or time series of different lengths"));
            }
        }
        Ok(self)
    }
}

fn refuse_newer(json: &str) -> Result<(), ResultError> {
    #[derive(Deserialize)]
    struct Version {
        format: u32,
    }
    let version = serde_json::from_str::<Version>(json).map_err(|error| {
        // serde calls a number that ends too soon invalid, and does not blame the end of the file.
        let ends_in_number = json.starts_with('{') && json.ends_with(['.', '-', '+', 'e', 'E']);
        if ends_in_number { ResultError::Truncated(error) } else { error.into() }
    });
    match version?.format {
        format if format > FORMAT => Err(ResultError::Newer(format)),
        _ => Ok(()),
    }
}
