//! A call, whether the model, one of its programs or the user made it.

use serde::Serialize;
use serde_json::{Value, json};

use super::{CallSummary, Data, Kind, field};
use crate::services::shell::Dialect;
use crate::session::{ToolCallEvent, ToolView};

#[derive(Clone, Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct CallCard {
    pub id: String,
    /// The call whose program made this one.
    pub parent: Option<String>,
    /// The user typed it, after a `!`.
    pub by_user: bool,
    pub tool: String,
    pub category: Kind,
    pub subject: String,
    pub path: Option<String>,
    pub arguments: Value,
    /// Longer text to show with it, such as a script.
    pub detail: Option<String>,
    /// The change that a plugin's tool says it will make.
    pub diff: Option<String>,
}

impl CallCard {
    pub(super) fn of_model(ToolCallEvent { call_id, name, arguments, view, .. }: &ToolCallEvent) -> Self {
        let arguments = serde_json::from_str(arguments).unwrap_or_else(|_| json!(arguments));
        Self::new(call_id.clone(), name.clone(), arguments, view.as_deref().cloned())
    }

    pub(super) fn of_program(data: &Data) -> Option<Self> {
        let arguments = field(data, "arguments").unwrap_or_default();
        let card = Self::new(field(data, "subCallId")?, field(data, "name")?, arguments, field(data, "view"));
        Some(Self { parent: field(data, "parentCallId"), ..card })
    }

    pub(super) fn of_user(data: &Data) -> Option<Self> {
        let arguments = json!({ "command": data.get("command")? });
        Some(Self {
            by_user: true,
            ..Self::new(field(data, "callId")?, Dialect::PLATFORM.tool().to_owned(), arguments, None)
        })
    }

    fn new(id: String, tool: String, arguments: Value, view: Option<ToolView>) -> Self {
        let (summary, view) = (CallSummary::of(&tool, &arguments), view.unwrap_or_default());
        let source = match tool.as_str() {
            "run_code" => arguments["code"].as_str(),
            _ if arguments["meta"].is_object() => arguments["script"].as_str(),
            _ => None,
        };
        Self {
            id,
            parent: None,
            by_user: false,
            category: view.kind.as_deref().map_or(summary.kind, Kind::named),
            subject: view.title.unwrap_or(summary.subject),
            path: view.path.or(summary.path),
            detail: view.text.or(source.map(str::to_owned)),
            diff: view.diff,
            tool,
            arguments,
        }
    }
}
