//! Finds the faults of presets without starting their plugins, servers or expressions.

use std::convert::Infallible;

use super::advice::{PatchAddress, RowContext};
use super::expression::{may_be_disabled, sources};
use super::inert::{native_kind, why_inert};
use super::preset_rows::{PlacedRow, patches_for, rows_of};
use super::presets::{Catalog, DECLARING_ROW};
use super::{Harness, include};
use crate::agent::{Listing, Scope};
use crate::base::Problem;
use crate::config::{Kind, Node, Row, current_name};
use crate::features::{Config, RowKind};
use crate::plugin::{Fault, check_module};

pub(crate) struct CheckedPreset {
    pub listing: Listing,
    /// Each of these keeps it from starting.
    pub faults: Vec<Problem>,
    pub warnings: Vec<Problem>,
}

impl Harness {
    pub(crate) async fn check_presets(&self) -> Vec<CheckedPreset> {
        let (catalog, mut checked) = (Catalog::of(&self.host), Vec::new());
        for listing in catalog.list() {
            let (mut faults, mut warnings) = (Vec::new(), Vec::new());
            let definition = listing.broken.clone().map_or_else(|| catalog.find(&listing.id), Err);
            match definition.and_then(|preset| Ok((rows_of(&self.host, &preset)?, preset))) {
                Err(problem) => faults.push(problem),
                Ok((rows, preset)) => {
                    for placed in &rows {
                        faults.extend(check_row(placed, &listing.id, &self.host.scope).await.err());
                    }
                    let ids: Vec<_> = rows.iter().filter_map(|placed| placed.row.id.clone()).collect();
                    let patches = patches_for(&self.host, &preset);
                    warnings.extend(patches.iter().filter_map(|patch| patch.unmatched_warning(&ids)));
                    warnings.extend(preset.info_fault());
                }
            }
            checked.push(CheckedPreset { listing, faults, warnings });
        }
        checked
    }
}

async fn check_row(
    PlacedRow { row, groups, base }: &PlacedRow,
    preset: &str,
    scope: &Scope,
) -> Result<(), Problem> {
    let name = current_name(&row.name);
    if row.group.is_some() || name == include::NAME || groups.iter().chain([row]).any(may_be_disabled) {
        return Ok(());
    }
    let context = RowContext { row: row.clone(), address: PatchAddress::Preset(preset.to_owned()) };
    match native_kind(row) {
        Some(kind) => check_config(kind, row),
        None if name == DECLARING_ROW => Err(context.problem("declares a preset, which only a patch can")),
        // A row without a path is inside the binary.
        None if why_inert(row).is_some() || row.at.file.path.is_none() => Ok(()),
        None if row.is_plugin() => {
            check_module(row, scope, base).await.map_err(|cause| context.fault(&Fault::Failed(cause)))
        }
        None => Err(context.unsupported()),
    }
}

fn check_config(kind: &RowKind, row: &Row) -> Result<(), Problem> {
    let empty = Node { kind: Kind::Map(Vec::new()), at: row.at.clone() };
    let written = row.config.as_ref().unwrap_or(&empty);
    let Ok(Some(mut value)) = written.to_json::<Infallible>(&mut |_| Ok(None)) else { return Ok(()) };
    if let Some(config) = value.as_object_mut() {
        config.retain(|key, _| !kind.unused.contains(&key.as_str()));
    }
    match (kind.check)(Config { written, value, subject: &format!("the row `{}`", row.label()) }) {
        // A value that seems to be missing may be the result of an expression.
        Err(problem) if !sources(written).is_empty() && !problem.cause.contains("unknown key") => Ok(()),
        checked => checked,
    }
}
