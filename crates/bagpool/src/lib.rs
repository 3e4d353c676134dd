//! A fast, fair connection pool for tasks and threads.
