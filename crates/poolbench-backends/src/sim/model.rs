//! The queueing model. A statement takes a core and then a disk, each in arrival order.
//! Times are nanoseconds from any origin; nothing here reads a clock.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use poolbench_spec::{BackendSettings, Delay};
use rand::SeedableRng;
use rand::rngs::SmallRng;

pub(super) type Nanos = u64;

/// What a statement needs of the server.
#[derive(Clone, Copy)]
pub(super) struct Work {
    pub parse: Delay,
    pub cpu: Delay,
    pub io: Delay,
}

impl Work {
    pub(super) const NONE: Self = Self { parse: Delay::ZERO, cpu: Delay::ZERO, io: Delay::ZERO };
}

/// When a statement leaves the server.
pub(super) enum Finish {
    At(Nanos),
    /// Later arrivals may yet reach the disks first. [`Model::advance`] gives the time once the
    /// statement has left its core.
    NotBefore {
        leaves_core: Nanos,
        earliest: Nanos,
    },
}

/// Equal servers behind one queue, as the time at which each falls free.
struct Station(BinaryHeap<Reverse<Nanos>>);

impl Station {
    fn new(servers: u32) -> Self {
        Self((0..servers.max(1)).map(|_| Reverse(0)).collect())
    }

    fn serve(&mut self, arrival: Nanos, service: Nanos) -> Nanos {
        if service == 0 {
            return arrival;
        }
        let mut first_free = self.0.peek_mut().expect("a station has a server");
        first_free.0 = first_free.0.max(arrival).saturating_add(service);
        first_free.0
    }
}

/// `T` names a statement to whoever drives the model.
pub(super) struct Model<T> {
    cores: Station,
    disks: Station,
    crowding: f64,
    rng: SmallRng,
    /// Statements that need a disk, by the time at which they leave their core.
    bound_for_disks: BTreeMap<(Nanos, u64), (Nanos, T)>,
    /// When each of the other statements on the server finishes; kept only for crowding.
    finishes: BinaryHeap<Reverse<Nanos>>,
    arrivals: u64,
}

impl<T> Model<T> {
    pub(super) fn new(settings: &BackendSettings, seed: u64) -> Self {
        Self {
            cores: Station::new(settings.cores),
            disks: Station::new(settings.disks),
            crowding: settings.crowding,
            rng: SmallRng::seed_from_u64(seed),
            bound_for_disks: BTreeMap::new(),
            finishes: BinaryHeap::new(),
            arrivals: 0,
        }
    }

    pub(super) fn sample(&mut self, delay: Delay) -> Nanos {
        delay.sample(&mut self.rng).as_nanos() as Nanos
    }

    /// The model must have been advanced to `now`.
    pub(super) fn arrive(&mut self, now: Nanos, work: Work, name: T) -> Finish {
        let cpu = self.sample(work.parse) + self.sample(work.cpu);
        let io = self.sample(work.io);
        let cpu = (cpu as f64 * self.slowdown(now)) as Nanos;
        let leaves_core = self.cores.serve(now, cpu);
        if io == 0 {
            return Finish::At(self.note_finish(leaves_core));
        }
        self.arrivals += 1;
        self.bound_for_disks.insert((leaves_core, self.arrivals), (io, name));
        Finish::NotBefore { leaves_core, earliest: leaves_core.saturating_add(io) }
    }

    /// The next time at which [`Self::advance`] has something to tell.
    pub(super) fn next_event(&self) -> Option<Nanos> {
        self.bound_for_disks.first_key_value().map(|(key, _)| key.0)
    }

    /// Tells when each statement finishes that has left its core by `now`.
    pub(super) fn advance(&mut self, now: Nanos, mut finishes_at: impl FnMut(T, Nanos)) {
        while let Some(next) = self.bound_for_disks.first_entry().filter(|next| next.key().0 <= now)
        {
            let ((leaves_core, _), (io, name)) = next.remove_entry();
            let finish = self.disks.serve(leaves_core, io);
            finishes_at(name, self.note_finish(finish));
        }
    }

    fn note_finish(&mut self, finish: Nanos) -> Nanos {
        if self.crowding > 0.0 {
            self.finishes.push(Reverse(finish));
        }
        finish
    }

    /// `1 + crowding × (active − cores) ÷ cores`, where the newcomer is one of the active.
    fn slowdown(&mut self, now: Nanos) -> f64 {
        while self.finishes.peek().is_some_and(|finish| finish.0 <= now) {
            self.finishes.pop();
        }
        let active = self.bound_for_disks.len() + self.finishes.len() + 1;
        let cores = self.cores.0.len();
        1.0 + self.crowding * active.saturating_sub(cores) as f64 / cores as f64
    }
}
