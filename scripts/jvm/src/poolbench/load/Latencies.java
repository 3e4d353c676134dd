package poolbench.load;

import java.nio.ByteBuffer;
import java.util.Arrays;
import java.util.Base64;
import org.HdrHistogram.Histogram;

/** Nanoseconds in an HdrHistogram, with the exact sum and maximum beside it. */
final class Latencies {
  private static final int SIGNIFICANT_DIGITS = 2;

  /** Room for any usual wait, so that recording does not allocate. */
  private static final long ROOM_NANOS = 1L << 34;

  private final Histogram histogram = new Histogram(ROOM_NANOS, SIGNIFICANT_DIGITS);
  private double sumNanos;
  private long maxNanos;

  record Saved(String histogram, double sumNs, long maxNs) {}

  Latencies() {
    histogram.setAutoResize(true);
  }

  void record(long nanos) {
    histogram.recordValue(nanos);
    sumNanos += nanos;
    maxNanos = Math.max(maxNanos, nanos);
  }

  void merge(Latencies other) {
    histogram.add(other.histogram);
    sumNanos += other.sumNanos;
    maxNanos = Math.max(maxNanos, other.maxNanos);
  }

  Saved save() {
    ByteBuffer bytes = ByteBuffer.allocate(histogram.getNeededByteBufferCapacity());
    int length = histogram.encodeIntoCompressedByteBuffer(bytes);
    String encoded = Base64.getEncoder().encodeToString(Arrays.copyOf(bytes.array(), length));
    return new Saved(encoded, sumNanos, maxNanos);
  }
}
