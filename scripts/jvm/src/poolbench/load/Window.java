package poolbench.load;

/** The part of a trial in which requests are timed, by {@link System#nanoTime}. */
record Window(long opens, long closes) {
  boolean contains(long time) {
    return time >= opens && time < closes;
  }

  /**
   * Whether a wait belongs in the histograms. Those that start in the window are an unbiased
   * sample. Those from the warm-up join them if they fail in the window or outlast it.
   */
  boolean samples(long started, long ended, boolean failed) {
    return started < closes && (started >= opens || ended >= (failed ? opens : closes));
  }
}
