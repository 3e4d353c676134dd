package poolbench.load;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.util.Optional;
import java.util.concurrent.TimeUnit;
import poolbench.Spans;
import poolbench.Unsupported;

/**
 * The closed loop that a request describes.
 *
 * @param requests how many each client makes, or 0 to go on until the end
 * @param untimed whether throughput is counted in a pass that reads no clock
 * @param paced whether delays or faults set the pace, and not the speed of the code
 */
public record Plan(
    int clients,
    Delay think,
    long requests,
    boolean keepConnection,
    Work work,
    boolean untimed,
    boolean paced,
    Times times,
    long seed) {

  private static final int DEFAULT_CLIENTS = 64;
  private static final int MOST_CLIENTS = 10_000;
  private static final long LONGEST_FOR_FIXED_REQUESTS = TimeUnit.SECONDS.toNanos(60);

  /** In nanoseconds. With {@code endsWhenDone}, the duration is only a limit. */
  record Times(long warmup, long duration, boolean endsWhenDone, long cooldown, long step) {
    static Times read(Table measure) {
      Optional<Long> given = measure.optional("duration").map(d -> Spans.nanos(d.getAsString()));
      Times times =
          new Times(
              measure.nanos("warmup"),
              given.orElse(LONGEST_FOR_FIXED_REQUESTS),
              given.isEmpty(),
              measure.nanos("cooldown"),
              measure.nanos("step"));
      measure.finish("rounds");
      return times;
    }
  }

  public static Plan read(JsonObject request) {
    JsonObject scenario = request.getAsJsonObject("scenario");
    String backend = scenario.getAsJsonObject("backend").get("kind").getAsString();
    boolean real = backend.equals("postgres");
    Unsupported.unless(real || backend.equals("null"), "the " + backend + " backend");

    Table load = new Table("load", scenario.get("load"));
    int clients = load.optional("clients").map(JsonElement::getAsInt).orElse(DEFAULT_CLIENTS);
    Unsupported.unless(clients <= MOST_CLIENTS, "more than " + MOST_CLIENTS + " clients");
    Unsupported.unless(load.take("instances").getAsInt() == 1, "load.instances");
    Delay think = Delay.read(load.take("think"));
    long requests = load.optional("requests").map(JsonElement::getAsLong).orElse(0L);
    boolean keep = load.take("keep_connection").getAsBoolean();
    // These belong to open loops, to branches and to tasks.
    load.finish("arrivals", "backlog", "request_threads", "branches", "workers", "threads");

    Work work = Work.read(scenario.getAsJsonArray("request"), real ? request.get("target") : null);
    boolean paced =
        think != Delay.NONE || work.holds() || !scenario.getAsJsonArray("fault").isEmpty();
    boolean untimed = !real && !paced && requests == 0;
    Times times = Times.read(new Table("measure", scenario.get("measure")));
    long seed = request.get("seed").getAsLong();
    return new Plan(clients, think, requests, keep, work, untimed, paced, times, seed);
  }

  /** The same code paths, for {@code nanos} and as fast as they go. */
  Plan rehearsal(long nanos) {
    Times brief = new Times(0, nanos, false, times.cooldown, nanos);
    return new Plan(
        clients, Delay.NONE, 0, keepConnection, work.rehearsal(), untimed, paced, brief, seed);
  }
}
