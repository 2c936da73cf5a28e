//! A tool call in a few words, the same in every front end.

use serde::Serialize;
use serde_json::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Kind {
    Read,
    Edit,
    Search,
    Execute,
    Fetch,
    Other,
}

impl Kind {
    /// From the `kind` of a plugin's card.
    pub(super) fn named(name: &str) -> Self {
        match name {
            "read" => Self::Read,
            "edit" | "delete" | "move" => Self::Edit,
            "search" => Self::Search,
            "execute" => Self::Execute,
            "fetch" => Self::Fetch,
            _ => Self::Other,
        }
    }
}

#[derive(Debug, Serialize)]
pub(crate) struct CallSummary {
    pub kind: Kind,
    /// What the call is about: a path, a command, a pattern. It is the model's text, of any length.
    pub subject: String,
    /// The file that it reads or changes.
    pub path: Option<String>,
}

/// JSON pointers to the arguments that can serve as the subject, in order of preference.
const SUBJECTS: [&str; 17] = [
    "/file_path",
    "/pattern",
    "/path",
    "/command",
    "/url",
    "/queries/0",
    "/meta/name",
    "/description",
    "/name",
    "/objective",
    "/job_id",
    "/query",
    "/session_id",
    "/pluginId",
    "/title",
    "/prompt",
    "/id",
];

const TERMINAL_SUBJECTS: [&str; 5] = ["/text", "/signal", "/sessionId", "/name", "/type"];

impl CallSummary {
    pub(crate) fn of(tool: &str, arguments: &Value) -> Self {
        let kind = match tool {
            "read" | "read_image" => Kind::Read,
            "str_replace_editor" if arguments["command"] == "view" => Kind::Read,
            "write" | "edit" | "str_replace_editor" => Kind::Edit,
            "glob" | "grep" | "lsp" | "web_search" | "session_search" | "session_event_search" => {
                Kind::Search
            }
            "bash" | "pwsh" | "run_code" => Kind::Execute,
            "terminal_open" | "terminal_send" | "terminal_signal" | "terminal_close" => Kind::Execute,
            "web_fetch" => Kind::Fetch,
            _ => Kind::Other,
        };
        let subjects = if tool.starts_with("terminal_") { &TERMINAL_SUBJECTS[..] } else { &SUBJECTS[..] };
        let subject =
            subjects.iter().find_map(|pointer| arguments.pointer(pointer)?.as_str()).unwrap_or_default();
        let path = matches!(kind, Kind::Read | Kind::Edit).then(|| subject.to_owned());
        Self { kind, subject: subject.to_owned(), path }
    }
}
