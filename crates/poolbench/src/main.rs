fn main() -> std::process::ExitCode {
    poolbench::main(Vec::new())
}
