package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import com.alibaba.druid.pool.DruidDataSource;
import com.alibaba.druid.pool.GetConnectionTimeoutException;
import com.alibaba.druid.pool.JDBC4ValidConnectionChecker;
import com.alibaba.druid.pool.vendor.PGExceptionSorter;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.Map;

final class Druid implements Contestant {
  @Override
  public String name() {
    return "druid";
  }

  @Override
  public String description() {
    return "Alibaba Druid (Java)";
  }

  @Override
  public String artifact() {
    return "druid";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of("auto_commit", "boolean", "validation_timeout", "duration", "fair", "boolean");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of("idle_timeout", "adapter", "keepalive", "adapter");
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return failure instanceof GetConnectionTimeoutException;
  }

  @Override
  public Pool build(String url, Settings settings) throws SQLException {
    DruidDataSource source = new DruidDataSource();
    source.setUrl(url);
    source.setDriver(DriverManager.getDriver(url));
    // It would choose these two itself, if it could see pgjdbc behind our driver.
    source.setExceptionSorter(new PGExceptionSorter());
    source.setValidationQuery("SELECT 1");
    if (settings.isEqual()) {
      source.setValidConnectionChecker(new JDBC4ValidConnectionChecker());
      // No limit, as shipped, but in the spelling that JDBC accepts.
      source.setValidationQueryTimeout(0);
    }
    settings.count("max_size", source::setMaxActive);
    settings.count("min_idle", source::setMinIdle);
    source.setInitialSize(source.getMinIdle());
    settings.time("acquire_timeout", MILLISECONDS, source::setMaxWait);
    settings.validateAfter(MILLISECONDS, idle -> validateAfter(source, idle));
    settings.time("validation_timeout", SECONDS, source::setValidationQueryTimeout);
    settings.when("idle_timeout", "never", () -> neverEvict(source));
    settings.expiry("max_lifetime", MILLISECONDS, 1, source::setPhyTimeoutMillis);
    settings.flag("auto_commit", source::setDefaultAutoCommit);
    settings.flag("fair", fair -> source.setUseUnfairLock(!fair));
    source.init();
    settings.note("max_size", source.getMaxActive());
    settings.note("fair", !source.isUseUnfairLock());
    return new Pool(source, source);
  }

  private static void validateAfter(DruidDataSource source, int idleMillis) {
    source.setTestOnBorrow(idleMillis == 0);
    source.setTestWhileIdle(idleMillis > 0);
    if (idleMillis > 0) {
      source.setTimeBetweenEvictionRunsMillis(idleMillis);
    }
  }

  private static void neverEvict(DruidDataSource source) {
    source.setMaxEvictableIdleTimeMillis(Long.MAX_VALUE);
    source.setMinEvictableIdleTimeMillis(Long.MAX_VALUE);
  }
}
