package poolbench.load;

import java.sql.SQLException;
import java.util.Objects;

/** Failures with one cause. The code is a SQLSTATE, or "timeout", "connection" or "pool". */
record Failure(String stage, String code, String message, long count) {
  private static final String CONNECTION_CLASS = "08";

  static Failure ofAcquire(SQLException cause, boolean timeout) {
    return new Failure("acquire", timeout ? "timeout" : code(cause), message(cause), 1);
  }

  static Failure ofStatement(SQLException cause) {
    return new Failure("statement", code(cause), message(cause), 1);
  }

  boolean isTimeout() {
    return code.equals("timeout");
  }

  String cause() {
    return stage + " " + code;
  }

  Failure plus(Failure other) {
    return new Failure(stage, code, message, count + other.count);
  }

  private static String code(SQLException cause) {
    String state = Objects.requireNonNullElse(cause.getSQLState(), "pool");
    return state.startsWith(CONNECTION_CLASS) ? "connection" : state;
  }

  private static String message(SQLException cause) {
    return Objects.requireNonNullElse(cause.getMessage(), cause.toString());
  }
}
