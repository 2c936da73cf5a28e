//! Asks a model to summarise part of a history, in chunks if it does not fit in one request.

use std::sync::Arc;

use super::{cut, head_and_tail};
use crate::agent::{Agent, Generate, Purpose};
use crate::base::{Code, Failure};
use crate::llm::{Message, Request, Route, Source, Usage, text_of};
use crate::session::HistoryEntry;

const INSTRUCTION: &str = "Stop the work and call no tool. Write a summary of the conversation above, which will \
    replace it: whatever you leave out is lost. Give, under headings: what the user wants, with their constraints \
    and corrections; decisions and findings; files read or changed; errors and their fixes; the task list, \
    running jobs and agents; the next step. Keep paths, names, ids and numbers exact. Carry over what still holds \
    from an earlier summary. Leave out the standing instructions and the list of skills, which are kept.";

/// If a chunk of this many tokens still overflows the context, splitting further will not help.
const SMALLEST_PIECE: u64 = 256;

pub(super) struct Summary {
    pub text: String,
    pub usage: Usage,
}

/// Wraps a summary in the message that replaces the summarised history.
pub(super) fn checkpoint(source: Source, text: &str) -> Arc<Message> {
    let lead = "This stands for the earlier conversation. Go on from it without remarking on it.";
    Message::context(source, format!("{lead}\n\n<compacted-summary>\n{text}\n</compacted-summary>"))
}

fn note(text: String) -> Arc<Message> {
    Message::context(Source::new("compaction"), text)
}

/// `focus` is what the user wants kept above all, or empty.
pub(super) async fn summarise(
    agent: &Arc<Agent>,
    route: &Route,
    mut entries: &[HistoryEntry],
    focus: &str,
) -> Result<Summary, Failure> {
    // With the conversation's own prompt and tools, the provider's cache serves most of the request.
    let (system, tools) = agent
        .request_header()
        .map(|header| (header.system.clone(), header.tools.clone()))
        .unwrap_or_default();
    let instruction = note(if focus.is_empty() {
        INSTRUCTION.to_owned()
    } else {
        format!("{INSTRUCTION}\nAbove all: {focus}")
    });
    let mut summary = Summary { text: String::new(), usage: Usage::default() };
    let mut budget = u64::MAX;
    while !entries.is_empty() {
        let (piece, rest) = entries.split_at(cut::head(entries, budget));
        let so_far = (!summary.text.is_empty()).then(|| checkpoint(Source::new("compaction"), &summary.text));
        let messages = so_far.into_iter().chain(fit(piece, budget)).chain([instruction.clone()]).collect();
        let request =
            Request { route: route.clone(), system: system.clone(), tools: tools.clone(), messages };
        let size = cut::tokens(piece).min(budget);
        match agent.run_hook(&mut Generate::new(request, Purpose::Aside)).await {
            Ok(reply) => {
                summary.usage += reply.usage;
                summary.text = text_of(&reply.content).trim().to_owned();
                if reply.truncated {
                    return Err(failed("the summary was cut off; raise maxTokens of compaction-basic"));
                }
                if summary.text.is_empty() {
                    return Err(failed("the model wrote no summary"));
                }
                entries = rest;
            }
            Err(failure) if failure.is_overflow() && size > SMALLEST_PIECE => budget = size / 2,
            Err(failure) => return Err(failure),
        }
    }
    Ok(summary)
}

pub(super) fn failed(message: &str) -> Failure {
    Failure::new(Code::CompactionFailed, message)
}

/// The messages of `piece`. If they exceed `budget` they cannot be split further, so the middle of each is cut out.
fn fit(piece: &[HistoryEntry], budget: u64) -> Vec<Arc<Message>> {
    if cut::tokens(piece) <= budget {
        return piece.iter().map(|entry| entry.message.clone()).collect();
    }
    let share = budget as usize * 4 / piece.len();
    let quote = |HistoryEntry { message, .. }: &HistoryEntry| {
        let calls: String =
            message.tool_calls().map(|call| format!("\n{} {}", call.name, call.arguments)).collect();
        let text = message.text() + &calls;
        let (head, tail) = head_and_tail(&text, share);
        let gap = if head.len() + tail.len() < text.len() { "\n[...]\n" } else { "" };
        format!("[{}]\n{head}{gap}{tail}\n", message.source.kind)
    };
    vec![note(piece.iter().map(quote).collect())]
}
