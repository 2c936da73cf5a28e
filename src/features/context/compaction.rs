//! One compaction: replaces the start of the history with a summary. A single event makes the whole change, so
//! a failure or a kill leaves the history as it was.

use std::sync::Arc;

use serde_json::{Value, json};

use super::policy::Policy;
use super::summary::{Summary, checkpoint, failed, summarise};
use super::{cut, meter};
use crate::agent::Agent;
use crate::base::Failure;
use crate::llm::{Block, Route, Source};
use crate::session::{Body, HistoryEntry, KEPT_SEQS, Span};

/// The default output limit of a summary. Reasoning tokens count against it.
const SUMMARY_TOKENS: u64 = 32_768;

pub(super) struct Compaction<'a> {
    pub agent: &'a Arc<Agent>,
    pub policy: Policy<'a>,
    /// The conversation's route.
    pub route: &'a Route,
    /// `None` between turns.
    pub turn: Option<u32>,
    pub focus: &'a str,
}

impl Compaction<'_> {
    /// Summarises `history[..end]`. Returns the number of messages replaced, which is 0 if none could be.
    pub(super) async fn run(&self, history: &[HistoryEntry], end: usize) -> Result<usize, Failure> {
        let agent = self.agent;
        // During a turn, keep the user's latest message verbatim, unless it takes over a quarter of the space.
        let reading = meter::measure_on(agent, self.route)?;
        let room = self.policy.threshold(reading).min(reading.total_tokens);
        let preserved = cut::preserved(history, if self.turn.is_some() { room / 4 } else { 0 });
        let span = &history[..end];
        let (kept, shadowed): (Vec<_>, Vec<_>) =
            span.iter().cloned().partition(|entry| preserved.contains(&entry.seq));
        if shadowed.iter().all(|entry| entry.message.source.details.contains_key(KEPT_SEQS)) {
            return Ok(0);
        }

        let id = format!("compaction-{}", agent.session.next_seq());
        let event_data = json!({ "compactionId": id, "turn": self.turn });
        agent.record(Body::other("compaction/start", event_data.clone()));
        let mut error = scopeguard::guard(Some("cancelled".to_owned()), |error| {
            let mut event_data = event_data;
            if let Some(error) = error {
                event_data["error"] = Value::String(error);
            }
            agent.record(Body::other("compaction/end", event_data));
        });
        let replaced = self.replace(&id, span, &kept, &shadowed).await;
        *error = replaced.as_ref().err().map(Failure::to_string);
        replaced.map(|()| shadowed.len())
    }

    async fn replace(
        &self,
        id: &str,
        span: &[HistoryEntry],
        kept: &[HistoryEntry],
        shadowed: &[HistoryEntry],
    ) -> Result<(), Failure> {
        let agent = self.agent;
        let mut route = self.policy.summariser(self.route);
        if route.max_tokens.is_none() {
            let model = meter::measure_on(agent, &route)?;
            route.max_tokens = Some(SUMMARY_TOKENS.min(model.max_tokens).min(model.context_window / 4));
        }
        agent.checkpoint()?;
        let Summary { text, usage } = summarise(agent, &route, span, self.focus).await?;

        let seqs = |entries: &[HistoryEntry]| entries.iter().map(|entry| entry.seq).collect::<Vec<_>>();
        let source = Source::new("plugin")
            .with("plugin", "compact")
            .with("compactionId", id)
            .with(KEPT_SEQS, seqs(kept));
        let message = checkpoint(source, &text);
        if message.tokens() >= cut::tokens(shadowed) {
            return Err(failed("the summary is no shorter than what it would replace"));
        }
        if !agent.session.shown().iter().map(|entry| entry.seq).take(span.len()).eq(seqs(span)) {
            return Err(failed("the history changed while it was being summarised"));
        }
        let range = Span { start: span[0].seq, end: span[span.len() - 1].seq };
        let facts = json!({
            "compactionId": id, "summary": [Block::text(text)],
            "shadowedRange": range, "shadowedSeqs": seqs(shadowed), "shadowedTokenCount": cut::tokens(shadowed),
            "provider": route.provider, "model": route.model, "maxTokens": route.max_tokens, "usage": usage,
        });
        agent.record(Body::other("compaction/summary", facts));
        agent.record_replacing(Body::User(message), Some(range));
        Ok(())
    }
}
