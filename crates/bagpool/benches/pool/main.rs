//! Single-threaded costs beside other pools, and HikariCP's micro-optimisations tried in Rust.

mod cycle;
mod dispatch;
mod null;
mod padding;
mod statements;

criterion::criterion_group!(
    benches,
    cycle::bench,
    statements::bench,
    dispatch::bench,
    padding::bench
);
criterion::criterion_main!(benches);
