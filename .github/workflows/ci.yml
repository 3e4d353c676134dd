name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  # The rust-version of Cargo.toml.
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: actions/setup-java@v4
        with:
          distribution: temurin
          java-version: 17
      - uses: Swatinem/rust-cache@v2
      - run: cargo fmt --check
      - run: cargo clippy --locked --workspace --all-targets -- -D warnings
      - run: scripts/loom
      - run: scripts/test
        env:
          # Ubuntu's Chromium is a snap, which cannot read the tests' temporary files.
          POOLBENCH_TEST_CHROMIUM: google-chrome

  charts:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
      - name: Measure
        run: cargo run --locked --release -- run quickstart cycle outage --quick --out results/ci
      - name: Write the job summary
        # A summary cannot show images from the job, so the charts are in the artifact.
        run: grep -v '^!\[' results/ci/REPORT.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        with:
          name: charts
          path: results/ci
      - name: Check that REPORT.md says what the reference results say
        run: scripts/report --render && git diff --exit-code REPORT.md

  gate:
    if: github.event_name == 'pull_request'
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          path: new
      - uses: actions/checkout@v5
        with:
          ref: ${{ github.event.pull_request.base.sha }}
          path: old
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - uses: Swatinem/rust-cache@v2
        with:
          workspaces: |
            new
            old
      - name: Compare bagpool with the base branch's
        run: new/scripts/gate --crate bagpool --old old --new new --threshold 10% --out gate
      - name: Write the job summary
        if: ${{ !cancelled() && hashFiles('gate/COMPARISON.md') != '' }}
        run: cat gate/COMPARISON.md >>"$GITHUB_STEP_SUMMARY"
      - uses: actions/upload-artifact@v4
        if: ${{ !cancelled() }}
        with:
          name: gate
          path: gate
