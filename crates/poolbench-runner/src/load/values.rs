//! Draws the values of statements' parameters.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use poolbench_spec::{Param, Request, Scalar, Target, TrialRequest, ValueRange};
use rand::rngs::SmallRng;
use rand::seq::IndexedRandom;

pub(super) enum ValueSource {
    OneOf(Vec<Scalar>),
    Range(ValueRange),
    /// Instances take turns, and each trial goes on from where the last one stopped.
    Sequence {
        first: i64,
        stride: u64,
        taken: Arc<AtomicU64>,
    },
    Var(usize),
}

impl ValueSource {
    /// `param` must have been validated, and `target` made from the same scenario.
    pub fn new(param: &Param, kind: &Request, trial: &TrialRequest, target: &Target) -> Self {
        match param {
            Param::Value(value) => Self::OneOf(vec![value.clone()]),
            Param::Null(_) => Self::OneOf(vec![Scalar::Null]),
            Param::List(values) => Self::OneOf(values.clone()),
            Param::Sample(sql) => Self::OneOf(target.samples[sql].clone()),
            Param::Uniform(bounds) => Self::Range(ValueRange::new(bounds).expect("valid bounds")),
            Param::Var(name) => Self::Var(kind.vars.get_index_of(name).expect("a declared var")),
            Param::Sequence(start) => Self::Sequence {
                first: start
                    .wrapping_add_unsigned(trial.sequence_offset + u64::from(trial.instance)),
                stride: trial.scenario.load.instances.into(),
                taken: Arc::default(),
            },
        }
    }

    pub fn draw(&self, rng: &mut SmallRng, vars: &[Scalar]) -> Scalar {
        match self {
            Self::OneOf(values) => values.choose(rng).cloned().unwrap_or(Scalar::Null),
            Self::Range(range) => range.sample(rng),
            Self::Var(index) => vars[*index].clone(),
            Self::Sequence { first, stride, taken } => Scalar::Integer(
                first.wrapping_add_unsigned(taken.fetch_add(*stride, Ordering::Relaxed)),
            ),
        }
    }
}
