//! What a session needs in order to go on, gathered from its events: its settings, its input and its subagents.

use std::collections::{HashMap, HashSet};

use serde::Deserialize;
use serde_json::{Value, json};

use super::convert::Converted;
use super::copy::local_id;
use crate::config::current_preset;
use crate::llm::Route;
use crate::sandbox::{ApprovalPolicy, Mode, Permissions};
use crate::session::Body;
use crate::session::listing::{MAX_TITLE_CHARS, on_one_line};

pub(super) struct Choices {
    preset: Option<String>,
    pub permissions: Permissions,
    pub route: Option<Route>,
    pub title: Option<String>,
    /// The messages that no step has taken, by the name of their queue.
    inbox: HashMap<String, Vec<Value>>,
    /// How it was started, if it is a subagent.
    descriptor: Value,
    workflow_children: HashSet<String>,
}

impl Choices {
    pub(super) fn new(preset: Option<String>) -> Self {
        Self {
            preset,
            // A log that does not say what was allowed must not gain anything.
            permissions: Permissions { sandbox: Mode::ReadOnly, approval: ApprovalPolicy::Ask },
            route: None,
            title: None,
            inbox: HashMap::new(),
            descriptor: Value::Null,
            workflow_children: HashSet::new(),
        }
    }

    /// A session without a preset had the rows of the base bundle, which are the preset `standard` here.
    pub(super) fn preset(&self) -> &str {
        current_preset(self.preset.as_deref().unwrap_or("standard"))
    }

    pub(super) fn note(&mut self, kind: &str, data: &Value) {
        let text = |key: &str| data[key].as_str().map(str::to_owned);
        match kind {
            "agent-preset/selected" => self.preset = text("agentPreset").or(self.preset.take()),
            "sandbox/mode" => {
                self.permissions.sandbox = Mode::deserialize(&data["mode"]).unwrap_or(Mode::ReadOnly);
            }
            "approval/policy" => {
                let policy = ApprovalPolicy::deserialize(&data["policy"]);
                self.permissions.approval = policy.unwrap_or(ApprovalPolicy::Ask);
            }
            "model/selection" => self.route = Route::deserialize(data).ok().or(self.route.take()),
            "request/header" => self.route = chosen_route(&data["header"]).or(self.route.take()),
            "assistant/message" if self.route.is_none() => {
                self.route = Route::deserialize(&data["message"]["source"]).ok();
            }
            // The fallback is the start of the first message, which is the title here anyway.
            "session/title" if data["source"]["kind"] != "fallback" => {
                let title = on_one_line(&text("title").unwrap_or_default());
                let title: String = title.chars().take(MAX_TITLE_CHARS).collect();
                self.title = Some(title.trim_end().to_owned()).filter(|title| !title.is_empty());
            }
            "agent/inbox/spliced" => {
                let queue = self.inbox.entry(text("target").unwrap_or_default()).or_default();
                let number = |key: &str| data[key].as_u64().unwrap_or(0) as usize;
                let start = number("start").min(queue.len());
                let end = start.saturating_add(number("removedCount")).min(queue.len());
                queue.splice(start..end, data["inserted"].as_array().into_iter().flatten().cloned());
            }
            "subagent/descriptor" => self.descriptor = data.clone(),
            "tool-workflow/agent-start" => self.workflow_children.extend(text("childId")),
            _ => {}
        }
    }

    /// Forgets what belongs to the session that this one was copied from.
    pub(super) fn end_seed(&mut self) {
        self.inbox.clear();
        self.descriptor = Value::Null;
    }

    /// The event that hands back what the user sent and no step took.
    pub(super) fn pending(&self) -> Option<Body> {
        let waiting =
            ["next-step", "next-turn"].into_iter().filter_map(|queue| self.inbox.get(queue)).flatten();
        let typed = |message: &Value| {
            let blocks = message["content"].as_array().into_iter().flatten();
            let texts: Vec<_> = blocks.filter_map(|block| block["text"].as_str()).collect();
            json!({ "id": message["id"], "text": texts.join("\n") })
        };
        let messages: Vec<_> =
            waiting.filter(|message| message["source"]["kind"] == "user").map(typed).collect();
        (!messages.is_empty()).then(|| Body::other("agent/inbox/pending", json!({ "messages": messages })))
    }
}

/// The route of a request, less the settings that only dsh's adapter chose.
fn chosen_route(header: &Value) -> Option<Route> {
    let (mut route, defaults) = (Route::deserialize(&header["config"]).ok()?, &header["adapterDefaults"]);
    route.max_tokens.take_if(|_| defaults["maxTokens"] == true);
    route.reasoning_effort.take_if(|_| defaults["reasoningEffort"] == true);
    Some(route)
}

/// The event that lets `parent`, whose copy is `parent_id`, send more messages to `child`, if it could in dsh.
pub(super) fn started(parent: &Converted<'_>, child: &Converted<'_>, parent_id: &str) -> Option<Body> {
    let (above, header, descriptor) =
        (&parent.original.header, &child.original.header, &child.choices.descriptor);
    // The first version of the descriptor was written only for children that can be continued.
    let is_continuable = descriptor["mode"] == "continuable" || descriptor["version"] == 1;
    let is_own =
        header.subagent_of() == Some(&above.id) && !parent.choices.workflow_children.contains(&header.id);
    (is_own && is_continuable).then(|| {
        let preset = child.choices.preset.as_deref().map(current_preset);
        let data = json!({
            "id": local_id(&header.id), "parent": parent_id, "isIdle": true,
            "provider": descriptor["provider"], "label": descriptor["label"],
            "persona": descriptor["persona"], "toolFilter": descriptor["toolFilter"],
            "agentPreset": preset.filter(|preset| *preset != parent.choices.preset()),
            "cwd": header.cwd.as_ref().filter(|_| header.cwd != above.cwd),
        });
        Body::other("subagent/started", data)
    })
}
