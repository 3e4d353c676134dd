package poolbench.pools;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import java.util.function.IntConsumer;
import poolbench.Spans;

/**
 * The settings of one pool. Each method applies one if it was given and the pool can honour it
 * exactly. What is never applied is reported as unsupported, so nothing is dropped silently.
 */
public final class Settings {
  /** What {@link #validateAfter} passes for "never". */
  static final int NEVER = -1;

  private final Map<String, String> left = new LinkedHashMap<>();
  private final Map<String, String> effective = new LinkedHashMap<>();

  public Settings(JsonObject entrant) {
    for (String table : List.of("settings", "native")) {
      for (Map.Entry<String, JsonElement> entry : entrant.getAsJsonObject(table).entrySet()) {
        if (!entry.getValue().isJsonNull()) {
          left.put(entry.getKey(), entry.getValue().getAsString());
        }
      }
    }
    take("settings");
  }

  /** Whether the pool should be as like the others as it can be, and not as shipped. */
  boolean isEqual() {
    return "equal".equals(effective.get("settings"));
  }

  public Optional<String> take(String key) {
    Optional<String> value = Optional.ofNullable(left.remove(key));
    value.ifPresent(text -> effective.put(key, text));
    return value;
  }

  public void count(String key, IntConsumer apply) {
    take(key).map(Integer::parseInt).ifPresent(apply::accept);
  }

  void flag(String key, Consumer<Boolean> apply) {
    take(key).map(Boolean::parseBoolean).ifPresent(apply);
  }

  /** A duration, if it is a whole number of {@code unit}, and at least one. */
  public void time(String key, TimeUnit unit, IntConsumer apply) {
    time(key, unit, 1, apply);
  }

  /** As above, for a pool that would replace anything under {@code least} by its default. */
  void time(String key, TimeUnit unit, int least, IntConsumer apply) {
    if (!left.containsKey(key) || "never".equals(left.get(key))) {
      return;
    }
    long nanos = Spans.nanos(left.get(key));
    long whole = unit.convert(nanos, TimeUnit.NANOSECONDS);
    if (unit.toNanos(whole) == nanos && whole >= least && whole <= Integer.MAX_VALUE) {
      take(key);
      apply.accept((int) whole);
    }
  }

  /** A duration or "never", which is passed as 0. */
  void expiry(String key, TimeUnit unit, int least, IntConsumer apply) {
    when(key, "never", () -> apply.accept(0));
    time(key, unit, least, apply);
  }

  void when(String key, String value, Runnable apply) {
    if (value.equals(left.get(key))) {
      take(key);
      apply.run();
    }
  }

  /** For a pool that checks every borrow or none. An idle time is left, as unsupported. */
  void validateAlways(Consumer<Boolean> apply) {
    when("validate", "never", () -> apply.accept(false));
    when("validate", "always", () -> apply.accept(true));
  }

  /** Passes the idle time after which to check: 0 for "always", or {@link #NEVER}. */
  void validateAfter(TimeUnit unit, IntConsumer apply) {
    validateAlways(always -> apply.accept(always ? 0 : NEVER));
    time("validate", unit, apply);
  }

  /** Records a value that the pool really runs with, such as a shipped default. */
  public void note(String key, Object value) {
    effective.put(key, String.valueOf(value));
  }

  /** Leaving "never" or 0 unapplied loses nothing: a pool without the feature does just that. */
  public List<String> unsupported() {
    return left.keySet().stream()
        .filter(key -> !List.of("never", "0").contains(left.get(key)))
        .toList();
  }

  public Map<String, String> effective() {
    Map<String, String> all = new LinkedHashMap<>(left);
    unsupported().forEach(all::remove);
    all.putAll(effective);
    return all;
  }
}
