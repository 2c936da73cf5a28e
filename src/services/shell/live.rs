//! The last lines of a command's output, while it runs and afterwards.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::agent::{Agent, Registration};

const LINES: usize = 5;
/// For each of two streams.
const SHARED_LINES: usize = 3;
const LINE_BYTES: usize = 400;

type Read = Arc<dyn Fn() -> [String; 2] + Send + Sync>;

#[derive(Clone)]
struct LiveOutput {
    call_id: String,
    read: Read,
}

/// Lets front ends see a call's output until the guard is dropped. `read` gives the [recent](super::Capture::recent) part
/// of its stdout and stderr.
pub(crate) fn show_live<F: Fn() -> [String; 2] + Send + Sync + 'static>(
    agent: &Agent,
    call_id: &str,
    read: F,
) -> impl Send + use<F> {
    let registration = agent.scope.add(LiveOutput { call_id: call_id.to_owned(), read: Arc::new(read) });
    scopeguard::guard(registration, Registration::undo)
}

/// By the id of the call. A command that has printed nothing is left out.
pub(crate) fn live_output(agent: &Agent) -> BTreeMap<String, String> {
    let shown = agent.scope.own().into_iter().map(|LiveOutput { call_id, read }| {
        let [stdout, stderr] = read();
        (call_id, last_lines(&stdout, &stderr))
    });
    shown.filter(|(_, lines)| !lines.is_empty()).collect()
}

/// The end of both streams, since a test runner's verdict and its compiler's messages go to different ones.
pub(crate) fn last_lines(stdout: &str, stderr: &str) -> String {
    let count = if stdout.trim().is_empty() || stderr.trim().is_empty() { LINES } else { SHARED_LINES };
    [stdout, stderr].into_iter().flat_map(|stream| tail(stream, count)).collect::<Vec<_>>().join("\n")
}

fn tail(stream: &str, count: usize) -> Vec<String> {
    let shown = |line: &str| {
        let line = console::strip_ansi_codes(line);
        // A progress bar redraws its line after each carriage return.
        let line = line.trim_end().rsplit('\r').next().unwrap_or_default();
        line[..line.floor_char_boundary(LINE_BYTES)].to_owned()
    };
    let mut lines: Vec<_> =
        stream.lines().rev().map(shown).filter(|line| !line.is_empty()).take(count).collect();
    lines.reverse();
    lines
}
