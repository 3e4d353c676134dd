package poolbench.jdbc;

import java.lang.invoke.MethodHandle;
import java.sql.ResultSet;

/** What a pool's validation query gets: it only asks whether there is a row. */
public abstract class NullRows implements ResultSet {
  private static final MethodHandle NEW = Stubs.complete(NullRows.class);

  NullRows() {}

  static NullRows open() {
    try {
      return (NullRows) NEW.invokeExact();
    } catch (Throwable impossible) {
      throw new AssertionError(impossible);
    }
  }

  @Override
  public boolean next() {
    return true;
  }
}
