package poolbench;

/** The request asks for something that this runner does not do. */
public final class Unsupported extends RuntimeException {
  private static final long serialVersionUID = 1;

  public Unsupported(String what) {
    super("the Java runner does not support " + what);
  }

  public static void unless(boolean supported, String what) {
    if (!supported) {
      throw new Unsupported(what);
    }
  }
}
