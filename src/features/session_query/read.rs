//! `session_trace`, `session_event_trace` and `session_event_read`.

use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{answer, show};
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::services::session_query::SessionQuery;
use crate::session::query::Events;

pub(super) struct TraceSession;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SessionArgs {
    /// By default this session.
    session_id: Option<String>,
}

fn list(heading: &str, lines: &[String]) -> String {
    if lines.is_empty() { format!("{heading}: none") } else { format!("{heading}:\n{}", lines.join("\n")) }
}

impl Native for TraceSession {
    type Args = SessionArgs;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, args: SessionArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        answer(call, move |workspace| {
            let corpus = workspace.corpus;
            let lineage = corpus.lineage(workspace.session(args.session_id.as_deref())?.id())?;
            let visible: Vec<_> = lineage.ancestors.iter().take_while(|entry| workspace.has(entry)).collect();
            let mut ancestors: Vec<_> =
                visible.iter().map(|entry| format!("- {}", show::session(corpus, entry))).collect();
            if visible.last().copied().unwrap_or(&lineage.target).parent().is_some() {
                ancestors.push("- [outside workspace boundary]".to_owned());
            }

            let (mut descendants, mut hidden_at) = (Vec::new(), None::<usize>);
            for (depth, entry) in &lineage.descendants {
                if hidden_at.is_some_and(|hidden| *depth > hidden) {
                    continue;
                }
                hidden_at = (!workspace.has(entry)).then_some(*depth);
                let shown = match hidden_at {
                    Some(_) => "[outside workspace subtree]".to_owned(),
                    None => show::session(corpus, entry),
                };
                descendants.push(format!("{}- {shown}", "  ".repeat(*depth)));
            }
            let (above, below) =
                (list("Ancestors, nearest first", &ancestors), list("Descendants", &descendants));
            Ok(format!("Session {}\n{above}\n{below}", show::session(corpus, &lineage.target)))
        })
        .await
    }
}

pub(super) struct TraceEvent;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EventArgs {
    /// By default this session.
    session_id: Option<String>,
    seq: u64,
}

impl Native for TraceEvent {
    type Args = EventArgs;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, args: EventArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        answer(call, move |workspace| {
            let entry = workspace.session(args.session_id.as_deref())?;
            let trace = entry.events()?.trace(args.seq)?;
            let session = format!("Session {}", show::session(workspace.corpus, &entry));
            let mut lines = vec![session, show::record(&trace.target)];
            for (relation, seqs) in [
                ("Replaced by, in turn", trace.replacement_chain),
                ("Replaces", trace.replaced_event_seqs),
                ("Made from", trace.source_event_seqs),
                ("Source of", trace.derived_event_seqs),
            ] {
                let seqs = seqs.iter().map(u64::to_string).collect::<Vec<_>>().join(", ");
                lines.push(format!("{relation}: {}", if seqs.is_empty() { "none" } else { &seqs }));
            }
            Ok(lines.join("\n"))
        })
        .await
    }
}

pub(super) struct ReadEvent(pub Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ReadArgs {
    /// By default this session.
    session_id: Option<String>,
    seq: u64,
    /// How many earlier events to add.
    before: Option<usize>,
    /// How many later events to add.
    after: Option<usize>,
}

impl Native for ReadEvent {
    type Args = ReadArgs;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, args: ReadArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (before, after) = (args.before.unwrap_or(0), args.after.unwrap_or(0));
        SessionQuery::of(&self.0).check_window(before, after)?;
        answer(call, move |workspace| {
            let entry = workspace.session(args.session_id.as_deref())?;
            let events = entry.events()?;
            let (session, json) =
                (show::session(workspace.corpus, &entry), Events::json(events.get(args.seq)?));
            let mut lines = vec![format!("Session {session}\n```json\n{json:#}\n```")];
            let neighbours =
                events.window(args.seq, before, after)?.iter().filter(|event| event.seq != args.seq);
            for event in neighbours {
                lines.push(format!("- {}", show::record(&events.record(event))));
                lines.extend(Events::text(event).map(|text| format!("  {}", text.replace('\n', "\n  "))));
            }
            Ok(lines.join("\n"))
        })
        .await
    }
}
