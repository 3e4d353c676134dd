package poolbench;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.google.gson.FieldNamingPolicy;
import com.google.gson.Gson;
import com.google.gson.GsonBuilder;
import com.google.gson.JsonParser;
import java.io.BufferedReader;
import java.io.FileDescriptor;
import java.io.FileInputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.PrintStream;
import java.nio.channels.Channels;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.logging.LogManager;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import poolbench.pools.Contestant;

/** Speaks the runner protocol of {@code docs/runners.md}. */
public final class Main {
  private static final Gson JSON =
      new GsonBuilder()
          .setFieldNamingPolicy(FieldNamingPolicy.LOWER_CASE_WITH_UNDERSCORES)
          .create();
  private static final PrintStream OUT = new PrintStream(System.out, true, UTF_8);

  private Main() {}

  public static void main(String[] arguments) throws IOException {
    // A pool that logs would pay for it, and one that prints would break the protocol.
    LogManager.getLogManager().reset();
    System.setProperty("com.mchange.v2.log.MLog", "jul");
    System.setOut(System.err);
    switch (String.join(" ", arguments)) {
      case "contestants" -> send(Contestant.ALL.stream().map(Main::describe).toList());
      case "trial" -> trial();
      default -> {
        System.err.println("poolbench starts this itself: give it as --runner scripts/jvm/run");
        System.exit(2);
      }
    }
  }

  private static void send(Object message) {
    OUT.println(JSON.toJson(message));
  }

  private static Map<String, Object> describe(Contestant pool) {
    Map<String, Object> keys = new LinkedHashMap<>();
    keys.put("name", pool.name());
    keys.put("description", pool.description());
    keys.put("style", "threads");
    keys.put("role", "rival");
    keys.put("family", pool.name());
    keys.put("version", version(pool.artifact()));
    keys.put("source", "Maven Central");
    keys.put("backends", List.of("null", "postgres"));
    keys.put("default_on", List.of("null", "postgres"));
    keys.put("native", new TreeMap<>(pool.nativeSettings()));
    keys.put("setting_gaps", new TreeMap<>(pool.settingGaps()));
    pool.shippedMaxSize().ifPresent(size -> keys.put("shipped_max_size", size));
    return keys;
  }

  /** From the name of the jar on the class path: not all of them have it in their manifest. */
  private static String version(String artifact) {
    Matcher jar =
        Pattern.compile("/" + artifact + "-(\\d[^/]*)\\.jar")
            .matcher(System.getProperty("java.class.path"));
    if (!jar.find()) {
      throw new IllegalStateException(artifact + " is not on the class path");
    }
    return jar.group(1);
  }

  private static void trial() throws IOException {
    // Through a channel, so that a read can be interrupted.
    InputStream stdin =
        Channels.newInputStream(new FileInputStream(FileDescriptor.in).getChannel());
    BufferedReader input = new BufferedReader(new InputStreamReader(stdin, UTF_8));
    String request = input.readLine();
    if (request == null) {
      return;
    }
    CompletableFuture<Long> go = new CompletableFuture<>();
    Thread listener = new Thread(() -> listen(input, go));
    listener.start();
    send(Map.of("answer", answer(request, go)));
    // Halting from here would wait 300 ms for the listener to leave its read.
    listener.interrupt();
  }

  private static Answer answer(String request, CompletableFuture<Long> go) {
    try {
      return new Trial(JsonParser.parseString(request).getAsJsonObject())
          .run(
              () -> {
                send("ready");
                return go.join();
              });
    } catch (Unsupported unsupported) {
      return Answer.failed("unsupported", unsupported.getMessage());
    } catch (Exception | Error failure) {
      return Answer.failed("crashed", failure.toString());
    }
  }

  /** Notes when "go" came. Ends the process, stuck clients and all, when the input ends. */
  private static void listen(BufferedReader input, CompletableFuture<Long> go) {
    try {
      input.lines().forEach(line -> go.complete(System.nanoTime()));
    } finally {
      Runtime.getRuntime().halt(0);
    }
  }
}
