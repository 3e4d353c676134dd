package poolbench.load;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.concurrent.locks.LockSupport;
import java.util.random.RandomGenerator;
import poolbench.Spans;

/** A duration, or a distribution of them. */
interface Delay {
  Delay NONE = random -> 0;

  long nanos(RandomGenerator random);

  static Delay read(JsonElement json) {
    if (!json.isJsonObject()) {
      long fixed = span(json);
      return fixed == 0 ? NONE : random -> fixed;
    }
    JsonObject shape = json.getAsJsonObject();
    if (shape.has("exponential")) {
      long mean = span(shape.get("exponential"));
      return random -> (long) (mean * random.nextExponential());
    }
    if (shape.has("uniform")) {
      JsonArray range = shape.getAsJsonArray("uniform");
      long low = span(range.get(0));
      long high = span(range.get(1));
      return random -> random.nextLong(low, high + 1);
    }
    long median = span(shape.getAsJsonObject("lognormal").get("median"));
    double sigma = shape.getAsJsonObject("lognormal").get("sigma").getAsDouble();
    return random -> (long) (median * Math.exp(sigma * random.nextGaussian()));
  }

  /** Until a time of {@link System#nanoTime}. Java 17's Thread.sleep rounds to milliseconds. */
  static void sleepUntil(long time) {
    for (long left; (left = time - System.nanoTime()) > 0; ) {
      LockSupport.parkNanos(left);
    }
  }

  private static long span(JsonElement json) {
    return Spans.nanos(json.getAsString());
  }
}
