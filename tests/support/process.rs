//! A running qdsh, its exit status and output, and waiting for a condition instead of sleeping.

use std::io::{Read, Seek};
use std::process::{Child, Command, ExitStatus, Stdio};
use std::time::{Duration, Instant};
use std::{fs, thread};

use serde_json::Value;

use super::{Signal, Text, send};

/// How long a test waits before it counts as hung.
pub(super) const HANG_TIMEOUT: Duration = Duration::from_secs(90);

/// Under Wine each look is a call to its server, which the programs under test need too.
const POLL_INTERVAL: Duration = Duration::from_millis(if cfg!(windows) { 25 } else { 3 });

#[track_caller]
pub fn wait_until(what: &str, condition: impl FnMut() -> bool) {
    wait_within(HANG_TIMEOUT, what, condition);
}

#[track_caller]
fn wait_within(limit: Duration, what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + limit;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        thread::sleep(POLL_INTERVAL);
    }
}

/// Killed when dropped. Output goes to files, so that a full pipe cannot stall it.
pub struct Running {
    child: Child,
    output: [fs::File; 2],
}

impl Running {
    pub(super) fn start(command: &mut Command, stdin: Stdio) -> Self {
        let output = [(); 2].map(|()| tempfile::tempfile().unwrap());
        let [stdout, stderr] = output.each_ref().map(|file| file.try_clone().unwrap());
        Self { child: command.stdin(stdin).stdout(stdout).stderr(stderr).spawn().unwrap(), output }
    }

    pub fn has_exited(&mut self) -> bool {
        self.child.try_wait().unwrap().is_some()
    }

    pub fn signal(&self, signal: Signal) {
        send(&self.child, signal);
    }

    #[track_caller]
    pub fn wait(self) -> Run {
        self.wait_at_most(HANG_TIMEOUT)
    }

    #[track_caller]
    pub fn wait_at_most(mut self, limit: Duration) -> Run {
        wait_within(limit, "qdsh exits", || self.child.try_wait().unwrap().is_some());
        let [stdout, stderr] = self.output.each_mut().map(|file| {
            let mut text = String::new();
            file.rewind().and_then(|()| file.read_to_string(&mut text)).unwrap();
            text
        });
        stderr.lacks("panicked at");
        Run { status: self.child.wait().unwrap(), stdout, stderr }
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[must_use = "check the exit status with `ok` or `exits`"]
pub struct Run {
    status: ExitStatus,
    pub stdout: String,
    pub stderr: String,
}

impl Run {
    #[track_caller]
    pub fn exits(&self, code: i32) -> &Self {
        let Self { status, stdout, stderr } = self;
        assert_eq!(status.code(), Some(code), "{status}\nstdout: {stdout:.2000}\nstderr: {stderr:.4000}");
        self
    }

    #[track_caller]
    pub fn ok(&self) -> &Self {
        self.exits(0)
    }

    /// Any exit status but success; death by a signal does not count.
    #[track_caller]
    pub fn fails(&self) -> &Self {
        assert!(self.status.code().is_some_and(|code| code != 0), "{}\n{}", self.status, self.stdout);
        self
    }

    #[track_caller]
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout).unwrap_or_else(|error| panic!("{error} in:\n{}", self.stdout))
    }
}
