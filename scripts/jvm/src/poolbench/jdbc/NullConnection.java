package poolbench.jdbc;

import java.lang.invoke.MethodHandle;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.Statement;
import java.util.concurrent.Executor;

/** A connection that does nothing, at once. */
public abstract class NullConnection implements Connection {
  private static final MethodHandle NEW = Stubs.complete(NullConnection.class);

  private volatile boolean closed;
  private boolean autoCommit = true;

  NullConnection() {}

  public static NullConnection open() {
    try {
      return (NullConnection) NEW.invokeExact();
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  @Override
  public Statement createStatement() {
    return NullStatement.open();
  }

  @Override
  public PreparedStatement prepareStatement(String sql) {
    return NullStatement.open();
  }

  @Override
  public boolean isValid(int seconds) {
    return !closed;
  }

  @Override
  public boolean getAutoCommit() {
    return autoCommit;
  }

  @Override
  public void setAutoCommit(boolean on) {
    autoCommit = on;
  }

  @Override
  public int getTransactionIsolation() {
    return TRANSACTION_READ_COMMITTED;
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
  }

  @Override
  public void abort(Executor executor) {
    close();
  }
}
