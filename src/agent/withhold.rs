//! Takes what a provider's content filter refused out of the history, since every later request would carry it.

use std::sync::Arc;

use super::Agent;
use crate::base::{Code, Failure};
use crate::llm::{Block, Message, Role, Source};
use crate::session::{Body, HistoryEntry, Span, ToolResultEvent};

/// The source of the note that stands for a user's message.
pub(crate) const WITHHELD: &str = "withheld";

const NOTE: &str = "[Left out: the provider's content filter refused the request that had this.]";
const ADVICE: &str = "The messages and tool results since the model's last reply are left out of the conversation, \
    so you can go on in other words. If that is refused too, the cause is earlier: change the model, or start a new \
    session.";

/// If `failure` is a refusal, replaces the input that the model has not answered, and says so in the failure.
/// The log keeps the originals. A child keeps its task, since nobody is there to reword it.
pub(super) fn after(agent: &Arc<Agent>, mut failure: Failure) -> Failure {
    if failure.code != Code::ContentFilter || agent.is_child() {
        return failure;
    }
    let history = agent.session.shown();
    let answered = history.iter().rposition(|entry| entry.message.role == Role::Assistant);
    for HistoryEntry { seq, message } in &history[answered.map_or(0, |last| last + 1)..] {
        let Some(event) = agent.session.event(*seq) else { continue };
        let replacement = match (&event.body, &message.tool_call_id) {
            (Body::Result(original), Some(id)) => Body::Result(ToolResultEvent {
                message: Message::tool_result(id, vec![Block::text(NOTE)], message.is_error),
                ..original.clone()
            }),
            _ if message.source.is_user() => Body::User(Message::context(Source::new(WITHHELD), NOTE)),
            _ => continue,
        };
        agent.record_replacing(replacement, Some(Span { start: *seq, end: *seq }));
    }
    failure.message = format!("{}. {ADVICE}", failure.message.trim_end_matches('.'));
    failure
}
