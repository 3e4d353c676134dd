package poolbench.load;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.SplittableRandom;
import java.util.concurrent.atomic.AtomicLongArray;
import javax.sql.DataSource;

/** One thread of the closed loop. What it is doing can be seen from outside even if it is stuck. */
final class Client {
  private static final long NOT = Long.MAX_VALUE;
  // Indices into `shown`, with room on both sides to keep other threads off their cache line.
  private static final int PADDING = 16;
  private static final int SUCCESSES = PADDING;
  private static final int REQUEST_SINCE = PADDING + 1;
  private static final int WAITING_SINCE = PADDING + 2;

  private final AtomicLongArray shown = new AtomicLongArray(WAITING_SINCE + 1 + PADDING);
  private final Load load;
  private final Plan plan;
  private final DataSource source;
  private final SplittableRandom random;

  /** Guarded by this, since the trial may end while the client is still at work. */
  private final Tally tally = new Tally();

  private volatile boolean inUntimedPass;
  private Connection kept;
  private long rows;
  private long lastEnd;

  Client(Load load, Plan plan, DataSource source, SplittableRandom random) {
    this.load = load;
    this.plan = plan;
    this.source = source;
    this.random = random;
    shown.set(REQUEST_SINCE, NOT);
    shown.set(WAITING_SINCE, NOT);
  }

  void run() throws SQLException {
    if (plan.untimed()) {
      countRequests();
    }
    timeRequests(load.window());
    if (kept != null) {
      kept.close();
    }
  }

  /** Warms up and counts, with no clock or shared write in the loop. */
  private void countRequests() {
    inUntimedPass = true;
    Failure failure = null;
    while (load.window() == null) {
      if (failure != null && load.isCounting()) {
        synchronized (this) {
          tally.fail(failure);
        }
      }
      failure = request(null);
    }
    // The last request has lasted at least since the second pass began. Without this record, a
    // client that starves through all of that pass would leave no trace.
    Window window = load.window();
    long now = System.nanoTime();
    synchronized (this) {
      if (!plan.keepConnection()) {
        tally.acquire.record(now - window.opens());
      }
      end(window, window.opens(), now, failure);
      inUntimedPass = false;
    }
  }

  private void timeRequests(Window window) {
    if (plan.requests() > 0) {
      Delay.sleepUntil(window.opens());
    } else {
      // Otherwise clients that think for a fixed time would arrive in waves.
      think(random.nextDouble());
    }
    for (long made = 1; !load.hasStopped(); made++) {
      long started = System.nanoTime();
      shown.setRelease(REQUEST_SINCE, started);
      rows = 0;
      Failure failure = request(window);
      end(window, started, System.nanoTime(), failure);
      if (made == plan.requests()) {
        return;
      }
      think(1);
    }
  }

  private void think(double share) {
    if (plan.think() != Delay.NONE) {
      Delay.sleepUntil(System.nanoTime() + (long) (share * plan.think().nanos(random)));
    }
  }

  /** Gives null for a success. With no window it reads no clock. */
  private Failure request(Window window) {
    Connection connection = kept;
    try {
      if (connection == null) {
        connection = window == null ? source.getConnection() : timedBorrow(window);
      }
    } catch (SQLException cause) {
      return Failure.ofAcquire(cause, load.isTimeout(cause));
    }
    boolean keep = false;
    try {
      try {
        long got = plan.work().run(connection, random);
        keep = plan.keepConnection();
        if (window != null) {
          rows = got;
        }
      } finally {
        keepOrReturn(connection, keep);
      }
    } catch (SQLException cause) {
      return Failure.ofStatement(cause);
    }
    shown.setRelease(SUCCESSES, shown.getPlain(SUCCESSES) + 1);
    return null;
  }

  /** A client that keeps its connection gives it up after a failure, as an application would. */
  private void keepOrReturn(Connection connection, boolean keep) throws SQLException {
    if (keep != (kept != null)) {
      kept = keep ? connection : null;
    }
    if (!keep) {
      Series series = load.series();
      if (series != null) {
        series.inUse(System.nanoTime(), -1);
      }
      connection.close();
    }
  }

  private Connection timedBorrow(Window window) throws SQLException {
    Series series = load.series();
    long asked = System.nanoTime();
    shown.setRelease(WAITING_SINCE, asked);
    if (series != null) {
      series.waiting(asked, 1);
    }
    Connection connection = null;
    try {
      connection = source.getConnection();
      return connection;
    } finally {
      long ended = System.nanoTime();
      synchronized (this) {
        shown.setRelease(WAITING_SINCE, NOT);
        if (window.samples(asked, ended, connection == null)) {
          tally.acquire.record(ended - asked);
        }
      }
      if (series != null) {
        series.waiting(ended, -1);
        series.inUse(ended, connection == null ? 0 : 1);
      }
    }
  }

  private synchronized void end(Window window, long started, long ended, Failure failure) {
    shown.setRelease(REQUEST_SINCE, NOT);
    lastEnd = ended;
    if (window.samples(started, ended, failure != null)) {
      tally.latency.record(ended - started);
    }
    if (!window.contains(ended)) {
      tally.unfinished += started < window.closes() && ended >= window.closes() ? 1 : 0;
      return;
    }
    if (failure != null) {
      tally.fail(failure);
    } else if (!plan.untimed()) {
      tally.completed++;
      tally.rows += rows;
    }
    if (load.series() != null) {
      load.series().ended(ended, ended - started, failure == null);
    }
  }

  /** Since the start of the warm-up. */
  long successes() {
    return shown.getAcquire(SUCCESSES);
  }

  synchronized long lastEnd() {
    return lastEnd;
  }

  boolean isInRequestBegunBefore(long time) {
    return inUntimedPass || shown.getAcquire(REQUEST_SINCE) < time;
  }

  /** Adds its record to {@code sum}, with what it still waits for, and gives its completions. */
  synchronized long harvest(Window window, Tally sum) {
    sum.merge(tally);
    long asked = inUntimedPass ? window.opens() : shown.getAcquire(WAITING_SINCE);
    long started = inUntimedPass ? window.opens() : shown.getAcquire(REQUEST_SINCE);
    long now = System.nanoTime();
    if (asked < window.closes()) {
      sum.acquire.record(now - asked);
    }
    if (started < window.closes()) {
      sum.latency.record(now - started);
      sum.unfinished++;
    }
    return tally.completed;
  }
}
