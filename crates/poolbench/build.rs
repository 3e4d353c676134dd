//! Records how the binary was built, which results must state.

use std::env;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let rustc = Command::new(env::var("RUSTC")?).arg("--version").output()?;
    println!("cargo::rustc-env=POOLBENCH_RUSTC={}", String::from_utf8(rustc.stdout)?.trim());
    println!("cargo::rustc-env=POOLBENCH_OPT_LEVEL={}", env::var("OPT_LEVEL")?);
    println!("cargo::rerun-if-changed=scenarios");
    Ok(())
}
