package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.mchange.v2.c3p0.ComboPooledDataSource;
import com.mchange.v2.resourcepool.TimeoutException;
import java.sql.SQLException;
import java.util.Map;

final class C3p0 implements Contestant {
  @Override
  public String name() {
    return "c3p0";
  }

  @Override
  public String description() {
    return "c3p0 (Java)";
  }

  @Override
  public String artifact() {
    return "c3p0";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of("validation_timeout", "duration", "acquire_increment", "integer");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of(
        "validate", "value",
        "idle_timeout", "value",
        "max_lifetime", "value",
        "keepalive", "value");
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return failure.getCause() instanceof TimeoutException;
  }

  @Override
  public Pool build(String url, Settings settings) throws SQLException {
    ComboPooledDataSource source = new ComboPooledDataSource();
    source.setJdbcUrl(url);
    settings.count("max_size", source::setMaxPoolSize);
    settings.count("min_idle", source::setMinPoolSize);
    source.setMinPoolSize(Math.min(source.getMinPoolSize(), source.getMaxPoolSize()));
    source.setInitialPoolSize(source.getMinPoolSize());
    settings.time("acquire_timeout", MILLISECONDS, source::setCheckoutTimeout);
    settings.validateAlways(source::setTestConnectionOnCheckout);
    settings.time("validation_timeout", SECONDS, source::setConnectionIsValidTimeout);
    settings.expiry("idle_timeout", SECONDS, 1, source::setMaxIdleTimeExcessConnections);
    settings.expiry("max_lifetime", SECONDS, 1, source::setMaxConnectionAge);
    settings.expiry("keepalive", SECONDS, 1, source::setIdleConnectionTestPeriod);
    settings.count("acquire_increment", source::setAcquireIncrement);
    // As shipped, each return goes through a helper thread.
    source.setForceSynchronousCheckins(settings.isEqual());
    // It starts when it is first asked anything.
    source.getNumConnectionsDefaultUser();
    settings.note("max_size", source.getMaxPoolSize());
    settings.note("synchronous_checkins", source.isForceSynchronousCheckins());
    return new Pool(source, source::close);
  }
}
