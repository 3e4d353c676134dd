package poolbench.pools;

import javax.sql.DataSource;

/** A running pool, and the way to shut it down. */
public record Pool(DataSource source, AutoCloseable shutdown) {}
