package poolbench.pools;

import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.SECONDS;

import java.sql.SQLException;
import java.time.Duration;
import java.util.Map;
import java.util.NoSuchElementException;
import org.apache.commons.dbcp2.BasicDataSource;

final class Dbcp2 implements Contestant {
  @Override
  public String name() {
    return "dbcp2";
  }

  @Override
  public String description() {
    return "Apache Commons DBCP 2 (Java)";
  }

  @Override
  public String artifact() {
    return "commons-dbcp2";
  }

  @Override
  public Map<String, Object> nativeSettings() {
    return Map.of("auto_commit", "boolean", "validation_timeout", "duration");
  }

  @Override
  public Map<String, String> settingGaps() {
    return Map.of("validate", "value", "idle_timeout", "adapter", "keepalive", "adapter");
  }

  @Override
  public boolean isTimeout(SQLException failure) {
    return failure.getCause() instanceof NoSuchElementException cause
        && String.valueOf(cause.getMessage()).startsWith("Timeout");
  }

  @Override
  public Pool build(String url, Settings settings) throws SQLException {
    BasicDataSource source = new BasicDataSource();
    source.setUrl(url);
    settings.count("max_size", source::setMaxTotal);
    // Otherwise it closes what is returned beyond eight.
    source.setMaxIdle(source.getMaxTotal());
    settings.count("min_idle", source::setMinIdle);
    source.setInitialSize(source.getMinIdle());
    settings.time("acquire_timeout", MILLISECONDS, ms -> source.setMaxWait(Duration.ofMillis(ms)));
    settings.validateAlways(source::setTestOnBorrow);
    settings.time(
        "validation_timeout",
        SECONDS,
        s -> source.setValidationQueryTimeout(Duration.ofSeconds(s)));
    settings.time("max_lifetime", MILLISECONDS, ms -> source.setMaxConn(Duration.ofMillis(ms)));
    settings.flag("auto_commit", source::setDefaultAutoCommit);
    // Otherwise it switches auto-commit on at each return, and off again at each borrow.
    source.setAutoCommitOnReturn(!Boolean.FALSE.equals(source.getDefaultAutoCommit()));
    source.start();
    settings.note("max_size", source.getMaxTotal());
    return new Pool(source, source);
  }
}
