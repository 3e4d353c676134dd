package poolbench.jdbc;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.concurrent.TimeUnit.MILLISECONDS;
import static java.util.concurrent.TimeUnit.NANOSECONDS;

import com.google.gson.JsonElement;
import com.google.gson.JsonObject;
import java.net.URLDecoder;
import java.net.URLEncoder;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.postgresql.Driver;
import org.postgresql.ssl.DefaultJavaSSLFactory;
import poolbench.Spans;
import poolbench.Unsupported;
import poolbench.pools.Settings;

/** From a request's target to pgjdbc. No message here quotes a value: it could be a password. */
public final class Postgres {
  /** poolbench has normalised the URL, but leaves characters in it that java.net.URI refuses. */
  private static final Pattern URL =
      Pattern.compile(
          "\\w+://((?<user>[^:@/]*)(:(?<password>[^@/]*))?@)?(?<host>\\[.*?]|[^:/?]*)"
              + "(:(?<port>\\d+))?(/(?<dbname>[^?]*))?(\\?(?<query>.+)?)?");

  private static final Set<String> PARAMETERS =
      Set.of("host", "port", "user", "password", "dbname", "sslmode", "sslrootcert");

  private Postgres() {}

  public static Connector connector(JsonObject request, Settings settings, boolean throughProxy) {
    JsonObject target = request.getAsJsonObject("target");
    Map<String, String> parts = parts(target.get("url").getAsString());
    Unsupported.unless(!parts.getOrDefault("host", "/").startsWith("/"), "Unix sockets");
    settleTls(parts);
    JsonElement proxyPort = target.get("proxy_port");
    if (throughProxy && !proxyPort.isJsonNull()) {
      boolean checksName = "verify-full".equals(parts.get("sslmode"));
      Unsupported.unless(!checksName, "sslmode=verify-full through the fault proxy");
      parts.putAll(Map.of("host", "127.0.0.1", "port", proxyPort.getAsString()));
    }
    parts.putIfAbsent("port", "5432");
    parts.putIfAbsent("dbname", "");
    String database = URLEncoder.encode(parts.remove("dbname"), UTF_8);
    String url =
        "jdbc:postgresql://" + parts.remove("host") + ":" + parts.remove("port") + "/" + database;

    Properties properties = properties(parts);
    JsonElement name = target.get("session_name");
    properties.put("ApplicationName", isGiven(name) ? name.getAsString() : "poolbench");
    if (!target.get("behind_pooler").getAsBoolean()) {
      properties.put("options", guards(request));
    }
    settings.count(
        "statement_cache", size -> properties.put("preparedStatementCacheQueries", "" + size));
    settings.time(
        "connect_timeout", MILLISECONDS, ms -> properties.put("loginTimeout", "" + ms / 1e3));
    Driver driver = new Driver();
    return () -> driver.connect(url, properties);
  }

  /** By libpq's names. As there, the query wins over the rest of the URL. */
  private static Map<String, String> parts(String url) {
    Matcher found = URL.matcher(url);
    Unsupported.unless(found.matches(), "this form of URL");
    Map<String, String> parts = new HashMap<>();
    for (String name : new String[] {"user", "password", "host", "port", "dbname"}) {
      if (found.group(name) != null && !found.group(name).isEmpty()) {
        parts.put(name, decode(found.group(name)));
      }
    }
    if (found.group("query") != null) {
      for (String pair : found.group("query").split("&")) {
        String[] halves = pair.split("=", 2);
        String name = decode(halves[0]).equals("socket") ? "host" : decode(halves[0]);
        Unsupported.unless(PARAMETERS.contains(name), "one of the URL's parameters");
        parts.put(name, decode(halves[1]));
      }
    }
    return parts;
  }

  /** A plus sign, and a percent sign that starts no escape, stand for themselves. */
  private static String decode(String text) {
    return URLDecoder.decode(
        text.replaceAll("%(?!\\p{XDigit}{2})", "%25").replace("+", "%2B"), UTF_8);
  }

  /** Asks of pgjdbc the checks that poolbench's own drivers make for this URL. */
  private static void settleTls(Map<String, String> parts) {
    if (parts.remove("sslrootcert", "system")) {
      parts.put("sslmode", "verify-full");
    }
    if (parts.containsKey("sslrootcert")) {
      parts.replace("sslmode", "require", "verify-ca");
    } else if ("verify-full".equals(parts.get("sslmode"))) {
      parts.put("sslfactory", DefaultJavaSSLFactory.class.getName());
    }
  }

  private static Properties properties(Map<String, String> parts) {
    Properties properties = new Properties();
    // With no password at all, pgjdbc would look for one in ~/.pgpass.
    properties.put("password", "");
    // Saves a round trip after each connect.
    properties.put("assumeMinServerVersion", "12");
    // As the Rust drivers do, prepare a cached statement at its first use.
    properties.put("prepareThreshold", "1");
    properties.putAll(parts);
    return properties;
  }

  /** What the server enforces on every session. */
  private static String guards(JsonObject request) {
    JsonObject backend = request.getAsJsonObject("scenario").getAsJsonObject("backend");
    JsonObject target = request.getAsJsonObject("target");
    JsonElement check = target.get("client_check_interval");
    return "-c statement_timeout="
        + millis(backend.get("statement_timeout"))
        + (target.get("writable").getAsBoolean() ? "" : " -c default_transaction_read_only=on")
        + (isGiven(check) ? " -c client_connection_check_interval=" + millis(check) : "");
  }

  private static long millis(JsonElement span) {
    return NANOSECONDS.toMillis(Spans.nanos(span.getAsString()));
  }

  private static boolean isGiven(JsonElement field) {
    return field != null && !field.isJsonNull();
  }
}
