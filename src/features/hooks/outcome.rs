//! What a hook's exit code and output mean, and what several hooks decide together.

use std::sync::LazyLock;

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value};

use super::event::Event;
use crate::base::shortened;

/// How much of one reason or context the model reads.
const MAX_TEXT_CHARS: usize = 20_000;

/// Ordered so that the strictest is the greatest.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "lowercase")]
pub(super) enum Decision {
    #[default]
    #[serde(skip_deserializing)]
    Pass,
    #[serde(alias = "approve")]
    Allow,
    Ask,
    #[serde(alias = "deny")]
    Block,
}

#[derive(Debug, Default)]
pub(super) struct Outcome {
    pub decision: Decision,
    /// Those given for `decision`.
    pub reasons: Vec<String>,
    /// Why the turn must end.
    pub halt: Option<String>,
    /// For the model.
    pub contexts: Vec<String>,
    /// For the user.
    pub messages: Vec<String>,
    /// What the model reads in place of a tool's result.
    pub tool_output: Option<String>,
    /// The keys of the answer that had no effect.
    pub unused: Vec<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Answer {
    #[serde(rename = "continue")]
    goes_on: Option<bool>,
    stop_reason: Option<String>,
    system_message: Option<String>,
    decision: Option<Decision>,
    reason: Option<String>,
    hook_specific_output: Option<Specific>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Specific {
    hook_event_name: Option<String>,
    permission_decision: Option<Decision>,
    permission_decision_reason: Option<String>,
    additional_context: Option<String>,
    updated_input: Option<Value>,
    #[serde(alias = "updatedMCPToolOutput")]
    updated_tool_output: Option<Value>,
    #[serde(flatten)]
    other: Map<String, Value>,
}

impl Outcome {
    pub(super) fn block(reason: &str) -> Self {
        Self { decision: Decision::Block, reasons: texts([reason.to_owned()]), ..Self::default() }
    }

    /// Reads what a hook printed before it exited with 0. The error says why that is no answer.
    pub(super) fn read(event: Event, stdout: &str, tool_input: &Value) -> Result<Self, String> {
        let stdout = stdout.trim_start_matches('\u{feff}').trim();
        if !stdout.starts_with('{') {
            if has_refusal(stdout) {
                return Err("printed other text before its JSON; send that text to stderr".to_owned());
            }
            let context = event.takes_plain_text().then(|| stdout.to_owned());
            return Ok(Self { contexts: texts(context), ..Self::default() });
        }
        let answer: Answer = serde_json::from_str(stdout)
            .map_err(|error| format!("printed JSON that is no answer: {error}"))?;
        let specific = answer.hook_specific_output.unwrap_or_default();
        if let Some(named) = specific.hook_event_name.filter(|named| named != event.name()) {
            return Err(format!("answered for the event `{named}`"));
        }
        // The call would run with the very input that the hook meant to replace.
        if specific.updated_input.is_some_and(|input| input != *tool_input) {
            return Err("gave `updatedInput`, and qdsh cannot change a call's input".to_owned());
        }
        let mut other: Map<String, Value> = answer.other.into_iter().chain(specific.other).collect();
        // What a hook prints is never shown, so `suppressOutput` always holds.
        other.retain(|key, value| key != "suppressOutput" && !value.is_null());
        let mut unused: Vec<String> = other.keys().cloned().collect();
        if has_refusal(&Value::Object(other).to_string()) {
            return Err(
                "gave its decision in the wrong place; use `decision`, or `permissionDecision` inside \
                        `hookSpecificOutput`"
                    .to_owned(),
            );
        }
        let mut tool_output = specific.updated_tool_output.map(|output| match output {
            Value::String(text) => text,
            other => other.to_string(),
        });
        if event != Event::PostToolUse && tool_output.take().is_some() {
            unused.push("updatedToolOutput".to_owned());
        }
        let halt = (answer.goes_on == Some(false)).then(|| answer.stop_reason.unwrap_or_default());
        Ok(Self {
            decision: answer.decision.max(specific.permission_decision).unwrap_or_default(),
            reasons: texts(specific.permission_decision_reason.or(answer.reason)),
            halt: halt.map(|reason| shortened(reason.trim(), MAX_TEXT_CHARS)),
            contexts: texts(specific.additional_context),
            messages: texts(answer.system_message),
            tool_output,
            unused,
        })
    }

    /// Adds what a later hook said. The strictest decision wins.
    pub(super) fn merge(&mut self, later: Self) {
        if later.decision > self.decision {
            (self.decision, self.reasons) = (later.decision, later.reasons);
        } else if later.decision == self.decision {
            self.reasons.extend(later.reasons);
        }
        self.halt = self.halt.take().or(later.halt);
        self.contexts.extend(later.contexts);
        self.tool_output = later.tool_output.or(self.tool_output.take());
    }

    /// Whether it blocks, where there is no call to ask the user about.
    pub(super) fn objects(&self) -> bool {
        self.decision >= Decision::Ask
    }

    /// `what` happened, with the reasons if there are any.
    pub(super) fn explain(&self, what: &str) -> String {
        if self.reasons.is_empty() {
            what.to_owned()
        } else {
            format!("{what}: {}", self.reasons.join("\n\n"))
        }
    }

    /// The decision as the session log names it.
    pub(super) fn label(&self) -> &'static str {
        match self.decision {
            Decision::Pass if self.halt.is_some() => "stop",
            Decision::Pass => "pass",
            Decision::Allow => "allow",
            Decision::Ask => "ask",
            Decision::Block => "block",
        }
    }
}

/// Whether `text` holds a refusal in JSON, which must not pass for consent wherever it stands.
fn has_refusal(text: &str) -> bool {
    static REFUSAL: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(
            r#"(?i-u)"(\w*decision|permission|behavior)"\s*:\s*"(deny|block|ask)"|"continue"\s*:\s*false"#,
        )
        .expect("the pattern is valid")
    });
    text.contains('"') && REFUSAL.is_match(text)
}

fn texts(given: impl IntoIterator<Item = String>) -> Vec<String> {
    given
        .into_iter()
        .map(|text| shortened(text.trim(), MAX_TEXT_CHARS))
        .filter(|text| !text.is_empty())
        .collect()
}
