//! The record of what mounting did with each row. Reading the files again could give another answer.

use std::sync::Arc;

use serde_json::Value;

use crate::config::{Node, Row};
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
