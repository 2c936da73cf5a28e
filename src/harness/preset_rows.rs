//! Reads the rows of presets without starting them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::expression::may_be_disabled;
use super::presets::{Catalog, DECLARING_ROW, Definition};
use super::{Composed, Harness, include};
use crate::agent::{Host, Listing};
use crate::base::{Environment, Problem, Problems};
use crate::config::{AppliesTo, PresetPatch, Row, current_id, current_name, current_preset};
use crate::features::presets::AgentPresets;

/// A row, with what decides whether it mounts and how its expressions are evaluated.
pub(super) struct PlacedRow {
    pub row: Row,
    /// The groups and includes around it, from the outermost in.
    pub groups: Vec<Row>,
    /// What `baseUrl` stands for.
    pub base: PathBuf,
}

/// `rows` and the rows of their groups, in the order written.
pub(super) fn place(rows: &[Row], groups: &[Row], base: &Path) -> Vec<PlacedRow> {
    let mut placed = Vec::new();
    for row in rows {
        placed.push(PlacedRow { row: row.clone(), groups: groups.to_vec(), base: base.to_owned() });
        if let Some(inner) = &row.group {
            placed.extend(place(inner, &[groups, std::slice::from_ref(row)].concat(), base));
        }
    }
    placed
}

/// The row with the id `wanted` or, failing that, with that name.
pub(super) fn find<'a>(rows: &'a [PlacedRow], wanted: &str) -> Option<&'a PlacedRow> {
    let by_id =
        rows.iter().find(|placed| placed.row.id.as_deref().map(current_id) == Some(current_id(wanted)));
    by_id.or_else(|| rows.iter().find(|placed| current_name(&placed.row.name) == current_name(wanted)))
}

pub(super) struct PresetRows {
    catalog: Catalog,
    harness: Harness,
}

impl PresetRows {
    /// Mounts only the rows that say where presets are, so that no plugin or server starts.
    pub(super) async fn open(env: &Arc<Environment>, composed: &Composed) -> Result<Self, Problems> {
        let rows = composed.rows.iter().filter_map(|row| match row.applies_to {
            AppliesTo::Standard => Some(row.clone()),
            AppliesTo::EveryAgent => about_presets(row),
        });
        let harness =
            Harness::mount(env.clone(), &Composed { rows: rows.collect(), ..composed.clone() }).await?;
        Ok(Self { catalog: Catalog::of(&harness.host), harness })
    }

    /// The rows of the preset that a user names by id or folder.
    pub(super) fn chosen(&self, choice: &str) -> Result<Vec<PlacedRow>, Problem> {
        let host = &self.harness.host;
        rows_of(host, &self.catalog.choose(choice, &host.env.cwd)?)
    }

    /// The id and the rows of the default preset if it has the row `wanted`, or else of every preset.
    pub(super) fn to_search(&self, wanted: &str) -> Vec<(String, Vec<PlacedRow>)> {
        let (mut all, warnings) = (Vec::new(), &self.harness.host.env.warnings);
        for Listing { id, is_default, .. } in self.catalog.list() {
            match self.chosen(&id) {
                Ok(rows) if is_default && find(&rows, wanted).is_some() => return vec![(id, rows)],
                Ok(rows) => all.push((id, rows)),
                Err(problem) => warnings.warn(format_args!("cannot search the preset `{id}`: {problem}")),
            }
        }
        all
    }
}

/// The rows of a preset and those that it includes, after the user's patches.
pub(super) fn rows_of(host: &Host, preset: &Definition) -> Result<Vec<PlacedRow>, Problem> {
    let mut reader = Reader { host, patches: patches_for(host, preset), placed: Vec::new() };
    reader.add(preset.rows()?, &[], &preset.base)?;
    Ok(reader.placed)
}

pub(super) fn patches_for(host: &Host, preset: &Definition) -> Vec<PresetPatch> {
    let mut patches: Vec<PresetPatch> = host.scope.all();
    patches.retain(|patch| current_preset(&patch.preset) == preset.listing.id);
    patches
}

fn about_presets(row: &Row) -> Option<Row> {
    let name = current_name(&row.name);
    let group: Option<Vec<_>> =
        row.group.as_ref().map(|rows| rows.iter().filter_map(about_presets).collect());
    let is_kept =
        group.as_ref().map_or([DECLARING_ROW, AgentPresets::ROW].contains(&name), |rows| !rows.is_empty());
    is_kept.then(|| Row { group, inject: Vec::new(), ..row.clone() })
}

struct Reader<'a> {
    host: &'a Host,
    patches: Vec<PresetPatch>,
    placed: Vec<PlacedRow>,
}

impl Reader<'_> {
    fn add(&mut self, rows: Vec<Row>, groups: &[Row], base: &Path) -> Result<(), Problem> {
        for row in rows {
            let row = self.patches.iter().try_fold(row, |row, patch| patch.apply(row))?;
            self.placed.push(PlacedRow { row: row.clone(), groups: groups.to_vec(), base: base.to_owned() });
            let around = [groups, std::slice::from_ref(&row)].concat();
            if let Some(inner) = row.group.clone() {
                self.add(inner, &around, base)?;
            } else if current_name(&row.name) == include::NAME {
                if groups.iter().any(|outer| outer.at.is_same(&row.at)) {
                    return Err(
                        Problem::new(format!("the row `{}` includes itself", row.label())).at(&row.at)
                    );
                }
                match include::read(&row, self.host, base) {
                    Ok(included) => self.add(included.rows, &around, &included.base)?,
                    // Mounting does not read a disabled include.
                    Err(_) if around.iter().any(may_be_disabled) => {}
                    Err(problem) => return Err(problem),
                }
            }
        }
        Ok(())
    }
}
