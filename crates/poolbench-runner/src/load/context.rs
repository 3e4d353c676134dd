//! What a client or a branch carries from step to step.

use poolbench_spec::Scalar;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::stage::Stage;
use crate::record::{ClientState, Failed};

/// Boxed, so that the usual answer fits in a register.
pub(super) type Outcome = Result<(), Box<Failed>>;

pub(super) struct Context {
    pub stage: &'static Stage,
    pub client: &'static ClientState,
    pub timed: bool,
    pub rng: SmallRng,
    pub vars: Vec<Scalar>,
    pub rows: u64,
    /// The parameters of the statement at hand.
    pub values: Vec<Scalar>,
}

impl Context {
    pub fn new(stage: &'static Stage, client: &'static ClientState, rng: SmallRng) -> Self {
        Self { stage, client, timed: true, rng, vars: Vec::new(), rows: 0, values: Vec::new() }
    }

    pub fn branch(&mut self) -> Self {
        let rng = SmallRng::from_rng(&mut self.rng);
        Self { vars: self.vars.clone(), ..Self::new(self.stage, self.client, rng) }
    }
}
