package poolbench.load;

import java.sql.Connection;
import java.sql.SQLException;
import java.util.random.RandomGenerator;

/** One thing that a client does while it holds a connection. */
interface Step {
  /** Gives the rows that it got or changed. */
  long run(Connection connection, RandomGenerator random) throws SQLException;

  record Hold(Delay delay) implements Step {
    @Override
    public long run(Connection connection, RandomGenerator random) {
      Delay.sleepUntil(System.nanoTime() + delay.nanos(random));
      return 0;
    }
  }

  record Yield() implements Step {
    @Override
    public long run(Connection connection, RandomGenerator random) {
      Thread.yield();
      return 0;
    }
  }
}
