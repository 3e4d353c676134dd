package poolbench;

import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Durations as the protocol writes them. */
public final class Spans {
  private static final Pattern SPAN = Pattern.compile("(\\d+)(ns|us|ms|s)");

  private Spans() {}

  public static long nanos(String text) {
    Matcher span = SPAN.matcher(text);
    if (!span.matches()) {
      throw new IllegalArgumentException("not a duration: " + text);
    }
    long unit =
        switch (span.group(2)) {
          case "s" -> 1_000_000_000;
          case "ms" -> 1_000_000;
          case "us" -> 1_000;
          default -> 1;
        };
    return Long.parseLong(span.group(1)) * unit;
  }
}
