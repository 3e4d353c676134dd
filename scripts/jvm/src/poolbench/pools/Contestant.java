package poolbench.pools;

import java.sql.SQLException;
import java.util.List;
import java.util.Map;
import java.util.OptionalInt;

/** One pool library. */
public interface Contestant {
  List<Contestant> ALL =
      List.of(
          new Hikari(),
          new Druid(),
          new Tomcat(),
          new Dbcp2(),
          new C3p0(),
          new Vibur(),
          new Bone());

  String name();

  String description();

  /** The name of its jar, up to the version. */
  String artifact();

  /** Its own settings, each with its type as the protocol spells it. */
  Map<String, Object> nativeSettings();

  /**
   * The settings that may go unapplied although the pool has them: "value" if it takes only some
   * values, and "adapter" if this class does not set it.
   */
  Map<String, String> settingGaps();

  /** Its size when none is given, if that is above the 15 that poolbench allows for. */
  default OptionalInt shippedMaxSize() {
    return OptionalInt.empty();
  }

  /** Builds a pool of connections to {@code url}, and takes each setting that it applies. */
  Pool build(String url, Settings settings) throws SQLException;

  /** Whether a failed acquire means that the pool's timeout ran out. */
  boolean isTimeout(SQLException failure);
}
