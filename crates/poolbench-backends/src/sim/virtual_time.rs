//! The model without a clock: millions of statements a second, and the same answer for a seed.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::time::Duration;

use poolbench_spec::{BackendSettings, Delay};

use super::model::{Finish, Model, Nanos, Work};

/// Statements for each connection that run before the count starts, so that the queues settle.
const WARM_UP: u64 = 10;

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct SteadyState {
    /// Infinite if statements take no time at all.
    pub per_second: f64,
    /// From sending a statement to its answer.
    pub mean_latency: Duration,
}

/// Keeps `connections` busy with prepared statements, and counts `statements` of them.
pub fn closed_loop(
    settings: &BackendSettings,
    connections: u32,
    statements: u64,
    seed: u64,
) -> SteadyState {
    let (connections, statements) = (connections.max(1), statements.max(1));
    let mut clients = Clients {
        model: Model::new(settings, seed),
        work: Work { cpu: settings.cpu, io: settings.io, ..Work::NONE },
        round_trip: settings.round_trip_delay(),
        next_sends: (0..connections).map(|_| Reverse(0)).collect(),
    };
    let mut send = |statements: u64| (0..statements).fold(0, |_, _| clients.send_next());
    let start = send(WARM_UP * u64::from(connections));
    // Whole turns, because with fixed delays the connections send in batches.
    let statements = statements.next_multiple_of(connections.into());
    let elapsed = Duration::from_nanos(send(statements) - start);
    SteadyState {
        per_second: statements as f64 / elapsed.as_secs_f64(),
        // Little's law is exact here, since every connection always has a statement under way.
        mean_latency: elapsed.mul_f64(f64::from(connections) / statements as f64),
    }
}

struct Clients {
    /// Each statement is named by its round trip, which is all that is left of it to run.
    model: Model<Nanos>,
    work: Work,
    round_trip: Delay,
    next_sends: BinaryHeap<Reverse<Nanos>>,
}

impl Clients {
    /// Gives the time at which it was sent.
    fn send_next(&mut self) -> Nanos {
        let Self { model, next_sends, .. } = self;
        while let Some(event) = model.next_event()
            && next_sends.peek().is_none_or(|send| event <= send.0)
        {
            model.advance(event, |trip, finish| {
                next_sends.push(Reverse(finish.saturating_add(trip)))
            });
        }
        let Reverse(now) =
            next_sends.pop().expect("each connection is in the model or due to send");
        let trip = model.sample(self.round_trip);
        if let Finish::At(finish) = model.arrive(now, self.work, trip) {
            next_sends.push(Reverse(finish.saturating_add(trip)));
        }
        now
    }
}
