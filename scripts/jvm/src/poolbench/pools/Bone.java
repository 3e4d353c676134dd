package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.jolbox.bonecp.BoneCPDataSource;
import java.sql.SQLException;
import java.util.Map;

final class Bone implements Contestant {
  @Override
  public String name() {
    return "bonecp";
  }

  @Override
  public String description() {
    return "BoneCP (Java), last released in 2013";
  }

  @Override
  public String artifact() {
    return "bonecp";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of("auto_commit", "boolean", "acquire_increment", "integer");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of("idle_timeout", "value", "max_lifetime", "value", "keepalive", "value");
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return String.valueOf(failure.getMessage()).startsWith("Timed out");
  }

  @Override
  public Pool build(String url, Settings settings) throws SQLException {
    BoneCPDataSource source = new BoneCPDataSource();
    source.setJdbcUrl(url);
    source.setConnectionTestStatement("SELECT 1");
    // Tracking only finds connections that were never returned.
    source.setDisableConnectionTracking(true);
    settings.count("max_size", source::setMaxConnectionsPerPartition);
    settings.count("min_idle", source::setMinConnectionsPerPartition);
    settings.time("acquire_timeout", MILLISECONDS, source::setConnectionTimeoutInMs);
    settings.expiry("idle_timeout", SECONDS, 1, source::setIdleMaxAgeInSeconds);
    settings.expiry("max_lifetime", SECONDS, 1, source::setMaxConnectionAgeInSeconds);
    settings.expiry("keepalive", SECONDS, 1, source::setIdleConnectionTestPeriodInSeconds);
    settings.flag("auto_commit", source::setDefaultAutoCommit);
    source.setResetConnectionOnClose(!source.getDefaultAutoCommit());
    settings.count("acquire_increment", source::setAcquireIncrement);
    // It starts at its first borrow.
    source.getConnection().close();
    settings.note("max_size", source.getMaxConnectionsPerPartition());
    return new Pool(source, source);
  }
}
