//! Approvals that last for the rest of a session. Each is for a pattern that the user was shown.

mod pattern;
mod words;

use std::sync::Arc;

pub(crate) use pattern::Pattern;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Agent, MODE_EVENT};
use crate::session::Body;

/// Each of these events holds the whole list.
const STANDING: &str = "approval/standing";

/// The patterns in force. A change of the sandbox mode ends them, and a fork does not inherit them.
pub(crate) fn standing(agent: &Agent) -> Vec<Pattern> {
    if agent.session.latest_data(STANDING).is_none() {
        return Vec::new();
    }
    let latest = agent.session.latest(|body| match body {
        Body::Other { kind, .. } if kind == MODE_EVENT => Some(None),
        Body::Other { kind, data } if kind == STANDING => {
            let is_own = data.get("session").is_some_and(|id| id == agent.id());
            Some(data.get("patterns").filter(|_| is_own).and_then(|patterns| Vec::deserialize(patterns).ok()))
        }
        _ => None,
    });
    latest.flatten().unwrap_or_default()
}

pub(crate) fn add(agent: &Arc<Agent>, pattern: Pattern) {
    let mut patterns = standing(agent);
    if !patterns.contains(&pattern) {
        patterns.push(pattern);
        record(agent, &patterns);
    }
}

pub(crate) fn clear(agent: &Arc<Agent>) {
    if !standing(agent).is_empty() {
        record(agent, &[]);
    }
}

fn record(agent: &Arc<Agent>, patterns: &[Pattern]) {
    agent.record(Body::other(STANDING, json!({ "session": agent.id(), "patterns": patterns })));
}
