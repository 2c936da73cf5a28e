//! The items that became null because a stage threw.

use std::fmt;

use indexmap::IndexMap;
use serde::{Serialize, Serializer};

use crate::base::counted;
use crate::script::{Throw, ThrowKind};

/// Grouped by error, since one bug in a stage hits every item.
#[derive(Debug, Default)]
pub(crate) struct Throws(IndexMap<(String, bool), ThrowGroup>);

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct ThrowGroup {
    pub error: String,
    deliberate: bool,
    count: usize,
    first_item: String,
}

impl ThrowGroup {
    /// Names the first item, and counts the rest.
    pub(crate) fn label(&self) -> String {
        match self.count - 1 {
            0 => self.first_item.clone(),
            others => format!("{} and {}", self.first_item, counted(others, "other")),
        }
    }
}

impl fmt::Display for ThrowGroup {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}: {}", self.label(), self.error)
    }
}

impl Throws {
    pub(super) fn add(&mut self, Throw { item, error, kind }: Throw) {
        let deliberate = kind == ThrowKind::Deliberate;
        let new = || ThrowGroup { error: error.clone(), deliberate, count: 0, first_item: item };
        self.0.entry((error.clone(), deliberate)).or_insert_with(new).count += 1;
    }

    /// The errors that the engine raised. Each makes the run partial.
    pub(crate) fn failures(&self) -> impl Iterator<Item = &ThrowGroup> {
        self.0.values().filter(|group| !group.deliberate)
    }

    pub(super) fn failed_items(&self) -> usize {
        self.failures().map(|group| group.count).sum()
    }

    pub(crate) fn has_failures(&self) -> bool {
        self.failures().next().is_some()
    }

    /// A phrase for each kind of throw that has made an item null.
    pub(super) fn counts(&self) -> impl Iterator<Item = String> {
        let count = move |(deliberate, outcome): (bool, &str)| {
            let groups = self.0.values().filter(|group| group.deliberate == deliberate);
            let items: usize = groups.map(|group| group.count).sum();
            (items > 0).then(|| format!("{} {outcome}", counted(items, "item")))
        };
        [(false, "failed in the script"), (true, "dropped by a throw")].into_iter().filter_map(count)
    }
}

impl Serialize for Throws {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.values())
    }
}
