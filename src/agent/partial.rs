//! The part of a reply that has arrived.

use std::mem::take;
use std::sync::Arc;

use parking_lot::Mutex;

use super::{Agent, Notice};
use crate::llm::{Block, Delta};

#[derive(Clone, Debug, Default)]
pub(crate) struct PartialReply {
    pub text: String,
    pub reasoning: String,
}

impl PartialReply {
    /// All that streaming this `content` would have given.
    pub(crate) fn of(content: &[Block]) -> Self {
        let mut whole = Self::default();
        for block in content {
            match block {
                Block::Text { text } => whole.text.push_str(text),
                Block::Reasoning { text, .. } => whole.reasoning.push_str(text),
                Block::Image { .. } | Block::ToolCall(_) => {}
            }
        }
        whole
    }

    pub(crate) fn apply(&mut self, delta: Delta<'_>) {
        match delta {
            Delta::Text(text) => self.text.push_str(text),
            Delta::Reasoning(text) => self.reasoning.push_str(text),
            Delta::Retry(_) => *self = Self::default(),
            Delta::Wait { .. } => {}
        }
    }

    pub(super) fn into_content(self) -> Vec<Block> {
        let Self { text, reasoning } = self;
        let thought =
            (!reasoning.trim().is_empty()).then_some(Block::Reasoning { text: reasoning, signature: None });
        thought.into_iter().chain((!text.trim().is_empty()).then_some(Block::Text { text })).collect()
    }

    /// Runs `request`, and also returns what was streamed meanwhile. A child's is not collected: when it is
    /// resumed, it repeats the request that was cut off.
    pub(super) async fn during<T>(agent: &Agent, request: impl Future<Output = T>) -> (T, Self) {
        let streamed = Arc::<Mutex<Self>>::default();
        let observing = (!agent.is_child()).then(|| {
            let streamed = streamed.clone();
            let registration = agent.scope.observe(move |_, notice| {
                if let Notice::Delta(delta) = *notice {
                    streamed.lock().apply(delta);
                }
            });
            scopeguard::guard(registration, super::Registration::undo)
        });
        let outcome = request.await;
        drop(observing);
        let partial = take(&mut *streamed.lock());
        (outcome, partial)
    }
}
