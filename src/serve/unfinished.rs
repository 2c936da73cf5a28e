//! Gives a result to the cards that a killed process left running. The session itself does so for the model's calls.

use std::sync::Arc;

use indexmap::IndexMap;
use serde_json::json;

use super::{Card, user_shell};
use crate::agent::Agent;
use crate::features::code;
use crate::llm::Block;
use crate::session::Body;

const CAUSE: &str = "qdsh ended during this call";

pub(super) fn close(agent: &Arc<Agent>) {
    let mut open = IndexMap::new();
    for event in agent.session.events_from(0) {
        let Body::Other { data, .. } = &event.body else { continue };
        match Card::of(&event) {
            Some(Card::Call(call)) => drop(open.insert(call.id, (call.by_user, json!(data)))),
            Some(Card::Result(result)) => drop(open.shift_remove(&result.id)),
            Some(Card::Run(_)) | None => {}
        }
    }
    for (id, (by_user, mut data)) in open {
        agent.record(if by_user {
            Body::other(user_shell::DONE_EVENT, json!({ "callId": id, "output": "", "failure": CAUSE }))
        } else {
            (data["isError"], data["content"]) = (json!(true), json!([Block::text(CAUSE)]));
            data["view"].take();
            Body::other(code::RESULT_EVENT, data)
        });
    }
}
