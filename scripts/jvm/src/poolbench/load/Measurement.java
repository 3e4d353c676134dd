package poolbench.load;

import java.util.List;
import poolbench.jdbc.CountingDriver;

/** What one trial measured, by the protocol's names. What is null was not measured. */
public record Measurement(
    long windowNs,
    Counts counts,
    long completedOverall,
    Latencies.Saved acquire,
    Latencies.Saved latency,
    boolean countedWithoutClock,
    Service service,
    long cpuNs,
    CountingDriver.Counts backend,
    List<RequestStats> byRequest,
    List<Failure> failures,
    Series.Saved series) {

  record Counts(long requests, long completed, long timeouts, long errors, long unfinished) {}

  record Service(int clients, double sumOfSquares, long least) {}

  record RequestStats(long completed, long failed, Long rows) {}
}
