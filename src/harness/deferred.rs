//! Rows whose `!!js` reads an injected service that a later row provides.

use std::path::PathBuf;

use crate::agent::Scope;
use crate::base::Position;
use crate::config::{Kind, Node, Row};

/// A row that was put off, and where it stood.
pub(super) struct Deferred {
    pub row: Row,
    pub scope: Scope,
    pub base: PathBuf,
    pub including: Vec<Position>,
    pub groups: Vec<String>,
    pub services: Vec<String>,
}

impl Deferred {
    pub(super) fn is_ready(&self) -> bool {
        self.services.iter().all(|service| self.scope.offers(service))
    }
}

/// The injected services that the row's expressions name and that do not exist yet. A plugin's config does not count,
/// since it is computed only once the plugin's services exist.
pub(super) fn awaited_services(row: &Row, scope: &Scope) -> Vec<String> {
    let computed = || row.disabled.iter().chain(row.config.as_ref().filter(|_| !row.is_plugin()));
    let is_awaited =
        |service: &&String| computed().any(|node| names(node, service)) && !scope.offers(service);
    row.inject.iter().filter(is_awaited).cloned().collect()
}

fn names(node: &Node, service: &str) -> bool {
    match &node.kind {
        Kind::Js(source) => source.contains(service),
        Kind::List(items) => items.iter().any(|item| names(item, service)),
        Kind::Map(entries) => entries.iter().any(|entry| names(&entry.value, service)),
        Kind::Scalar(_) => false,
    }
}
