package poolbench.load;

import java.util.LinkedHashMap;
import java.util.Map;

/** One client's record of the window, or the sum of several. */
final class Tally {
  final Latencies acquire = new Latencies();
  final Latencies latency = new Latencies();
  final Map<String, Failure> failures = new LinkedHashMap<>();
  long completed;
  long unfinished;
  long rows;

  void fail(Failure failure) {
    failures.merge(failure.cause(), failure, Failure::plus);
  }

  void merge(Tally other) {
    acquire.merge(other.acquire);
    latency.merge(other.latency);
    other.failures.values().forEach(this::fail);
    completed += other.completed;
    unfinished += other.unfinished;
    rows += other.rows;
  }

  Measurement.Counts counts() {
    long failed = failures.values().stream().mapToLong(Failure::count).sum();
    long timeouts =
        failures.values().stream().filter(Failure::isTimeout).mapToLong(Failure::count).sum();
    long requests = completed + failed + unfinished;
    return new Measurement.Counts(requests, completed, timeouts, failed - timeouts, unfinished);
  }
}
