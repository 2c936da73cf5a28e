//! Which later requests an approval also answers.

use std::fmt;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::words;
use crate::agent::{Approve, Call};
use crate::sandbox::{self, Mode};
use crate::services::fs::absolute_path;
use crate::services::shell::Dialect;

/// Arguments of a command that change neither what it runs nor where. Its mode is compared as the [`Cause`].
const INCIDENTAL: [&str; 6] =
    ["command", "description", "justification", "run_in_background", "sandbox_permissions", "timeoutMs"];

/// It covers a request that would be offered an equal pattern, so there is no separate matcher that could disagree.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Pattern {
    calls: Calls,
    cause: Cause,
}

/// Why the user was asked. An approval for one cause never answers another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Cause {
    Mode(Mode),
    /// What a plugin gave as its reason.
    Reason(String),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Calls {
    /// Simple shell commands that start with these words. `options` are the other arguments, such as `workdir`.
    Task {
        words: Vec<String>,
        /// Older logs lack it, and mean bash.
        #[serde(default)]
        dialect: Dialect,
        options: Map<String, Value>,
    },
    Command {
        tool: String,
        line: String,
        options: Map<String, Value>,
    },
    /// Changes to the file with this resolved path.
    File(String),
    /// Changes to any file. The mode confines them to the workspace.
    WorkspaceFiles,
    Tool(String),
}

impl Pattern {
    /// The pattern to offer with `request`, if there is one that can be stated and checked.
    pub(crate) fn of(request: &Approve) -> Option<Self> {
        let cause = request.mode.map_or_else(|| Cause::Reason(request.reason.clone()), Cause::Mode);
        Some(Self { calls: Calls::like(&request.call, request.mode)?, cause })
    }
}

impl Calls {
    fn like(call: &Call, mode: Option<Mode>) -> Option<Self> {
        let Call { agent, name, arguments, .. } = call;
        if matches!(name.as_str(), "write" | "edit") {
            if mode == Some(Mode::WorkspaceWrite) {
                return Some(Self::WorkspaceFiles);
            }
            let typed = arguments["file_path"].as_str()?;
            let path = absolute_path(typed, &agent.directory(), &agent.host().env.home).ok()?;
            return Some(Self::File(sandbox::resolve(&path).to_str()?.to_owned()));
        }
        let mut options = arguments.as_object()?.clone();
        let dialect = Dialect::of_tool(name);
        let Some(line) = arguments["command"].as_str() else {
            return (dialect.is_none() && mode.is_none()).then(|| Self::Tool(name.clone()));
        };
        options.retain(|key, _| !INCIDENTAL.contains(&key.as_str()));
        // The same words do something else in another directory.
        let directory = agent.directory();
        if directory != agent.cwd {
            let given = arguments["workdir"].as_str().map(|given| directory.join(given));
            options.insert("workdir".to_owned(), given.unwrap_or(directory).to_str()?.into());
        }
        Some(match dialect.and_then(|dialect| Some((words::task(line, dialect)?, dialect))) {
            Some((words, dialect)) => Self::Task { words, dialect, options },
            None => Self::Command { tool: name.clone(), line: line.to_owned(), options },
        })
    }
}

/// A phrase that fits "Allow … for the rest of this session".
impl fmt::Display for Pattern {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.calls {
            Calls::Task { words, .. } => write!(f, "`{} …`", words.join(" ")),
            Calls::Command { tool, line, .. } if tool == Dialect::PLATFORM.tool() => {
                write!(f, "exactly `{line}`")
            }
            Calls::Command { tool, line, .. } => write!(f, "exactly `{line}` through `{tool}`"),
            Calls::File(path) => write!(f, "changes to {path}"),
            Calls::WorkspaceFiles => write!(f, "changes to files"),
            Calls::Tool(name) => write!(f, "every call of `{name}`"),
        }?;
        if let Calls::Task { options, .. } | Calls::Command { options, .. } = &self.calls {
            options.iter().try_for_each(|(key, value)| write!(f, " with {key} {value}"))?;
        }
        match &self.cause {
            Cause::Mode(mode) => write!(f, " in {mode} mode"),
            Cause::Reason(reason) => write!(f, " when the reason is {reason:?}"),
        }
    }
}
