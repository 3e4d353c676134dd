package poolbench.jdbc;

import java.sql.Connection;
import java.sql.SQLException;

/** Opens connections to one database. */
public interface Connector {
  Connection connect() throws SQLException;
}
