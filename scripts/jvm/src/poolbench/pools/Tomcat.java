package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.sql.SQLException;
import java.util.Map;
import java.util.OptionalInt;
import java.util.StringJoiner;
import org.apache.tomcat.jdbc.pool.DataSource;
import org.apache.tomcat.jdbc.pool.PoolExhaustedException;
import org.apache.tomcat.jdbc.pool.PoolProperties;

final class Tomcat implements Contestant {
  @Override
  public String name() {
    return "tomcat";
  }

  @Override
  public String description() {
    return "Tomcat JDBC (Java)";
  }

  @Override
  public String artifact() {
    return "tomcat-jdbc";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of(
        "auto_commit", "boolean",
        "validation_timeout", "duration",
        "fair", "boolean",
        "cache_state", "boolean",
        "track_statements", "boolean");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of("keepalive", "adapter");
  }

  @Override
  public OptionalInt shippedMaxSize() {
    return OptionalInt.of(PoolProperties.DEFAULT_MAX_ACTIVE);
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return failure instanceof PoolExhaustedException;
  }

  @Override
  public Pool build(String url, Settings settings) throws SQLException {
    PoolProperties config = new PoolProperties();
    config.setUrl(url);
    settings.count("max_size", config::setMaxActive);
    // Otherwise it closes what is returned beyond its default.
    config.setMaxIdle(config.getMaxActive());
    settings.count("min_idle", config::setMinIdle);
    config.setInitialSize(Math.min(config.getMinIdle(), config.getMaxActive()));
    settings.time("acquire_timeout", MILLISECONDS, config::setMaxWait);
    settings.validateAfter(MILLISECONDS, interval -> validateEvery(config, interval));
    settings.time("validation_timeout", SECONDS, config::setValidationQueryTimeout);
    settings.expiry("idle_timeout", MILLISECONDS, 1, config::setMinEvictableIdleTimeMillis);
    settings.expiry("max_lifetime", MILLISECONDS, 1, config::setMaxAge);
    settings.flag("auto_commit", config::setDefaultAutoCommit);
    config.setRollbackOnReturn(Boolean.FALSE.equals(config.getDefaultAutoCommit()));
    settings.flag("fair", config::setFairQueue);
    StringJoiner interceptors = new StringJoiner(";");
    settings.flag("cache_state", on -> intercept(interceptors, on, "ConnectionState"));
    settings.flag("track_statements", on -> intercept(interceptors, on, "StatementFinalizer"));
    config.setJdbcInterceptors(interceptors.toString());
    DataSource source = new DataSource(config);
    source.createPool();
    settings.note("max_size", config.getMaxActive());
    settings.note("fair", config.isFairQueue());
    return new Pool(source, source::close);
  }

  /** It counts from a connection's last check, where the others count from its last use. */
  private static void validateEvery(PoolProperties config, int millis) {
    config.setTestOnBorrow(millis != Settings.NEVER);
    config.setValidationInterval(Math.max(millis, 0));
  }

  private static void intercept(StringJoiner interceptors, boolean wanted, String name) {
    if (wanted) {
      interceptors.add(name);
    }
  }
}
