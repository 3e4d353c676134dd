package poolbench.load;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.sql.Connection;
import java.sql.SQLException;
import java.util.Arrays;
import java.util.Optional;
import java.util.random.RandomGenerator;
import poolbench.Unsupported;

/** The steps of the scenario's one kind of request. */
public record Work(Step[] steps, boolean real, boolean writes) {

  /** {@code target} is null unless the database is real. */
  static Work read(JsonArray kinds, JsonElement target) {
    Unsupported.unless(kinds.size() == 1, "a mix of requests");
    JsonObject database = target == null ? null : target.getAsJsonObject();
    Table request = new Table("request", kinds.get(0));
    Step[] steps =
        request.take("steps").getAsJsonArray().asList().stream()
            .map(step -> step(new Table("request.steps", step), database))
            .toArray(Step[]::new);
    request.finish("name", "weight");
    boolean real = database != null;
    return new Work(steps, real, real && database.get("writable").getAsBoolean());
  }

  private static Step step(Table keys, JsonObject target) {
    Optional<Step> step =
        keys.optional("query")
            .<Step>map(sql -> Query.read(sql.getAsString(), keys, target))
            .or(() -> keys.optional("hold").map(Delay::read).map(Step.Hold::new))
            .or(() -> keys.optional("yield").map(set -> new Step.Yield()));
    // A cost is for the simulated database, and `repeat` goes with the branches refused here.
    keys.finish("cost", "repeat");
    return step.orElseThrow();
  }

  long run(Connection connection, RandomGenerator random) throws SQLException {
    long rows = 0;
    for (Step step : steps) {
      rows += step.run(connection, random);
    }
    return rows;
  }

  boolean holds() {
    return Arrays.stream(steps).anyMatch(Step.Hold.class::isInstance);
  }

  /** With no holds, and no statement that could change the database. */
  Work rehearsal() {
    Step[] harmless =
        Arrays.stream(steps)
            .filter(step -> !(step instanceof Step.Hold))
            .map(step -> writes && step instanceof Query query ? query.harmless() : step)
            .toArray(Step[]::new);
    return new Work(harmless, real, false);
  }
}
