package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;

import com.zaxxer.hikari.HikariConfig;
import com.zaxxer.hikari.HikariDataSource;
import java.sql.SQLException;
import java.sql.SQLTransientConnectionException;
import java.util.Map;

final class Hikari implements Contestant {
  @Override
  public String name() {
    return "hikari";
  }

  @Override
  public String description() {
    return "HikariCP (Java)";
  }

  @Override
  public String artifact() {
    return "HikariCP";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of("auto_commit", "boolean", "validation_timeout", "duration");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of(
        "acquire_timeout", "value",
        "idle_timeout", "value",
        "max_lifetime", "value",
        "keepalive", "value");
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return failure instanceof SQLTransientConnectionException;
  }

  @Override
  public Pool build(String url, Settings settings) {
    HikariConfig config = new HikariConfig();
    config.setJdbcUrl(url);
    settings.count("max_size", config::setMaximumPoolSize);
    settings.count("min_idle", config::setMinimumIdle);
    settings.time("acquire_timeout", MILLISECONDS, 250, config::setConnectionTimeout);
    settings.validateAfter(MILLISECONDS, Hikari::validateAfter);
    settings.time("validation_timeout", MILLISECONDS, 250, config::setValidationTimeout);
    settings.expiry("idle_timeout", MILLISECONDS, 10_000, config::setIdleTimeout);
    settings.expiry("max_lifetime", MILLISECONDS, 30_000, config::setMaxLifetime);
    settings.expiry("keepalive", MILLISECONDS, 30_000, config::setKeepaliveTime);
    settings.flag("auto_commit", config::setAutoCommit);
    HikariDataSource source = new HikariDataSource(config);
    settings.note("max_size", source.getMaximumPoolSize());
    settings.note("min_idle", source.getMinimumIdle());
    // It turns these off when they do not fit inside the lifetime.
    settings.note("idle_timeout", expiry(source.getIdleTimeout()));
    settings.note("keepalive", expiry(source.getKeepaliveTime()));
    return new Pool(source, source);
  }

  /** It checks a connection that has been idle for longer than this property says. */
  private static void validateAfter(int idleMillis) {
    long window =
        switch (idleMillis) {
          case Settings.NEVER -> Long.MAX_VALUE;
          case 0 -> -1;
          default -> idleMillis;
        };
    System.setProperty("com.zaxxer.hikari.aliveBypassWindowMs", Long.toString(window));
  }

  private static String expiry(long millis) {
    return millis == 0 ? "never" : millis + "ms";
  }
}
