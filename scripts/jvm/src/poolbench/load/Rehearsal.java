package poolbench.load;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.lang.management.ManagementFactory;
import java.lang.management.MemoryPoolMXBean;
import poolbench.jdbc.CountingDriver;
import poolbench.pools.Contestant;
import poolbench.pools.Pool;

/**
 * Warms the JIT with short, whole trials until they give it nothing more to optimise. The clients
 * pause between them, because a compiler that shares the cores with many busy threads takes several
 * times as long. Whole trials also show it each change of phase, which would otherwise throw
 * compiled code away just as the window opens.
 */
public final class Rehearsal {
  private static final long BURST_NANOS = MILLISECONDS.toNanos(30);
  private static final int QUIET_BURSTS = 2;

  /** The code that starts and ends each burst goes on being optimised, a little at a time. */
  private static final long QUIET_BYTES = 4096;

  /** Twice the step of the process's CPU clock. */
  private static final long IDLE_MILLIS = 20;

  private static final long LONGEST_NANOS = SECONDS.toNanos(8);

  /** Where delays set the pace, loaded classes and the first compiler's code are enough. */
  private static final long LONGEST_IF_PACED_NANOS = MILLISECONDS.toNanos(500);

  private static final long LONGEST_REQUEST_NANOS = SECONDS.toNanos(10);

  private Rehearsal() {}

  public static void perform(Plan plan, Contestant contestant, Pool pool, CountingDriver driver)
      throws InterruptedException {
    long givesUp = System.nanoTime() + (plan.paced() ? LONGEST_IF_PACED_NANOS : LONGEST_NANOS);
    for (int quiet = 0; quiet < QUIET_BURSTS && System.nanoTime() < givesUp; ) {
      long compiled = optimisedBytes();
      Load burst = new Load(plan.rehearsal(BURST_NANOS), contestant, pool, driver);
      burst.run(System::nanoTime);
      if (!burst.awaitClients(LONGEST_REQUEST_NANOS)) {
        throw new IllegalStateException("a request of the JIT's warm-up took more than 10 s");
      }
      awaitIdle(givesUp);
      quiet = Math.abs(optimisedBytes() - compiled) < QUIET_BYTES ? quiet + 1 : 0;
    }
  }

  private static long optimisedBytes() {
    MemoryPoolMXBean optimised =
        ManagementFactory.getMemoryPoolMXBeans().stream()
            .filter(pool -> pool.getName().contains("non-profiled"))
            .findFirst()
            .orElseThrow(() -> new IllegalStateException("this JVM lacks HotSpot's tiered JIT"));
    return optimised.getUsage().getUsed();
  }

  private static void awaitIdle(long givesUp) throws InterruptedException {
    long cpu;
    do {
      cpu = Load.cpuNanos();
      Thread.sleep(IDLE_MILLIS);
    } while (Load.cpuNanos() > cpu && System.nanoTime() < givesUp);
  }
}
