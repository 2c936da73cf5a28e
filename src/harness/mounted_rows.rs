//! The record of what mounting did with each row. Reading the files again could give another answer.

use std::sync::Arc;

use serde_json::Value;

use crate::agent::Scope;
use crate::config::{Node, Row, current_name};
use crate::plugin::PluginRow;

/// The rows of the host or of one preset, stored in its scope.
#[derive(Clone)]
pub(super) struct MountedRows(pub Arc<[MountedRow]>);

pub(super) struct MountedRow {
    /// The row after every patch.
    pub row: Row,
    /// The label of the group or include that holds it.
    pub group: Option<String>,
    pub outcome: Outcome,
}

pub(super) enum Outcome {
    /// A built-in feature got `config`, into which `settings` were merged.
    Native {
        config: Value,
        settings: Option<Node>,
    },
    Plugin(PluginRow),
    /// A group, an include or the declaration of a preset.
    Structural,
    /// By this `disabled` value, which may be that of a group around it.
    Disabled(Node),
    /// It has no effect in qdsh, for this reason.
    Inert(&'static str),
}

/// The config that the innermost built-in row called `name` was given.
pub(crate) fn config_in_force(scope: &Scope, name: &str) -> Option<Value> {
    let all: Vec<MountedRows> = scope.all();
    all.iter().flat_map(|MountedRows(rows)| rows.iter()).rev().find_map(|mounted| match &mounted.outcome {
        Outcome::Native { config, .. } if current_name(&mounted.row.name) == name => Some(config.clone()),
        _ => None,
    })
}
