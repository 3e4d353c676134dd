//! The command line with pools that are broken on purpose. The tests run it, to see that the
//! harness notices.

mod fatal;
mod flawed;

fn main() -> std::process::ExitCode {
    let mut pools = fatal::contestants();
    pools.push(flawed::contestant());
    poolbench::main(pools)
}
