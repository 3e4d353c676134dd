//! The backend's own counts, which are alike for every pool.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crossbeam_utils::CachePadded;
use parking_lot::Mutex;

/// Counts since the backend was made.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Reading {
    pub opened: u64,
    pub closed: u64,
    pub open: u64,
    pub peak_open: u64,
    /// Pings and prepares included.
    pub round_trips: u64,
    pub pings: u64,
    pub prepares: u64,
    /// Transactions begun on a connection that had one open.
    pub nested_begins: u64,
}

/// Cloning it gives another handle on the same counts.
#[derive(Clone, Default)]
pub struct Meter(Arc<Shared>);

#[derive(Default)]
struct Shared {
    /// A copy of the ledger's, to read without the lock.
    open: AtomicU64,
    ledger: Mutex<Ledger>,
}

#[derive(Default)]
struct Ledger {
    /// Without the trips of connections that are still open.
    totals: Reading,
    live: BTreeMap<u64, Arc<CachePadded<Trips>>>,
}

#[derive(Default)]
struct Trips([AtomicU64; 3]);

/// What a round trip is for.
#[derive(Clone, Copy)]
pub(crate) enum Trip {
    Statement,
    Ping,
    Prepare,
}

impl Trips {
    fn add_to(&self, reading: &mut Reading) {
        let [statements, pings, prepares] = self.0.each_ref().map(|count| count.load(Relaxed));
        reading.round_trips += statements + pings + prepares;
        reading.pings += pings;
        reading.prepares += prepares;
    }
}

impl Meter {
    /// Takes time in proportion to the open connections.
    pub fn read(&self) -> Reading {
        let ledger = self.0.ledger.lock();
        let mut reading = ledger.totals;
        ledger.live.values().for_each(|trips| trips.add_to(&mut reading));
        reading
    }

    pub fn open(&self) -> u64 {
        self.0.open.load(Relaxed)
    }

    /// For a pool with its own driver. Only `opened` grows, since the close is never seen.
    pub fn count_connect(&self) {
        self.0.ledger.lock().totals.opened += 1;
    }

    /// Counts a connection as open until the tally is dropped.
    pub(crate) fn tally(&self) -> Tally {
        let trips = Arc::<CachePadded<Trips>>::default();
        let Ledger { totals, live } = &mut *self.0.ledger.lock();
        totals.opened += 1;
        totals.open += 1;
        totals.peak_open = totals.peak_open.max(totals.open);
        self.0.open.store(totals.open, Relaxed);
        live.insert(totals.opened, trips.clone());
        Tally { meter: self.clone(), id: totals.opened, trips }
    }
}

/// One connection's counts, in a cache line of their own.
pub(crate) struct Tally {
    meter: Meter,
    id: u64,
    trips: Arc<CachePadded<Trips>>,
}

impl Tally {
    #[cold]
    pub(crate) fn count_nested_begin(&self) {
        self.meter.0.ledger.lock().totals.nested_begins += 1;
    }

    #[inline]
    pub(crate) fn count(&mut self, trip: Trip) {
        // There is one writer, so no locked instruction is needed.
        let count = &self.trips.0[trip as usize];
        count.store(count.load(Relaxed) + 1, Relaxed);
    }
}

impl Drop for Tally {
    fn drop(&mut self) {
        let Ledger { totals, live } = &mut *self.meter.0.ledger.lock();
        live.remove(&self.id);
        self.trips.add_to(totals);
        totals.closed += 1;
        totals.open -= 1;
        self.meter.0.open.store(totals.open, Relaxed);
    }
}
