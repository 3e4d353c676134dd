package poolbench.load;

import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.stream.IntStream;
import java.util.stream.LongStream;

/** The window in equal steps, filled from the times of events so that no sampler can miss one. */
final class Series {
  private final Window window;
  private final long stepNanos;
  private final AtomicLongArray completed;
  private final AtomicLongArray failed;
  private final AtomicLongArray latencySum;
  private final AtomicLongArray latencyMax;
  private final AtomicLongArray inUseChange;
  private final AtomicLongArray waitingChange;

  record Saved(
      String step,
      long[] completed,
      long[] failed,
      long[] latencySumUs,
      long[] latencyMaxUs,
      long[] open,
      long[] inUse,
      long[] waiting) {}

  Series(Window window, long stepNanos) {
    this.window = window;
    this.stepNanos = stepNanos;
    // One more, for all that happens after the window.
    int length = (int) ((window.closes() - window.opens() - 1) / stepNanos) + 2;
    completed = new AtomicLongArray(length);
    failed = new AtomicLongArray(length);
    latencySum = new AtomicLongArray(length);
    latencyMax = new AtomicLongArray(length);
    inUseChange = new AtomicLongArray(length);
    waitingChange = new AtomicLongArray(length);
  }

  /** The warm-up falls into the first step, so that the gauges start at their true level. */
  private int step(long time) {
    boolean after = time >= window.closes();
    return after ? completed.length() - 1 : (int) (Math.max(0, time - window.opens()) / stepNanos);
  }

  void waiting(long time, int change) {
    waitingChange.addAndGet(step(time), change);
  }

  void inUse(long time, int change) {
    inUseChange.addAndGet(step(time), change);
  }

  void ended(long time, long latency, boolean succeeded) {
    int step = step(time);
    (succeeded ? completed : failed).incrementAndGet(step);
    latencySum.addAndGet(step, succeeded ? latency : 0);
    latencyMax.accumulateAndGet(step, latency, Math::max);
  }

  /** {@code open} has an entry for each step that passed before the window closed. */
  Saved save(long[] open) {
    return new Saved(
        stepNanos + "ns",
        first(completed, open).toArray(),
        first(failed, open).toArray(),
        micros(first(latencySum, open)),
        micros(first(latencyMax, open)),
        open,
        levels(first(inUseChange, open)),
        levels(first(waitingChange, open)));
  }

  private static LongStream first(AtomicLongArray values, long[] asManyAs) {
    return IntStream.range(0, asManyAs.length).mapToLong(values::get);
  }

  private static long[] micros(LongStream nanos) {
    return nanos.map(time -> (time + 999) / 1_000).toArray();
  }

  private static long[] levels(LongStream changes) {
    long[] levels = changes.toArray();
    Arrays.parallelPrefix(levels, Long::sum);
    return levels;
  }
}
