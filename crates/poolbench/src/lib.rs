//! A benchmark and load-testing harness for connection pools.
