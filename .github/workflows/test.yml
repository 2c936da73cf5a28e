# Runs the tests on the three systems. .ci/run has the checks that need more than Rust.
name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: test-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  test:
    strategy:
      fail-fast: false
      matrix:
        runner: [ubuntu-24.04, windows-2025, macos-15]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 60
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - run: rustup toolchain install ${{ env.RUSTUP_TOOLCHAIN }} --profile minimal --component clippy --component rustfmt --no-self-update
      - run: cargo test --locked --no-fail-fast
      # All three runners have PowerShell 7.
      - run: "cargo test --locked --test qdsh systems::pwsh:: -- --ignored"
        if: ${{ !cancelled() }}
      # Each system compiles code that the others do not.
      - run: cargo clippy --locked --all-targets -- -D warnings
        if: ${{ !cancelled() }}
      - run: cargo fmt --check
        if: ${{ !cancelled() && runner.os == 'Linux' }}
      - run: python3 .github/release/test_archive.py
        if: ${{ !cancelled() && runner.os == 'Linux' }}
