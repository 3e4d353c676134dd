//! A pool's name and description, joined to the code that runs its trials.

use poolbench_backends::{Database, Null};
use poolbench_spec::{BackendKind, Check, NativeKind, PoolInfo, Role, SettingGap};
use serde_json::Value;

use crate::Pool;
use crate::trial::{self, Entry};

/// A pool that can be named in `pools`.
#[derive(Clone)]
pub struct Contestant {
    pub(crate) info: PoolInfo,
    pub(crate) on_null: Option<Entry>,
    pub(crate) on_database: Entry,
    pub(crate) presets: Vec<(String, Value)>,
}

impl Contestant {
    /// A pool that manages any backend's connections. It is given twice, such as
    /// `new::<Mine<Null>, Mine<Database>>`, so that the null backend gets a loop of its own.
    pub fn new<N, D>(name: &str, description: &str) -> Self
    where
        N: Pool<Backend = Null>,
        D: Pool<Backend = Database>,
    {
        let mut contestant = Self::with_own_driver::<D>(name, description, BackendKind::Sim);
        contestant.info.backends = BackendKind::ALL.into();
        contestant.on_null = Some(trial::on_null::<N>);
        contestant
    }

    /// A pool that brings its own driver, and takes only the address from the backend.
    pub fn with_own_driver<P>(name: &str, description: &str, backend: BackendKind) -> Self
    where
        P: Pool<Backend = Database>,
    {
        let info = PoolInfo {
            name: name.into(),
            description: description.into(),
            style: P::STYLE,
            role: Some(Role::Rival),
            family: Some(name.into()),
            version: None,
            source: None,
            backends: vec![backend],
            default_on: Vec::new(),
            shipped_max_size: None,
            native: Default::default(),
            known_failures: Default::default(),
            setting_gaps: Default::default(),
        };
        Self { info, on_null: None, on_database: trial::on_database::<P>, presets: Vec::new() }
    }

    /// The library's version, and where it came from.
    pub fn version(mut self, version: &str, source: &str) -> Self {
        (self.info.version, self.info.source) = (Some(version.into()), Some(source.into()));
        self
    }

    /// A pool is a rival unless it says otherwise.
    pub fn role(mut self, role: Role) -> Self {
        self.info.role = Some(role);
        self
    }

    /// The library that it shares with other pools. By default, it is the only one of its family.
    pub fn family(mut self, family: &str) -> Self {
        self.info.family = Some(family.into());
        self
    }

    /// Says why a setting may go unapplied, where that is not because the pool lacks it.
    pub fn setting_gap(mut self, key: &str, gap: SettingGap) -> Self {
        self.info.setting_gaps.insert(key.into(), gap);
        self
    }

    /// Runs on these backends when no pools are named.
    pub fn default_on(mut self, backends: &[BackendKind]) -> Self {
        self.info.default_on = backends.into();
        self
    }

    /// Declares one of the pool's own settings.
    pub fn native(mut self, key: &str, kind: NativeKind) -> Self {
        self.info.native.insert(key.into(), kind);
        self
    }

    /// Gives a native setting a value, unless the scenario does. Variants of a pool that are made
    /// in this way share one load loop.
    pub fn preset(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.presets.push((key.into(), value.into()));
        self
    }

    /// Says why the pool fails a check. The sentence is shown only when it does.
    pub fn known_failure(mut self, check: Check, cause: &str) -> Self {
        self.info.known_failures.insert(check.to_string(), cause.into());
        self
    }

    pub fn info(&self) -> &PoolInfo {
        &self.info
    }
}
