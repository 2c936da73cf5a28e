//! Where a history can be cut, and what stays of the part before the cut.

use crate::llm::Role;
use crate::session::HistoryEntry;

/// Messages of this kind are incremental, so all of them are kept.
const CUMULATIVE: &str = "agent-instructions";
/// Each message of these kinds replaces the earlier ones, so only the newest is kept.
const SUPERSEDING: [&str; 2] = ["skill-catalog", "runtime-context"];

pub(super) fn tokens(entries: &[HistoryEntry]) -> u64 {
    entries.iter().map(|entry| entry.message.tokens()).sum()
}

/// Groups that must not be split: each message with the tool results that follow it.
fn units(entries: &[HistoryEntry]) -> impl DoubleEndedIterator<Item = &[HistoryEntry]> {
    entries.chunk_by(|_, next| next.message.role == Role::Tool)
}

/// Counts the entries of the leading `units` that fit `budget`. The first unit is included even if it is too large.
fn fitting<'a>(units: impl Iterator<Item = &'a [HistoryEntry]>, budget: u64) -> usize {
    let (mut count, mut used) = (0, 0);
    for unit in units {
        used += tokens(unit);
        if count > 0 && used > budget {
            break;
        }
        count += unit.len();
    }
    count
}

/// The length of the oldest part that fits `budget`.
pub(super) fn head(entries: &[HistoryEntry], budget: u64) -> usize {
    fitting(units(entries), budget)
}

/// Where the newest part that fits `budget` starts.
pub(super) fn tail(entries: &[HistoryEntry], budget: u64) -> usize {
    entries.len() - fitting(units(entries).rev(), budget)
}

/// The `seq` of each message that compaction keeps verbatim: the instructions, the skill catalogue, the runtime
/// context, and the user's newest message if it has at most `task_tokens`.
pub(super) fn preserved(entries: &[HistoryEntry], task_tokens: u64) -> Vec<u64> {
    let of_kind = |kind: &'static str| entries.iter().filter(move |entry| entry.message.source.kind == kind);
    let task = of_kind("user").next_back().filter(|entry| entry.message.tokens() <= task_tokens);
    let newest = SUPERSEDING.into_iter().filter_map(|kind| of_kind(kind).next_back());
    of_kind(CUMULATIVE).chain(newest).chain(task).map(|entry| entry.seq).collect()
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;
    use crate::llm::{Block, Message, Source, ToolCall};

    /// A user's message for each empty list, and otherwise a reply with a result of each size.
    fn history(steps: &[Vec<usize>]) -> Vec<HistoryEntry> {
        let mut messages = Vec::new();
        for (step, sizes) in steps.iter().enumerate() {
            let id = |index| format!("{step}-{index}");
            let call =
                |index| Block::ToolCall(ToolCall { id: id(index), name: "f".into(), arguments: "{}".into() });
            messages.push(match sizes.len() {
                0 => Message::user("go on"),
                n => {
                    Arc::new(Message::new(Role::Assistant, (0..n).map(call).collect(), Source::new("model")))
                }
            });
            for (index, size) in sizes.iter().enumerate() {
                messages.push(Message::tool_result(&id(index), vec![Block::text("x".repeat(*size))], false));
            }
        }
        (0..).zip(messages).map(|(seq, message)| HistoryEntry { seq, message }).collect()
    }

    fn is_paired(entries: &[HistoryEntry]) -> bool {
        let calls = entries.iter().flat_map(|entry| entry.message.tool_calls()).map(|call| &call.id);
        calls.eq(entries.iter().filter_map(|entry| entry.message.tool_call_id.as_ref()))
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(6), ..ProptestConfig::default() })]

        #[test]
        fn no_cut_parts_a_call_from_its_result(
            steps in prop::collection::vec(prop::collection::vec(0..900_usize, 0..5), 1..20),
            budget in 0..3000_u64,
        ) {
            let entries = history(&steps);
            let (head, tail) = (head(&entries, budget), tail(&entries, budget));
            for (before, after) in [entries.split_at(head), entries.split_at(tail)] {
                prop_assert!(is_paired(before) && is_paired(after));
            }
            for part in [&entries[..head], &entries[tail..]] {
                prop_assert!(!part.is_empty() && (tokens(part) <= budget || units(part).count() == 1));
            }
        }
    }
}
