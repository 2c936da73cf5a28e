//! Rows whose `!!js` reads an injected service that a later row provides.

use super::expression::reads_service;
use super::mount::Place;
use crate::agent::Scope;
use crate::config::Row;

/// A row that was put off, and where it stood.
pub(super) struct Deferred {
    pub row: Row,
    pub scope: Scope,
    pub place: Place,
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
        |service: &&String| computed().any(|node| reads_service(node, service)) && !scope.offers(service);
    row.inject.iter().filter(is_awaited).cloned().collect()
}
