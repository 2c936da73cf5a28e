//! A command that a workflow runs, whose result is read by code and not by a model.

use std::collections::BTreeMap;
use std::sync::{Arc, LazyLock};
use std::time::Duration;

use regex::Regex;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{Capture, Command, Dialect, Ended, Form, Shell, Streams};
use crate::agent::{Agent, Output, ToolError};

/// How much of each stream is kept.
const MAX_OUTPUT_BYTES: usize = 16 << 20;
const HEAD_BYTES: usize = 1500;
const ERROR_BYTES: usize = 2500;
const TAIL_BYTES: usize = 4000;

/// A shell tool that finds this in the scope of its call runs it in place of the call's `command`. Guards read
/// `command`, which says the same without `exec`.
#[derive(Clone)]
pub(crate) struct ScriptedCommand {
    pub script: String,
    pub dialect: Dialect,
    pub form: Form,
    pub timeout: Duration,
}

/// The value of a call of `bash` or `pwsh`.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CommandValue {
    #[serde(deserialize_with = "Option::deserialize")]
    pub exit_code: Option<i32>,
    #[serde(default)]
    pub signal: serde_json::Value,
    #[serde(default)]
    pub timed_out: bool,
    pub stdout: StreamText,
    pub stderr: StreamText,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct StreamText {
    pub text: String,
    #[serde(default)]
    pub truncated: bool,
}

impl ScriptedCommand {
    /// The value has the whole output, and the text an excerpt.
    pub(crate) async fn run(
        self,
        shell: &dyn Shell,
        agent: &Arc<Agent>,
        env: BTreeMap<String, String>,
    ) -> Result<Output, ToolError> {
        let command = Command {
            agent: Arc::downgrade(agent),
            script: self.script,
            dialect: self.dialect,
            form: self.form,
            cwd: agent.directory(),
            env,
            timeout: Some(self.timeout),
            policy: agent.policy(agent.command_mode()),
        };
        let streams =
            Streams { stdout: Capture::new(MAX_OUTPUT_BYTES), stderr: Capture::new(MAX_OUTPUT_BYTES) };
        let Ended { exit, timed_out } = shell.run(command, &streams).await?;
        let [stdout, stderr] = [streams.stdout, streams.stderr]
            .map(|stream| StreamText { truncated: stream.is_truncated(), text: stream.take() });
        let text = [&stdout, &stderr].map(|stream| excerpt(&stream.text)).join("\n");
        let value =
            CommandValue { exit_code: exit.code, signal: exit.signal.into(), timed_out, stdout, stderr };
        Ok(Output { value: Some(json!(value)), ..text.trim().into() })
    }
}

/// The start, the end, and the lines in between that look like errors. Compilers put the cause first, and test
/// runners last.
fn excerpt(output: &str) -> String {
    static ERROR_LINE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(?m-u)^(?u:.)*(?:rror\b|ERROR|FAIL|[Ff]ailed|panicked|not ok|[Aa]ssert)(?u:.)*$")
            .expect("the pattern is valid")
    });
    let output = console::strip_ansi_codes(output.trim_end());
    if output.len() <= HEAD_BYTES + ERROR_BYTES + TAIL_BYTES {
        return output.into_owned();
    }
    let (head, rest) = output.split_at(output.floor_char_boundary(HEAD_BYTES));
    let (middle, tail) = rest.split_at(rest.ceil_char_boundary(rest.len() - TAIL_BYTES));
    let mut errors = String::new();
    for line in ERROR_LINE.find_iter(middle).map(|found| found.as_str()) {
        errors.extend([&line[..line.floor_char_boundary(300)], "\n"]);
        if errors.len() > ERROR_BYTES {
            break;
        }
    }
    let left_out = middle.len().saturating_sub(errors.len());
    format!(
        "{head}\n[... {left_out} bytes left out, except lines that look like errors ...]\n{errors}[...]\n{tail}"
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_excerpt_keeps_both_ends_and_an_error_in_the_middle() {
        let noise = "test é ... ok\n".repeat(5000);
        let shown = excerpt(&format!("first\n{noise}\x1b[31merror\x1b[0m: no such name\n{noise}last\n"));
        assert!(shown.starts_with("first\n") && shown.ends_with("\nlast") && shown.len() < 9000);
        assert!(shown.contains("\nerror: no such name\n"));
    }
}
