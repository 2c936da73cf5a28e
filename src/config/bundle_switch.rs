//! A patch entry that leaves a whole bundle out. It is read before any layer is applied.

use std::sync::Arc;

use serde::Deserialize;

use super::Node;
use crate::base::{Problem, SourceFile};

const KEY: &str = "bundle";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct BundleSwitch {
    pub bundle: String,
    pub disabled: bool,
}

impl BundleSwitch {
    pub(super) fn is_one(entry: &Node) -> bool {
        entry.get(KEY).is_some()
    }

    pub(crate) fn read_all(patch: &Arc<SourceFile>) -> Result<Vec<Self>, Problem> {
        // Few patches have one, and the others need not be parsed twice.
        if !patch.text.contains(KEY) {
            return Ok(Vec::new());
        }
        let patch = patch.parse_list()?;
        let switches = patch.list("a patch")?.iter().filter(|entry| Self::is_one(entry));
        switches.map(|entry| entry.read("an entry for a bundle")).collect()
    }

    pub(crate) fn how_to_disable(bundle: &str) -> String {
        let name = serde_json::Value::from(bundle);
        format!("add to $DSH_HOME/qdsh/cordis.patch.yml:\n- {{ bundle: {name}, disabled: true }}")
    }
}
