//! Keeps a conversation within its model's context window: large results spill to files, old ones are pruned,
//! and the start of the history is replaced with a summary.

mod command;
mod compaction;
mod cut;
pub(crate) mod meter;
mod policy;
mod prune;
mod spill;
mod store;
mod summary;
mod triggers;

pub(super) use command::CompactCommand;
pub(crate) use command::compact_now;
pub(super) use policy::CompactionConfig;
pub(super) use prune::Pruner;
pub(super) use spill::SpillPolicy;
pub(super) use store::LocalSpill;
pub(crate) use triggers::compact_if_needed;

use crate::llm::Block;

/// `content` with `text` in place of its text blocks.
fn with_text(content: &[Block], text: String) -> Vec<Block> {
    let others = content.iter().filter(|block| !matches!(block, Block::Text { .. })).cloned();
    std::iter::once(Block::text(text)).chain(others).collect()
}

/// The start and the end of `text`, in at most `bytes` together.
fn head_and_tail(text: &str, bytes: usize) -> (&str, &str) {
    let (head, rest) = text.split_at(text.floor_char_boundary(bytes / 2));
    (head, &rest[rest.ceil_char_boundary(rest.len().saturating_sub(bytes / 2))..])
}
