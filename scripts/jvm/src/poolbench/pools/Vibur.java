package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.sql.SQLException;
import java.util.Map;
import org.vibur.dbcp.ViburConfig;
import org.vibur.dbcp.ViburDBCPDataSource;

final class Vibur implements Contestant {
  @Override
  public String name() {
    return "vibur";
  }

  @Override
  public String description() {
    return "Vibur DBCP (Java)";
  }

  @Override
  public String artifact() {
    return "vibur-dbcp";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of("auto_commit", "boolean", "validation_timeout", "duration", "fair", "boolean");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of("validate", "value");
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return ViburConfig.SQLSTATE_TIMEOUT_ERROR.equals(failure.getSQLState());
  }

  @Override
  public Pool build(String url, Settings settings) {
    ViburDBCPDataSource source = new ViburDBCPDataSource();
    source.setJdbcUrl(url);
    // It needs both to be set. Our driver has the real ones.
    source.setUsername("");
    source.setPassword("");
    settings.count("max_size", source::setPoolMaxSize);
    settings.count("min_idle", source::setPoolInitialSize);
    source.setPoolInitialSize(Math.min(source.getPoolInitialSize(), source.getPoolMaxSize()));
    settings.time("acquire_timeout", MILLISECONDS, source::setConnectionTimeoutInMs);
    settings.validateAfter(SECONDS, source::setConnectionIdleLimitInSeconds);
    settings.time("validation_timeout", SECONDS, source::setValidateTimeoutInSeconds);
    settings.when("idle_timeout", "never", () -> source.setReducerTimeIntervalInSeconds(0));
    settings.flag("auto_commit", source::setDefaultAutoCommit);
    source.setResetDefaultsAfterUse(Boolean.FALSE.equals(source.getDefaultAutoCommit()));
    settings.flag("fair", source::setPoolFair);
    source.start();
    settings.note("max_size", source.getPoolMaxSize());
    settings.note("fair", source.isPoolFair());
    return new Pool(source, source);
  }
}
