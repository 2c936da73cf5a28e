//! The `tokenMeter` service.

use serde_json::json;

use super::Methods;
use crate::llm::Message;

pub(super) fn define(methods: &mut Methods) {
    methods.now("tokenMeter.estimate", |_, message: Message| Ok(message.tokens()));
    methods.now("tokenMeter.measure", |bridge, agent| {
        let session = &bridge.agent(agent)?.session;
        let nodes = session.shown().into_iter().map(|shown| json!({ "seq": shown.seq, "tokens": shown.message.tokens() }));
        Ok(json!({ "logRevision": session.next_seq(), "totalTokens": session.tokens(), "nodes": nodes.collect::<Vec<_>>() }))
    });
}
