//! HikariCP makes its proxies by static calls rather than virtual ones. In Rust the choice is
//! between a generic and a trait object.

use std::hint::black_box;

use criterion::Criterion;

trait Connection {
    fn execute(&mut self, parameter: u64);
}

struct Driver(u64);

impl Connection for Driver {
    fn execute(&mut self, parameter: u64) {
        self.0 ^= parameter;
    }
}

fn call(connection: &mut (impl Connection + ?Sized)) {
    black_box(connection).execute(1);
}

pub fn bench(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("dispatch");
    let mut driver = Driver(0);
    group.bench_function("static", |b| b.iter(|| call(&mut driver)));
    group.bench_function("dynamic", |b| b.iter(|| call(&mut driver as &mut dyn Connection)));
    group.finish();
}
