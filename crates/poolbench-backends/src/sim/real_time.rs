//! The model against the clock, as a database that pools connect to.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use parking_lot::{Mutex, MutexGuard};
use poolbench_spec::{BackendSettings, Delay, Scalar, Scenario, Style};

use super::model::{Finish, Model, Nanos, Work};
use crate::delay::{for_ever, note_made_up, sleep_until};
use crate::driver::{DbResult, Driver};
use crate::fault_schedule::{Fate, FaultSchedule, Refusal, Seat};
use crate::{DbError, Statement};

/// A wake-up that is later than this was held up by the process, not by the timer, and stays late.
const MOST_MADE_UP: Duration = Duration::from_micros(100);

/// Where the model leaves the finish of a connection's statement, under the model's lock.
type Mailbox = Arc<AtomicU64>;

pub(crate) struct Server {
    settings: BackendSettings,
    style: Style,
    schedule: Arc<FaultSchedule>,
    origin: Instant,
    model: Mutex<Model<Mailbox>>,
}

impl Server {
    pub(crate) fn new(scenario: &Scenario, style: Style, seed: u64) -> Self {
        Self {
            settings: scenario.backend.clone(),
            style,
            schedule: FaultSchedule::new(scenario),
            origin: Instant::now(),
            model: Model::new(&scenario.backend, seed).into(),
        }
    }

    pub(crate) fn open_window(&self, at: Instant) {
        self.schedule.open_window(at);
    }

    pub(crate) async fn connect(self: &Arc<Self>) -> DbResult<SimDriver> {
        let now = Instant::now();
        let admission = self.schedule.admit(now);
        let answered = match admission {
            Err(Refusal::NotListening) => now + self.sample(self.settings.round_trip_delay()),
            _ => {
                self.schedule.after_slow_connects(now) + self.sample(self.settings.connect_delay())
            }
        };
        let seat = match admission {
            Ok(seat) => seat,
            Err(refusal) => {
                sleep_until(self.style, answered).await;
                return Err(refusal.error());
            }
        };
        let driver = SimDriver {
            server: self.clone(),
            seat,
            mailbox: Mailbox::default(),
            in_flight: None,
            lateness: Duration::ZERO,
        };
        driver.receive_at(answered).await?;
        Ok(driver)
    }

    fn sample(&self, delay: Delay) -> Duration {
        Duration::from_nanos(self.model.lock().sample(delay))
    }

    fn model_at(&self, now: Nanos) -> MutexGuard<'_, Model<Mailbox>> {
        let mut model = self.model.lock();
        model.advance(now, |mailbox, finish| mailbox.store(finish, Relaxed));
        model
    }

    fn instant(&self, time: Nanos) -> Instant {
        self.origin + Duration::from_nanos(time)
    }
}

pub(crate) struct SimDriver {
    server: Arc<Server>,
    seat: Seat,
    mailbox: Mailbox,
    /// Outlives a caller who gives up, so that the next one has to wait for it.
    in_flight: Option<InFlight>,
    /// Of the answers so far. It is taken off the next ones, so that it does not add up.
    lateness: Duration,
}

struct InFlight {
    finish: Finish,
    round_trip: Duration,
    /// How much sooner than the model says the answer is due.
    made_up: Duration,
}

impl SimDriver {
    async fn exchange(&mut self, work: Work) -> DbResult<()> {
        self.await_answer().await?;
        let now = Instant::now();
        self.suffer_fate(now).await?;
        self.send(now, work);
        self.await_answer().await
    }

    fn send(&mut self, now: Instant, work: Work) {
        let server = &self.server;
        let arrival = (server.schedule.after_stalls(now) - server.origin).as_nanos() as Nanos;
        let mut model = server.model_at(arrival);
        let round_trip = Duration::from_nanos(model.sample(server.settings.round_trip_delay()));
        let finish = model.arrive(arrival, work, self.mailbox.clone());
        let on_server = match finish {
            Finish::At(finish) => Duration::from_nanos(finish - arrival),
            // The model must not be asked for the finish before the statement has left its core.
            Finish::NotBefore { .. } => Duration::ZERO,
        };
        let made_up = self.lateness.min((round_trip + on_server) / 2);
        self.lateness -= made_up;
        note_made_up(made_up);
        self.in_flight = Some(InFlight { finish, round_trip, made_up });
    }

    /// Wakes once, or twice if the statement has to queue for a disk.
    async fn await_answer(&mut self) -> DbResult<()> {
        let Some(InFlight { finish, round_trip, made_up }) = &self.in_flight else { return Ok(()) };
        let answer_to = |finish| self.server.instant(finish) + *round_trip - *made_up;
        let finish = match *finish {
            Finish::At(finish) => finish,
            Finish::NotBefore { leaves_core, earliest } => {
                self.receive_at(answer_to(earliest)).await?;
                let _model = self.server.model_at(leaves_core);
                self.mailbox.load(Relaxed)
            }
        };
        let due = self.receive_at(answer_to(finish)).await?;
        self.lateness = (self.lateness + due.elapsed()).min(MOST_MADE_UP);
        self.in_flight = None;
        Ok(())
    }

    /// Waits for something that the server has ready then, and gives the time at which it was due.
    async fn receive_at(&self, ready: Instant) -> DbResult<Instant> {
        let mut due = ready;
        // The window may open during the sleep, and bring faults with it.
        loop {
            due = self.server.schedule.after_stalls(due);
            let wake = self.seat.fate().map_or(due, |(ends, _)| ends.min(due));
            sleep_until(self.server.style, wake).await;
            self.suffer_fate(wake).await?;
            if self.server.schedule.after_stalls(due) == due {
                return Ok(due);
            }
        }
    }

    async fn suffer_fate(&self, by: Instant) -> DbResult<()> {
        match self.seat.fate().filter(|&(at, _)| at <= by) {
            None => Ok(()),
            Some((_, Fate::Reset)) => Err(DbError::Lost("reset by the server".into())),
            Some((_, Fate::Silenced)) => for_ever(self.server.style).await,
        }
    }

    async fn run(&mut self, statement: &Statement, parse: Delay) -> DbResult<u64> {
        let (cost, usual) = (statement.cost, &self.server.settings);
        let work =
            Work { parse, cpu: cost.cpu.unwrap_or(usual.cpu), io: cost.io.unwrap_or(usual.io) };
        self.exchange(work).await.map(|()| 0)
    }
}

impl Driver for SimDriver {
    type Prepared = ();

    async fn prepare(&mut self, _: &Statement) -> DbResult<()> {
        self.exchange(Work { parse: self.server.settings.parse, ..Work::NONE }).await
    }

    async fn execute(&mut self, (): &(), statement: &Statement, _: &[Scalar]) -> DbResult<u64> {
        self.run(statement, Delay::ZERO).await
    }

    async fn execute_plain(&mut self, statement: &Statement, _: &[Scalar]) -> DbResult<u64> {
        self.run(statement, self.server.settings.parse).await
    }

    async fn control(&mut self, _: &str) -> DbResult<()> {
        self.exchange(Work::NONE).await
    }

    /// An async driver's task reads its socket all the time, and so sees a reset at once. A
    /// synchronous driver learns of it only when it is next used.
    fn is_closed(&self) -> bool {
        self.server.style == Style::Tasks
            && self
                .seat
                .fate()
                .is_some_and(|(at, fate)| fate == Fate::Reset && at <= Instant::now())
    }
}
