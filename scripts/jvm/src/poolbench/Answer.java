package poolbench;

import java.util.List;
import java.util.Map;
import poolbench.load.Measurement;

/** How a trial ended. */
record Answer(
    String status,
    String reason,
    Map<String, String> settings,
    List<String> unsupportedSettings,
    Measurement measurement) {

  static Answer failed(String status, String reason) {
    return new Answer(status, reason, Map.of(), List.of(), null);
  }
}
