//! The providers' own Python packages check what qdsh sends and what the fake model answers. `.ci/run` installs them.

mod bedrock;
mod requests;
mod streams;

use std::io::{Seek, Write};
use std::process::Command;

use serde_json::Value;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

/// Runs a script of `tests/fixtures/makers` with `input` on its stdin, and returns the JSON that it prints.
#[track_caller]
fn python(script: &str, input: &Value) -> Value {
    let mut stdin = tempfile::tempfile().unwrap();
    stdin.write_all(input.to_string().as_bytes()).and_then(|()| stdin.rewind()).unwrap();
    // With the caller's variables, the packages would pick up real keys and proxies.
    let output = Command::new("python3")
        .arg(format!("{ROOT}/tests/fixtures/makers/{script}"))
        .env_clear()
        .env("PATH", std::env::var_os("PATH").unwrap())
        .env("PYTHONPATH", format!("{ROOT}/target/python"))
        .stdin(stdin)
        .output()
        .unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    serde_json::from_slice(&output.stdout).unwrap()
}
