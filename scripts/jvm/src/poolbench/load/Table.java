package poolbench.load;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.List;
import java.util.Optional;
import poolbench.Spans;
import poolbench.Unsupported;

/** A table of the scenario, whose keys are taken one by one so that none can be overlooked. */
final class Table {
  private final String name;
  private final JsonObject left;

  Table(String name, JsonElement table) {
    this.name = name;
    left = table.getAsJsonObject().deepCopy();
  }

  Optional<JsonElement> optional(String key) {
    return Optional.ofNullable(left.remove(key)).filter(value -> !value.isJsonNull());
  }

  JsonElement take(String key) {
    return optional(key).orElseThrow(() -> new IllegalArgumentException("no " + name + "." + key));
  }

  long nanos(String key) {
    return Spans.nanos(take(key).getAsString());
  }

  /** Refuses whatever is still set, but for keys that change nothing in a trial of ours. */
  void finish(String... harmless) {
    List.of(harmless).forEach(left::remove);
    left.asMap()
        .forEach(
            (key, value) -> {
              boolean empty = value.isJsonNull() || List.of("[]", "{}").contains(value.toString());
              Unsupported.unless(empty, name + "." + key);
            });
  }
}
