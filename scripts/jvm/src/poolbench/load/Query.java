package poolbench.load;

import com.google.gson.JsonArray;
import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.sql.Connection;
import java.sql.PreparedStatement;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.sql.Statement;
import java.sql.Types;
import java.util.ArrayList;
import java.util.List;
import java.util.random.RandomGenerator;
import java.util.regex.MatchResult;
import java.util.regex.Pattern;
import poolbench.Unsupported;

/** Makes a statement, executes it and closes it, as JDBC code does. */
record Query(String sql, List<Param> params, boolean prepared, int repeat, boolean real)
    implements Step {

  /** Quoted text, and poolbench's mark behind a pooler, are matched only to be passed over. */
  private static final Pattern TOKEN =
      Pattern.compile(
          "^/\\* poolbench \\w+ \\*/|'[^'\\\\]*'|\"[^\"]*\"|\\$(\\d+)|\\?|(['\"$]|--|/\\*)");

  /** {@code target} is null unless the database is real. */
  static Query read(String sql, Table keys, JsonObject target) {
    String prepare = keys.take("prepare").getAsString();
    int repeat = keys.take("repeat").getAsInt();
    JsonArray given = keys.take("params").getAsJsonArray();
    Unsupported.unless(keys.take("variants").getAsInt() == 1, "variants of a query");
    boolean real = target != null;
    if (prepare.equals("plain")) {
      Unsupported.unless(given.isEmpty(), "parameters in a plain statement");
      return new Query(sql, List.of(), false, repeat, real);
    }
    // pgjdbc keeps a prepared statement or never names it: it cannot prepare and close each time.
    Unsupported.unless(!real || prepare.equals("cached"), "prepare = " + prepare + " on pgjdbc");
    List<Integer> order = new ArrayList<>();
    String jdbc = TOKEN.matcher(sql).replaceAll(token -> forJdbc(token, order));
    boolean distinct = order.stream().distinct().count() == order.size();
    Unsupported.unless(distinct, "a parameter that is used twice");
    List<JsonElement> bound = real ? order.stream().map(given::get).toList() : given.asList();
    List<Param> params = bound.stream().map(param -> Param.read(param, target)).toList();
    return new Query(jdbc, params, true, repeat, real);
  }

  /** JDBC writes each parameter as a question mark, and a question mark as two. */
  private static String forJdbc(MatchResult token, List<Integer> order) {
    Unsupported.unless(token.group(2) == null, "comments, escapes or dollar quotes in SQL");
    if (token.group(1) != null) {
      order.add(Integer.parseInt(token.group(1)) - 1);
      return "?";
    }
    return token.group().equals("?") ? "??" : "$0";
  }

  Query harmless() {
    return new Query("SELECT 1", List.of(), prepared, repeat, real);
  }

  @Override
  public long run(Connection connection, RandomGenerator random) throws SQLException {
    long rows = 0;
    for (int made = 0; made < repeat; made++) {
      rows += prepared ? runPrepared(connection, random) : runPlain(connection);
    }
    return rows;
  }

  private long runPlain(Connection connection) throws SQLException {
    try (Statement statement = connection.createStatement()) {
      return rows(statement, statement.execute(sql));
    }
  }

  private long runPrepared(Connection connection, RandomGenerator random) throws SQLException {
    try (PreparedStatement statement = connection.prepareStatement(sql)) {
      for (int index = 0; index < params.size(); index++) {
        // With no type given, the server infers it, as it does for the Rust drivers.
        statement.setObject(index + 1, params.get(index).draw(random), Types.OTHER);
      }
      return rows(statement, statement.execute());
    }
  }

  private long rows(Statement executed, boolean hasResult) throws SQLException {
    if (!hasResult) {
      return real ? executed.getUpdateCount() : 0;
    }
    try (ResultSet result = executed.getResultSet()) {
      long rows = 0;
      while (result.next()) {
        rows++;
      }
      return rows;
    }
  }
}
