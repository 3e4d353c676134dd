//! The page in real Chromium, which measures every label.

use std::fs;
use std::os::unix::fs::MetadataExt;
use std::process::Command;

use serde_json::{Value, json};
use tempfile::TempDir;

use crate::showcase::{self, FEW_POOLS, MANY_POOLS, OUTAGE, SCALING, files};

const DESKTOP: u32 = 1280;
const PHONE: u32 = 360;

/// What `inspect.js` finds in `page`, in a frame of each width.
fn inspect(page: &str, is_dark: bool) -> Vec<Value> {
    let dir = TempDir::new().unwrap();
    let (input, script) =
        (json!({ "page": page, "widths": [DESKTOP, PHONE] }), include_str!("inspect.js"));
    let input = input.to_string().replace('<', "\\u003c");
    let probe = dir.path().join("probe.html");
    let html = format!(
        "<!doctype html><meta charset=utf-8><body><script>const input = {input};\n{script}</script>"
    );
    fs::write(&probe, html).unwrap();

    let mut chromium =
        Command::new(std::env::var("POOLBENCH_TEST_CHROMIUM").unwrap_or("chromium".into()));
    chromium.args(["--headless", "--disable-gpu", "--disable-quic", "--no-first-run"]);
    chromium.args([
        "--disable-background-networking",
        "--disable-component-update",
        "--disable-sync",
    ]);
    chromium.arg(format!("--user-data-dir={}", dir.path().join("profile").display()));
    chromium.arg(format!("--blink-settings=preferredColorScheme={}", u8::from(!is_dark)));
    if fs::metadata(&probe).unwrap().uid() == 0 {
        chromium.arg("--no-sandbox");
    }
    let output = chromium.arg("--dump-dom").arg(&probe).output().expect("Chromium starts");
    let dom = String::from_utf8(output.stdout).unwrap();
    let found = dom.split_once("<output>").and_then(|(_, rest)| rest.split_once("</output>"));
    let (found, _) = found.unwrap_or_else(|| panic!("{}", String::from_utf8_lossy(&output.stderr)));
    serde_json::from_str(found).unwrap()
}

#[test]
#[ignore = "needs Chromium"]
fn no_label_is_clipped_overlapped_or_unreadable() {
    for (pools, scenario, is_dark) in [
        (MANY_POOLS, OUTAGE, false),
        (MANY_POOLS, SCALING, true),
        (FEW_POOLS, OUTAGE, true),
        (FEW_POOLS, SCALING, false),
    ] {
        let page =
            &files(&showcase::run("a-scenario-with-a-long-name", pools, scenario))["report.html"];
        for found in inspect(page, is_dark) {
            assert_eq!(found["problems"], json!([]), "at {} pixels", found["width"]);
            assert_eq!(found["isDark"], is_dark);
            assert!(found["charts"].as_u64().unwrap() >= 8, "{found}");
        }
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_inspection_finds_a_bad_page() {
    let page = "<p style='width: 2000px'>Too wide</p><img src='other.png'>
        <svg width='99' height='99'>
            <rect width='99' height='99' fill='white'/>
            <text x='0' y='20'>one</text><text x='5' y='22'>two</text>
            <text x='90' y='50'>cut off</text>
            <text x='0' y='70' font-size='6'>tiny</text><text x='0' y='90' fill='#eee'>pale</text>
        </svg>";
    let found = inspect(page, false)[0]["problems"].to_string();
    for problem in [
        "sideways",
        "another file",
        "one overlaps two",
        "cut off is clipped",
        "tiny is too small",
        "pale is too faint",
    ] {
        assert!(found.contains(problem), "no `{problem}` in {found}");
    }
}
