//! A patch entry for a row inside a preset. It is applied when the preset mounts, since only then are its rows read.

use serde::Deserialize;

use super::{Node, Row, current_id};
use crate::base::Problem;

#[derive(Clone, Debug)]
pub(crate) struct PresetPatch {
    pub preset: String,
    id: String,
    /// The patch entry, without its `preset` key.
    pub entry: Node,
}

impl PresetPatch {
    pub(super) fn read(entry: &Node) -> Result<Self, Problem> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Target {
            preset: String,
            id: String,
        }
        let target = entry.without("config").without("disabled");
        let Target { preset, id } = target.read("an entry for a preset")?;
        Ok(Self { preset, id, entry: entry.without("preset") })
    }

    fn is_for(&self, id: &str) -> bool {
        current_id(id) == current_id(&self.id)
    }

    pub(crate) fn apply(&self, mut row: Row) -> Result<Row, Problem> {
        if row.id.as_deref().is_some_and(|id| self.is_for(id)) {
            row.update(&self.entry)?;
        }
        Ok(row)
    }

    /// A warning if the entry matches none of `ids`.
    pub(crate) fn unmatched_warning(&self, ids: &[String]) -> Option<Problem> {
        let Self { preset, id, entry } = self;
        (!ids.iter().any(|id| self.is_for(id))).then(|| {
            Problem::new(format!("the preset `{preset}` mounts no row `{id}`, so this entry does nothing"))
                .at(&entry.at)
                .suggesting(id, ids.iter().map(String::as_str))
        })
    }
}
