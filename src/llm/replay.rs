//! Fits a history to the provider that is about to read it, and tags the reply with where its payload may return.

use std::sync::Arc;

use sha2::{Digest, Sha256};

use super::body::RequestOptions;
use super::cache::Changes;
use super::call_ids::CallIds;
use super::{Block, Message, Payload, Reply, Request, Role, Route};
use crate::base::{Code, Failure};

/// Words of a 400 that blames a payload. The provider may know what qdsh cannot, such as a change of account.
const BLAMES_PAYLOAD: &[&str] = &["signature", "thinking", "encrypted", "reasoning", "item with id"];
/// With a thinking budget, Claude wants the turn in progress to have begun with thinking.
const WANTS_THINKING: &str = "expected `thinking`";

/// One request, as its provider will take it.
pub(super) struct Replay<'a> {
    original: &'a Request,
    pub request: Request,
    pub options: RequestOptions<'a>,
    /// The hash of `request`, if the provider binds its reasoning to it.
    context: Option<String>,
    /// The provider refused the payloads, so `request` has none.
    is_refused: bool,
}

impl<'a> Replay<'a> {
    pub(super) fn new(original: &'a Request, options: RequestOptions<'a>) -> Self {
        let refused = |message: &Arc<Message>| {
            let payload = message.source.payload.as_ref();
            payload.is_some_and(|payload| payload.refused_earlier && payload.is_from(&original.route))
        };
        let first_kept = original.messages.iter().rposition(refused).unwrap_or(0);
        let (request, context) = fit(original, options, first_kept);
        Self { original, request, options, context, is_refused: false }
    }

    /// Whether `request` or `options` changed in answer to `failure`, and are worth sending. Each changes once.
    pub(super) fn recovers_from(&mut self, failure: &Failure) -> bool {
        if failure.code != Code::InvalidRequest && !matches!(failure.status, Some(400 | 404)) {
            return false;
        }
        let words = failure.message.to_lowercase();
        if words.contains(WANTS_THINKING) {
            return self.options.effort.take().is_some();
        }
        let is_blamed = !failure.is_overflow()
            && BLAMES_PAYLOAD.iter().any(|word| words.contains(word))
            && self.request.messages.iter().any(|message| has_payload(message));
        if is_blamed {
            (self.request, self.context) = fit(self.original, self.options, usize::MAX);
            self.is_refused = true;
        }
        is_blamed
    }

    pub(super) fn tag(self, mut reply: Reply) -> Reply {
        if reply.payload.is_some() || self.is_refused || reply.content.iter().any(is_signed) {
            let Route { provider, model, .. } = self.request.route;
            let data = reply.payload.take().unwrap_or_default().data;
            let (context, refused_earlier) = (self.context, self.is_refused);
            reply.payload = Some(Payload { provider, model, context, refused_earlier, data });
        }
        reply
    }
}

/// Payloads before the message `first_kept` are left out, valid or not.
fn fit(original: &Request, options: RequestOptions<'_>, first_kept: usize) -> (Request, Option<String>) {
    let Request { route, system, tools, messages } = original;
    let mut context = options.quirks.binds_reasoning().then(|| original.preamble_hash());
    let mut ids = CallIds::new(original, options.quirks);
    let mut fitted = Vec::with_capacity(messages.len());
    for (index, message) in messages.iter().enumerate() {
        // What a cut-off call or reasoning leaves behind is refused as an empty message.
        if message.role == Role::Assistant && !message.content.iter().any(is_answer) {
            continue;
        }
        let had_payload = has_payload(message);
        let keeps_payload = had_payload && index >= first_kept && is_valid(message, route, context.as_ref());
        if let Some(context) = &mut context {
            // Reasoning is also bound to the reasoning that was sent before it.
            context.update(message.fingerprint());
            context.update([u8::from(keeps_payload)]);
        }
        let changes =
            Changes { drops_payload: had_payload && !keeps_payload, call_ids: ids.renamed(message) };
        fitted.push(changed(message, changes));
    }
    let request =
        Request { route: route.clone(), system: system.clone(), tools: tools.clone(), messages: fitted };
    (request, context.as_ref().map(digest))
}

fn is_valid(message: &Message, route: &Route, context: Option<&Sha256>) -> bool {
    match &message.source.payload {
        Some(payload) => payload.is_from(route) && payload.context == context.map(digest),
        // A signature from a log that has no tags. If it is stale, the provider says so.
        None => {
            message.source.detail("provider") == Some(&route.provider)
                && message.source.detail("model") == Some(&route.model)
        }
    }
}

fn digest(context: &Sha256) -> String {
    hex::encode(&context.clone().finalize()[..16])
}

fn has_payload(message: &Message) -> bool {
    message.source.payload.is_some() || message.content.iter().any(is_signed)
}

fn is_signed(block: &Block) -> bool {
    matches!(block, Block::Reasoning { signature: Some(_), .. })
}

fn is_answer(block: &Block) -> bool {
    match block {
        Block::Text { text } => !text.trim_start().is_empty(),
        Block::Reasoning { .. } => false,
        Block::Image { .. } | Block::ToolCall(_) => true,
    }
}

/// The message with `changes` made, and without the reasoning that ends it, which Anthropic refuses.
fn changed(message: &Arc<Message>, changes: Changes) -> Arc<Message> {
    let length = match message.role {
        Role::Assistant => message.content.iter().rposition(is_answer).map_or(0, |last| last + 1),
        _ => message.content.len(),
    };
    if !changes.drops_payload && changes.call_ids.is_empty() && length == message.content.len() {
        return message.clone();
    }
    message.wire.copy(changes, |changes| {
        let mut copy = Message::clone(message);
        copy.content.truncate(length);
        if changes.drops_payload {
            copy.source.payload = None;
            copy.content.retain_mut(|block| match block {
                Block::Reasoning { text, signature } => signature.take().is_none() || !text.is_empty(),
                _ => true,
            });
        }
        let calls = copy.content.iter_mut().filter_map(|block| match block {
            Block::ToolCall(call) => Some(&mut call.id),
            _ => None,
        });
        for (id, renamed) in calls.chain(&mut copy.tool_call_id).zip(&changes.call_ids) {
            id.clone_from(renamed);
        }
        copy
    })
}

impl Payload {
    fn is_from(&self, route: &Route) -> bool {
        self.provider == route.provider && self.model == route.model
    }
}

impl Request {
    /// For a provider whose rules qdsh does not know: the request without the payloads that others sent.
    pub(crate) fn without_foreign_payloads(&self) -> Self {
        let mut request = self.clone();
        for message in &mut request.messages {
            if has_payload(message) && message.source.detail("provider") != Some(&self.route.provider) {
                *message = changed(message, Changes { drops_payload: true, call_ids: Vec::new() });
            }
        }
        request
    }
}
