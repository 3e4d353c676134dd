package poolbench.jdbc;

import java.sql.Connection;
import java.sql.Driver;
import java.sql.DriverManager;
import java.sql.DriverPropertyInfo;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Properties;
import java.util.logging.Logger;

/**
 * The driver that every pool is given. It counts connections without wrapping them, and keeps the
 * real URL and password out of the pools, and so out of their error messages.
 */
public final class CountingDriver implements Driver {
  private final Connector connector;
  private final String url = "jdbc:poolbench:" + System.identityHashCode(this);
  private final List<Connection> live = new ArrayList<>();
  private long opened;
  private long peakOpen;

  private CountingDriver(Connector connector) {
    this.connector = connector;
  }

  public static CountingDriver register(Connector connector) throws SQLException {
    CountingDriver driver = new CountingDriver(connector);
    DriverManager.registerDriver(driver);
    return driver;
  }

  public String url() {
    return url;
  }

  @Override
  public Connection connect(String url, Properties ignored) throws SQLException {
    if (!acceptsURL(url)) {
      return null;
    }
    Connection connection = connector.connect();
    synchronized (this) {
      live.add(connection);
      opened++;
      peakOpen = Math.max(peakOpen, open());
    }
    return connection;
  }

  public synchronized long open() {
    live.removeIf(CountingDriver::isClosed);
    return live.size();
  }

  public synchronized Counts counts() {
    return new Counts(opened, opened - open(), peakOpen);
  }

  /** Closes what a pool left open when it was shut down. */
  public synchronized void retire() throws SQLException {
    DriverManager.deregisterDriver(this);
    for (Connection connection : live) {
      connection.close();
    }
  }

  /** Over the whole trial. */
  public record Counts(long opened, long closed, long peakOpen) {}

  private static boolean isClosed(Connection connection) {
    try {
      return connection.isClosed();
    } catch (SQLException unusable) {
      return true;
    }
  }

  @Override
  public boolean acceptsURL(String url) {
    return this.url.equals(url);
  }

  @Override
  public DriverPropertyInfo[] getPropertyInfo(String url, Properties properties) {
    return new DriverPropertyInfo[0];
  }

  @Override
  public int getMajorVersion() {
    return 1;
  }

  @Override
  public int getMinorVersion() {
    return 0;
  }

  @Override
  public boolean jdbcCompliant() {
    return false;
  }

  @Override
  public Logger getParentLogger() {
    return Logger.getGlobal();
  }
}
