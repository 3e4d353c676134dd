package poolbench.load;

import com.sun.management.OperatingSystemMXBean;
import java.lang.management.ManagementFactory;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CountDownLatch;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.BooleanSupplier;
import java.util.function.LongSupplier;
import java.util.stream.LongStream;
import poolbench.jdbc.CountingDriver;
import poolbench.pools.Contestant;
import poolbench.pools.Pool;

/** One run of the closed loop: it starts the clients, keeps their time and sums their records. */
public final class Load {
  private static final OperatingSystemMXBean SYSTEM =
      ManagementFactory.getPlatformMXBean(OperatingSystemMXBean.class);
  private static final long POLL_NANOS = TimeUnit.MILLISECONDS.toNanos(2);

  /** Requests under way at the stop get this long, so that a server's count and ours agree. */
  private static final long DRAIN_NANOS = TimeUnit.MILLISECONDS.toNanos(200);

  private final Plan plan;
  private final Contestant contestant;
  private final CountingDriver driver;
  private final List<Client> clients = new ArrayList<>();
  private final CompletableFuture<Void> begun = new CompletableFuture<>();
  private final CountDownLatch active;
  private final AtomicReference<Throwable> crash = new AtomicReference<>();

  /** Null until requests are timed. */
  private volatile Window window;

  /** Null if throughput is counted without a clock. */
  private volatile Series series;

  private volatile boolean counting;
  private volatile boolean stopped;

  /** {@code counted} is null if the clients' own records hold their completions. */
  private record Observed(long nanos, long cpuNanos, long[] counted, long[] open) {}

  public Load(Plan plan, Contestant contestant, Pool pool, CountingDriver driver) {
    this.plan = plan;
    this.contestant = contestant;
    this.driver = driver;
    active = new CountDownLatch(plan.clients());
    SplittableRandom seeds = new SplittableRandom(plan.seed());
    while (clients.size() < plan.clients()) {
      clients.add(new Client(this, plan, pool.source(), seeds.split()));
    }
  }

  /** {@code ready} is called once the clients wait, and gives the start of the warm-up. */
  public Measurement run(LongSupplier ready) {
    clients.forEach(client -> new Thread(() -> serve(client)).start());
    long opens = ready.getAsLong() + plan.times().warmup();
    Observed observed = plan.untimed() ? countThenTime(opens) : time(opens);
    // The load goes on, so that the times of the window's last requests are times under load.
    waitUntil(plan.times().cooldown(), () -> noneBegunBefore(window.closes()));
    stopped = true;
    waitUntil(DRAIN_NANOS, () -> noneBegunBefore(Long.MAX_VALUE));
    if (crash.get() != null) {
      throw new IllegalStateException("a client died of " + crash.get());
    }
    return harvest(observed);
  }

  /** Waits for the clients to return their connections and end. */
  boolean awaitClients(long nanos) throws InterruptedException {
    return active.await(nanos, TimeUnit.NANOSECONDS);
  }

  private void serve(Client client) {
    begun.join();
    try {
      client.run();
    } catch (SQLException | RuntimeException | Error failure) {
      crash.compareAndSet(null, failure);
    } finally {
      active.countDown();
    }
  }

  private Observed countThenTime(long opens) {
    begun.complete(null);
    Delay.sleepUntil(opens);
    long cpu = cpuNanos();
    counting = true;
    long[] before = successes();
    long started = System.nanoTime();
    Delay.sleepUntil(started + plan.times().duration());
    long[] counted = successes();
    long ended = System.nanoTime();
    window = new Window(ended, ended + plan.times().duration() / 2);
    cpu = cpuNanos() - cpu;
    Arrays.setAll(counted, client -> counted[client] - before[client]);
    Delay.sleepUntil(window.closes());
    return new Observed(ended - started, cpu, counted, null);
  }

  private Observed time(long opens) {
    Plan.Times times = plan.times();
    long closes = opens + times.duration();
    window = new Window(opens, closes);
    series = new Series(window, times.step());
    // Clients that all start as the window opens could be done before this thread wakes.
    long cpu = cpuNanos();
    begun.complete(null);
    Delay.sleepUntil(opens);
    cpu = plan.requests() > 0 ? cpu : cpuNanos();
    LongStream.Builder open = LongStream.builder();
    for (long stepEnds = opens; stepEnds < closes; ) {
      stepEnds = Math.min(stepEnds + times.step(), closes);
      Delay.sleepUntil(stepEnds);
      open.add(driver.open());
      if (times.endsWhenDone() && active.getCount() == 0 && lastEnd() < stepEnds) {
        break;
      }
    }
    long ended = active.getCount() == 0 ? Math.min(lastEnd(), closes) : closes;
    return new Observed(ended - opens, cpuNanos() - cpu, null, open.build().toArray());
  }

  private Measurement harvest(Observed observed) {
    Tally sum = new Tally();
    long[] served = clients.stream().mapToLong(client -> client.harvest(window, sum)).toArray();
    if (observed.counted() != null) {
      served = observed.counted();
      sum.completed = LongStream.of(served).sum();
    }
    Measurement.Counts counts = sum.counts();
    double squares = LongStream.of(served).mapToDouble(count -> (double) count * count).sum();
    Long rows = plan.work().real() ? sum.rows : null;
    long failed = counts.timeouts() + counts.errors();
    return new Measurement(
        observed.nanos(),
        counts,
        LongStream.of(successes()).sum(),
        sum.acquire.save(),
        sum.latency.save(),
        plan.untimed(),
        new Measurement.Service(served.length, squares, LongStream.of(served).min().orElseThrow()),
        observed.cpuNanos(),
        driver.counts(),
        List.of(new Measurement.RequestStats(counts.completed(), failed, rows)),
        List.copyOf(sum.failures.values()),
        series == null ? null : series.save(observed.open()));
  }

  /** A plain loop: this runs between the two ends of the count, among busy threads. */
  private long[] successes() {
    long[] successes = new long[clients.size()];
    for (int client = 0; client < successes.length; client++) {
      successes[client] = clients.get(client).successes();
    }
    return successes;
  }

  private long lastEnd() {
    return clients.stream().mapToLong(Client::lastEnd).max().orElseThrow();
  }

  private boolean noneBegunBefore(long time) {
    return clients.stream().noneMatch(client -> client.isInRequestBegunBefore(time));
  }

  private static void waitUntil(long nanos, BooleanSupplier condition) {
    long givesUp = System.nanoTime() + nanos;
    while (!condition.getAsBoolean() && System.nanoTime() < givesUp) {
      Delay.sleepUntil(System.nanoTime() + POLL_NANOS);
    }
  }

  static long cpuNanos() {
    return SYSTEM.getProcessCpuTime();
  }

  Window window() {
    return window;
  }

  Series series() {
    return series;
  }

  boolean isCounting() {
    return counting;
  }

  boolean hasStopped() {
    return stopped;
  }

  boolean isTimeout(SQLException failure) {
    return contestant.isTimeout(failure);
  }
}
