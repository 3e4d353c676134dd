//! What a client or a branch carries from step to step.

use poolbench_spec::Scalar;
use rand::SeedableRng;
use rand::rngs::SmallRng;

use super::trial_state::TrialState;
use crate::record::{ClientState, Failed};

/// Boxed, so that the usual answer fits in a register.
pub(super) type StepResult = Result<(), Box<Failed>>;

pub(super) struct Context {
    pub trial_state: &'static TrialState,
    pub client: &'static ClientState,
    pub timed: bool,
    pub rng: SmallRng,
    pub vars: Vec<Scalar>,
    pub rows: u64,
    /// The parameters of the statement at hand.
    pub values: Vec<Scalar>,
}

impl Context {
    pub fn new(
        trial_state: &'static TrialState,
        client: &'static ClientState,
        rng: SmallRng,
    ) -> Self {
        Self {
            trial_state,
            client,
            timed: true,
            rng,
            vars: Vec::new(),
            rows: 0,
            values: Vec::new(),
        }
    }

    pub fn branch(&mut self) -> Self {
        let rng = SmallRng::from_rng(&mut self.rng);
        Self { vars: self.vars.clone(), ..Self::new(self.trial_state, self.client, rng) }
    }
}
