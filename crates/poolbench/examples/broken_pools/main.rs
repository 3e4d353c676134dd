//! The command line with pools that are broken on purpose. The tests run it, to see that the
//! harness notices.

mod fatal;

fn main() -> std::process::ExitCode {
    poolbench::main(fatal::contestants())
}
