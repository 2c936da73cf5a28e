//! The event in a child's log that says how it was started, in dsh's format. Plugins find their children by it.

use serde_json::{Value, json};

use super::ChildConfig;
use crate::llm::Route;
use crate::session::Body;

pub(super) const DESCRIPTOR: &str = "subagent/descriptor";
const VERSION: u32 = 2;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lifetime {
    OneShot,
    Continuable,
}

pub(super) fn event(child: &ChildConfig, lifetime: Lifetime, route: &Route) -> Body {
    let mut data = one_shot_descriptor(child);
    if lifetime == Lifetime::Continuable {
        data["mode"] = json!("continuable");
        data["agentProvider"] = json!(route.provider);
        data["agentModel"] = json!(route.model);
        if let Some(persona) = &child.persona {
            data["persona"] = json!(persona);
        }
        if let Some(filter) = &child.tool_filter {
            data["toolFilter"] = match &filter.allow {
                Some(_) => json!(filter),
                None => json!({ "deny": filter.deny }),
            };
        }
    }
    Body::other(DESCRIPTOR, data)
}

pub(crate) fn one_shot_descriptor(child: &ChildConfig) -> Value {
    json!({ "version": VERSION, "mode": "one-shot", "provider": child.provider, "label": child.label })
}
