package poolbench.jdbc;

import java.lang.invoke.MethodHandle;
import java.sql.PreparedStatement;
import java.sql.ResultSet;

/** A statement that does nothing, at once. */
public abstract class NullStatement implements PreparedStatement {
  private static final MethodHandle NEW = Stubs.complete(NullStatement.class);

  private boolean closed;

  NullStatement() {}

  static NullStatement open() {
    try {
      return (NullStatement) NEW.invokeExact();
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  @Override
  public ResultSet executeQuery(String sql) {
    return NullRows.open();
  }

  @Override
  public boolean isClosed() {
    return closed;
  }

  @Override
  public void close() {
    closed = true;
  }
}
