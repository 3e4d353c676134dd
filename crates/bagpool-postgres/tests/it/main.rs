//! bagpool-postgres against a real server, whose URL is in `POOLBENCH_TEST_POSTGRES`.

mod cache;
mod connecting;
mod inheritance;
mod support;
mod transactions;
