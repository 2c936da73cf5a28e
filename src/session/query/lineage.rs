//! The sessions that one came from, and those that came from it: subagents and forks.

use std::collections::HashMap;

use super::{Corpus, Entry, not_found};
use crate::base::Failure;

pub(crate) struct Lineage {
    pub target: Entry,
    /// Nearest first. If the last still has a parent, that one is missing.
    pub ancestors: Vec<Entry>,
    /// Depth first and oldest first, each with its depth from 0.
    pub descendants: Vec<(usize, Entry)>,
}

impl Corpus {
    pub(crate) fn lineage(&self, id: &str) -> Result<Lineage, Failure> {
        // Each session is taken at most once, so that edited logs cannot make a cycle.
        let mut untaken: HashMap<_, _> =
            self.list(&[]).into_iter().map(|entry| (entry.id().to_owned(), entry)).collect();
        let target = untaken.remove(id).ok_or_else(|| not_found(id))?;
        let mut ancestors = Vec::<Entry>::new();
        while let Some(parent) =
            ancestors.last().unwrap_or(&target).parent().and_then(|id| untaken.remove(id))
        {
            ancestors.push(parent);
        }

        let mut children = HashMap::<String, Vec<Entry>>::new();
        for entry in untaken.into_values() {
            if let Some(parent) = entry.parent() {
                children.entry(parent.to_owned()).or_default().push(entry);
            }
        }
        let mut newest_first = |parent: &str, depth: usize| {
            let mut entries = children.remove(parent).unwrap_or_default();
            entries.sort_by(|a, b| (b.header.created_at, b.id()).cmp(&(a.header.created_at, a.id())));
            entries.into_iter().map(|entry| (depth, entry)).collect::<Vec<_>>()
        };
        let (mut pending, mut descendants) = (newest_first(id, 0), Vec::new());
        while let Some((depth, entry)) = pending.pop() {
            pending.extend(newest_first(entry.id(), depth + 1));
            descendants.push((depth, entry));
        }
        Ok(Lineage { target, ancestors, descendants })
    }
}
