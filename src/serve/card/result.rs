//! How a call ended.

use serde::Serialize;
use serde_json::{Value, json};

use super::{Data, field};
use crate::llm::{Block, text_of};
use crate::services::shell::last_lines;
use crate::session::{ToolResultEvent, ToolView};

/// How the shell tools tell the model that a command did not succeed.
const FAILURE_MARKERS: [&str; 5] =
    ["[exit code", "[timed out", "[killed by", "[shell killed", "[shell exited"];
/// What else they, and `terminal_send`, add after the output and the user need not see.
const OTHER_MARKERS: [&str; 5] =
    ["[sandbox: escalation", "[shell reset", "(no output)", "[wait: ", "[session: running]"];

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ResultCard {
    pub id: String,
    /// Also true of a command that ran and did not succeed, which is no error of its tool.
    pub failed: bool,
    /// Why, in one line.
    pub failure: Option<String>,
    /// Takes the place of the call's subject.
    pub title: Option<String>,
    pub text: String,
    /// The last lines of `text`, without what `failure` says.
    pub tail: String,
    /// A plugin wrote `text` for the user.
    pub is_presented: bool,
    pub path: Option<String>,
    pub diff: Option<String>,
}

impl ResultCard {
    pub(super) fn of_model(ToolResultEvent { message, meta, view, .. }: &ToolResultEvent) -> Self {
        let (id, meta) =
            (message.tool_call_id.clone().unwrap_or_default(), meta.as_ref().unwrap_or(&Value::Null));
        Self::new(id, &message.text(), message.is_error, meta, view.as_deref().cloned())
    }

    pub(super) fn of_program(data: &Data) -> Option<Self> {
        let (text, meta) =
            (text_of(&field::<Vec<Block>>(data, "content")?), data.get("meta").unwrap_or(&Value::Null));
        Some(Self::new(field(data, "subCallId")?, &text, field(data, "isError")?, meta, field(data, "view")))
    }

    pub(super) fn of_user(data: &Data) -> Option<Self> {
        let meta = json!({ "commandFailure": data.get("failure") });
        Some(Self::new(field(data, "callId")?, field(data, "output")?, false, &meta, None))
    }

    fn new(id: String, text: &str, is_error: bool, meta: &Value, view: Option<ToolView>) -> Self {
        let (text, view) = (console::strip_ansi_codes(text), view.unwrap_or_default());
        let (output, marked) = split_markers(&text);
        let (failure, output) = match meta.get("commandFailure") {
            _ if is_error => {
                let (first, rest) = text.split_once('\n').unwrap_or((&text, ""));
                (Some(first), rest)
            }
            Some(failure) => (failure.as_str(), output),
            // An older log or a plugin's shell has only the markers, which a command could also have printed.
            None => (marked, output),
        };
        let failure = view.failure.or(failure.map(str::to_owned));
        let presented = view.text.map(|text| console::strip_ansi_codes(&text).into_owned());
        let (stdout, stderr) = split_streams(presented.as_deref().unwrap_or(output));
        let own = |name: &str| meta[name].as_str().map(str::to_owned);
        let (path, diff) =
            if view.diff.is_some() { (view.path, view.diff) } else { (own("path"), own("diff")) };
        Self {
            id,
            failed: failure.is_some(),
            failure,
            title: view.title,
            tail: last_lines(stdout, stderr),
            is_presented: presented.is_some(),
            text: presented.unwrap_or_else(|| text.to_string()),
            path,
            diff,
        }
    }
}

/// The text before the markers at its end, and the first of them that tells of a failure.
fn split_markers(mut text: &str) -> (&str, Option<&str>) {
    let mut failure = None;
    loop {
        let (before, last) = text.rsplit_once('\n').unwrap_or(("", text));
        if FAILURE_MARKERS.iter().any(|marker| last.starts_with(marker)) {
            failure = Some(last.trim_matches(['[', ']']));
        } else if !OTHER_MARKERS.iter().any(|marker| last.starts_with(marker)) {
            return (text, failure);
        }
        text = before;
    }
}

fn split_streams(output: &str) -> (&str, &str) {
    match output.strip_prefix("[stderr]\n") {
        Some(stderr) => ("", stderr),
        None => output.split_once("\n[stderr]\n").unwrap_or((output, "")),
    }
}
