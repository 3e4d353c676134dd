//! A request's steps in the form that the loops run: nothing is left to look up or allocate.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use poolbench_backends::Statement;
use poolbench_spec::{Delay, Fan, Param, Query, Request, Step, TrialRequest};

use super::values::ValueSource;

/// A list of steps with its own connection.
pub(super) struct Program {
    /// What comes before the first step that needs the connection.
    pub before: Vec<DetachedOp>,
    /// `None` if no step needs one.
    pub connected: Option<Vec<Op>>,
}

pub(super) enum Op {
    Query { variants: Vec<Statement>, params: Vec<ValueSource>, repeat: u32 },
    Yield,
    Discard,
    Transaction(Vec<Op>),
    Detached(DetachedOp),
}

/// A step that does not touch the connection, whether or not one is held.
pub(super) enum DetachedOp {
    Sleep(Delay),
    Cpu(Delay),
    Barrier,
    Acquire(Program),
    FanOut { fan: Fan, branches: Vec<Program>, repeat: u32 },
}

pub(super) struct Compiler<'a> {
    trial: &'a TrialRequest,
    /// By the text of its query, and its variant.
    statement_ids: HashMap<Arc<str>, HashMap<u32, u32>>,
    statements: u32,
    /// How far each sequence has come.
    pub sequences: Vec<Arc<AtomicU64>>,
}

impl<'a> Compiler<'a> {
    pub fn new(trial: &'a TrialRequest) -> Self {
        Self { trial, statement_ids: HashMap::new(), statements: 0, sequences: Vec::new() }
    }

    pub fn program(&mut self, steps: &[Step], kind: &Request) -> Program {
        let first = steps.iter().position(Step::needs_connection);
        self.split(steps, first.or(steps.is_empty().then_some(0)), kind)
    }

    fn split(&mut self, steps: &[Step], borrow_at: Option<usize>, kind: &Request) -> Program {
        let (before, connected) = steps.split_at(borrow_at.unwrap_or(steps.len()));
        let before = self.ops(before, kind).into_iter().map(|op| match op {
            Op::Detached(detached) => detached,
            _ => unreachable!("these steps need no connection"),
        });
        Program {
            before: before.collect(),
            connected: borrow_at.map(|_| self.ops(connected, kind)),
        }
    }

    fn ops(&mut self, steps: &[Step], kind: &Request) -> Vec<Op> {
        steps.iter().map(|step| self.op(step, kind)).collect()
    }

    fn op(&mut self, step: &Step, kind: &Request) -> Op {
        match step {
            Step::Query(query) => Op::Query {
                variants: self.variants(query),
                params: self.sources(&query.params, kind),
                repeat: query.repeat,
            },
            Step::Yield => Op::Yield,
            Step::Discard => Op::Discard,
            Step::Transaction(steps) => Op::Transaction(self.ops(steps, kind)),
            Step::Hold(delay) | Step::Wait(delay) => Op::Detached(DetachedOp::Sleep(*delay)),
            Step::Cpu(delay) => Op::Detached(DetachedOp::Cpu(*delay)),
            Step::Barrier => Op::Detached(DetachedOp::Barrier),
            Step::Acquire(steps) => {
                Op::Detached(DetachedOp::Acquire(self.split(steps, Some(0), kind)))
            }
            Step::FanOut(fan_out) => Op::Detached(DetachedOp::FanOut {
                fan: fan_out.fan,
                branches: fan_out.branches.iter().map(|steps| self.program(steps, kind)).collect(),
                repeat: fan_out.repeat,
            }),
        }
    }

    fn variants(&mut self, query: &Query) -> Vec<Statement> {
        let (text, target): (Arc<str>, _) = (query.sql.as_str().into(), self.trial.target.as_ref());
        let types = target.and_then(|target| target.parameter_types.get(&query.sql));
        let types: Arc<[u32]> = types.map(|types| types.as_slice().into()).unwrap_or_default();
        let ids = self.statement_ids.entry(text.clone()).or_default();
        let statement = |variant| Statement {
            id: *ids.entry(variant).or_insert_with(|| {
                self.statements += 1;
                self.statements
            }),
            // Only a real database tells statements apart by their text.
            sql: match variant > 0 && target.is_some() {
                true => format!("/* {variant} */ {text}").into(),
                false => text.clone(),
            },
            prepare: query.prepare,
            cost: query.cost,
            parameter_types: types.clone(),
        };
        (0..query.variants).map(statement).collect()
    }

    /// Only a real database looks at values, so no others are drawn.
    pub fn sources<'p>(
        &mut self,
        params: impl IntoIterator<Item = &'p Param>,
        kind: &Request,
    ) -> Vec<ValueSource> {
        let Some(target) = &self.trial.target else { return Vec::new() };
        let sources =
            params.into_iter().map(|param| ValueSource::new(param, kind, self.trial, target));
        let sources: Vec<ValueSource> = sources.collect();
        self.sequences.extend(sources.iter().filter_map(|source| match source {
            ValueSource::Sequence { taken, .. } => Some(taken.clone()),
            _ => None,
        }));
        sources
    }
}
