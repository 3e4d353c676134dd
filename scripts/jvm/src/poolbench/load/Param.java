package poolbench.load;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.List;
import java.util.Map;
import java.util.random.RandomGenerator;
import poolbench.Unsupported;

/** Where a statement's parameter comes from. */
interface Param {
  /** As text, or null for NULL. */
  String draw(RandomGenerator random);

  /** {@code target} is null unless the database is real. */
  static Param read(JsonElement json, JsonObject target) {
    Map.Entry<String, JsonElement> only = json.getAsJsonObject().entrySet().iterator().next();
    JsonElement value = only.getValue();
    return switch (only.getKey()) {
      case "null" -> random -> null;
      case "value" -> oneOf(List.of(value));
      case "list" -> oneOf(value.getAsJsonArray().asList());
      case "uniform" -> between(value.getAsJsonArray().get(0), value.getAsJsonArray().get(1));
      case "sample" -> {
        Unsupported.unless(target != null, "samples without a database");
        yield oneOf(target.getAsJsonObject("samples").getAsJsonArray(value.getAsString()).asList());
      }
      default -> throw new Unsupported(only.getKey() + " parameters");
    };
  }

  private static Param oneOf(List<JsonElement> values) {
    String[] texts =
        values.stream()
            .map(one -> one.isJsonNull() ? null : one.getAsString())
            .toArray(String[]::new);
    return random -> texts[random.nextInt(texts.length)];
  }

  private static Param between(JsonElement low, JsonElement high) {
    boolean whole = (low + "," + high).matches("-?\\d{1,18},-?\\d{1,18}");
    Unsupported.unless(whole, "uniform parameters other than integers of up to 18 digits");
    long least = low.getAsLong();
    long bound = high.getAsLong() + 1;
    return random -> Long.toString(random.nextLong(least, bound));
  }
}
