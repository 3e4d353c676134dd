//! A tokio-postgres manager for bagpool, with session reset and a statement cache.
