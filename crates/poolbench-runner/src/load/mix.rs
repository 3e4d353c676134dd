//! The kinds of request, and the choice between them.

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use poolbench_spec::{Delay, Span, TrialRequest};
use rand::RngExt;
use rand::rngs::SmallRng;

use super::program::{Compiler, Program};
use super::values::ValueSource;

pub(super) struct Kind {
    /// Its place in the scenario.
    pub index: usize,
    pub program: Program,
    pub vars: Vec<ValueSource>,
    pub deadline: Option<Delay>,
    weight: f64,
    /// Nanoseconds from the opening of the window.
    active: Range<i64>,
}

pub(super) struct Mix {
    kinds: Vec<Kind>,
    sequences: Vec<Arc<AtomicU64>>,
}

impl Mix {
    pub fn new(trial: &TrialRequest) -> Self {
        let mut compiler = Compiler::new(trial);
        let nanos = |span: Span| span.as_nanos() as i64;
        let kinds = trial.scenario.requests.iter().enumerate().map(|(index, kind)| Kind {
            index,
            program: compiler.program(&kind.steps, kind),
            vars: compiler.sources(kind.vars.values(), kind),
            deadline: kind.deadline.or(trial.scenario.load.deadline),
            weight: kind.weight,
            active: kind.from.map_or(i64::MIN, nanos)..kind.until.map_or(i64::MAX, nanos),
        });
        Self {
            kinds: kinds.filter(|kind| kind.weight > 0.0).collect(),
            sequences: compiler.sequences,
        }
    }

    /// Picks by weight among the kinds that are in the mix at `offset` from the window's opening.
    #[inline]
    pub fn pick(&self, offset: i64, rng: &mut SmallRng) -> Option<&Kind> {
        if let [only] = self.kinds.as_slice() {
            return only.active.contains(&offset).then_some(only);
        }
        let active = || self.kinds.iter().filter(|kind| kind.active.contains(&offset));
        let mut left = active().map(|kind| kind.weight).sum::<f64>() * rng.random::<f64>();
        let reached = active().find(|kind| {
            left -= kind.weight;
            left < 0.0
        });
        reached.or_else(|| active().next_back())
    }

    /// The offset at which the next kind joins the mix.
    pub fn next_to_join(&self, offset: i64) -> Option<u64> {
        let starts = self.kinds.iter().map(|kind| kind.active.start);
        starts.filter(|&start| start > offset).min().map(|start| start as u64)
    }

    /// Whether the scenario's first kind is the only one, and does nothing but acquire and return.
    pub fn is_bare_cycle(&self) -> bool {
        matches!(self.kinds.as_slice(), [Kind { index: 0, program, .. }]
            if program.before.is_empty() && program.connected.as_ref().is_some_and(Vec::is_empty))
    }

    pub fn sequence_used(&self) -> Option<u64> {
        self.sequences.iter().map(|taken| taken.load(Ordering::Relaxed)).max()
    }
}
