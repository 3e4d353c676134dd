//! bagpool-postgres against a real server, whose URL is in `POOLBENCH_TEST_POSTGRES`.

mod cache;
mod connecting;
mod failover;
mod inheritance;
mod pooler;
mod porting;
mod setup;
mod support;
mod transactions;
