package poolbench;

import com.google.gson.JsonObject;
import java.sql.SQLException;
import java.util.concurrent.TimeUnit;
import java.util.function.LongSupplier;
import poolbench.jdbc.Connector;
import poolbench.jdbc.CountingDriver;
import poolbench.jdbc.NullConnection;
import poolbench.jdbc.Postgres;
import poolbench.load.Load;
import poolbench.load.Measurement;
import poolbench.load.Plan;
import poolbench.load.Rehearsal;
import poolbench.pools.Contestant;
import poolbench.pools.Pool;
import poolbench.pools.Settings;

/** One pool at one point, from building it to the answer. */
final class Trial {
  private static final int PROTOCOL = 1;
  private static final long LONGEST_FILL_NANOS = TimeUnit.SECONDS.toNanos(30);

  private final JsonObject request;
  private final JsonObject entrant;
  private final Contestant contestant;
  private final Plan plan;

  Trial(JsonObject request) {
    int protocol = request.get("protocol").getAsInt();
    Unsupported.unless(protocol == PROTOCOL, "protocol " + protocol);
    this.request = request;
    entrant = request.getAsJsonObject("entrant");
    String name = entrant.get("pool").getAsString();
    contestant =
        Contestant.ALL.stream()
            .filter(pool -> pool.name().equals(name))
            .findFirst()
            .orElseThrow(() -> new Unsupported("the pool " + name));
    plan = Plan.read(request);
  }

  /** {@code ready} tells poolbench so, and gives the moment of its "go". */
  Answer run(LongSupplier ready) throws Exception {
    if (!plan.untimed()) {
      rehearseApart();
    }
    Settings settings = new Settings(entrant);
    settings.note("java", System.getProperty("java.version"));
    CountingDriver driver = CountingDriver.register(connector(settings, true));
    Pool pool = contestant.build(driver.url(), settings);
    awaitFill(driver, Integer.parseInt(settings.effective().getOrDefault("min_idle", "0")));
    if (plan.untimed()) {
      // A second pool would take paths that the JIT has by now left out, and undo its work.
      Rehearsal.perform(plan, contestant, pool, driver);
    }
    Measurement measurement = new Load(plan, contestant, pool, driver).run(ready);
    return new Answer("ok", null, settings.effective(), settings.unsupported(), measurement);
  }

  /** On a pool that is thrown away, so that the measured pool and the proxy start untouched. */
  private void rehearseApart() throws Exception {
    Settings settings = new Settings(entrant);
    // A JVM's first log-in is slow, and must not run into this limit.
    settings.take("connect_timeout");
    CountingDriver driver = CountingDriver.register(connector(settings, false));
    Pool pool = contestant.build(driver.url(), settings);
    Rehearsal.perform(plan, contestant, pool, driver);
    pool.shutdown().close();
    driver.retire();
  }

  private Connector connector(Settings settings, boolean throughProxy) {
    if (plan.work().real()) {
      return Postgres.connector(request, settings, throughProxy);
    }
    // These are the driver's, and a driver that does nothing meets any value of them.
    settings.take("statement_cache");
    settings.take("connect_timeout");
    return NullConnection::open;
  }

  private static void awaitFill(CountingDriver driver, int minimum)
      throws InterruptedException, SQLException {
    long started = System.nanoTime();
    while (driver.open() < minimum) {
      if (System.nanoTime() - started > LONGEST_FILL_NANOS) {
        throw new SQLException("only " + driver.open() + " of " + minimum + " connections opened");
      }
      Thread.sleep(5);
    }
  }
}
