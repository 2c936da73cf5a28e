//! Finds presets. It looks at the disk each time, so a new folder needs no restart.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::definition::{Definition, check_id};
use super::files::{self, BUILT_IN, COMPOSITION};
use crate::agent::{Host, Listing};
use crate::base::{Problem, os};
use crate::config::{Row, current_preset};
use crate::features::presets::{AgentPresets, STANDARD};

/// The ids of dsh's own presets. As in dsh, a folder in the user's presets folder cannot use them.
const RESERVED: [&str; 4] = [STANDARD, "ptc", "code", "minimal"];

/// The rows of the standard preset, after the profile's layers are applied.
#[derive(Clone)]
pub(in crate::harness) struct StandardRows {
    pub rows: Vec<Row>,
    pub base: PathBuf,
}

pub(crate) struct Catalog {
    settings: Arc<AgentPresets>,
    /// If two have the same id, the earlier wins.
    found: Vec<Definition>,
    /// Folders whose names are invalid or reserved ids, each with the error.
    misnamed: Vec<Listing>,
}

impl Catalog {
    pub(crate) fn of(host: &Host) -> Self {
        let settings: Arc<AgentPresets> = host.scope.nearest().unwrap_or_default();
        let mut found: Vec<Definition> = host.scope.all();
        let mut misnamed = Vec::new();
        let user_root = settings.include_user_root.then(|| host.env.home.presets());
        for root in settings.roots(&host.env).chain(user_root.clone()).chain([BUILT_IN.into()]) {
            let folders = files::entries(&root).inspect_err(|problem| host.env.warnings.warn(problem));
            for folder in folders.unwrap_or_default().into_iter().filter(|path| !path.is_file()) {
                let id = folder.file_name().unwrap_or_default().to_string_lossy().into_owned();
                let usable =
                    if Some(&root) == user_root.as_ref() { check_user_id(&id) } else { check_id(&id) };
                let mut definition = Definition::in_folder(id, folder);
                if root == Path::new(BUILT_IN)
                    && definition.listing.id == STANDARD
                    && let Some(StandardRows { rows, base }) = host.scope.nearest()
                {
                    (definition.inline_rows, definition.base) = (Some(rows), base);
                }
                match usable {
                    Ok(()) => found.push(definition),
                    Err(problem) => misnamed.push(Listing { broken: Some(problem), ..definition.listing }),
                }
            }
        }
        Self { settings, found, misnamed }
    }

    pub(crate) fn default_id(&self) -> &str {
        self.settings.default_id()
    }

    pub(crate) fn find_default(&self) -> Result<Definition, Problem> {
        self.find(self.default_id()).map_err(|mut problem| {
            problem.cause.insert_str(0, "the `default` of `agent-presets`: ");
            problem
        })
    }

    pub(crate) fn find(&self, id: &str) -> Result<Definition, Problem> {
        let named = |id: &str| self.found.iter().find(|definition| definition.listing.id == id);
        named(id).or_else(|| named(current_preset(id))).cloned().ok_or_else(|| {
            let misnamed = self.misnamed.iter().find(|listing| listing.id == id);
            misnamed.and_then(|listing| listing.broken.clone()).unwrap_or_else(|| {
                let ids: Vec<_> = self.usable().iter().map(|definition| &*definition.listing.id).collect();
                Problem::new(format!("there is no preset `{id}`"))
                    .fix(format!("choose one of {}", ids.join(", ")))
                    .suggesting(id, ids)
            })
        })
    }

    /// Resolves `choice`, which is an id or, if it has a slash, a folder.
    /// A folder's id is its full path, so that a stored id finds the same preset again.
    pub(crate) fn choose(&self, choice: &str, cwd: &Path) -> Result<Definition, Problem> {
        let folder = cwd.join(choice);
        if !is_path(choice) {
            let fix = format!("for the folder of that name, write ./{choice}");
            let is_folder = folder.join(COMPOSITION).exists();
            return self.find(choice).map_err(|problem| if is_folder { problem.fix(fix) } else { problem });
        }
        let folder = os::canonicalize(folder)
            .map_err(|error| Problem::new(format!("cannot read the preset folder {choice}: {error}")))?;
        if folder.is_file() {
            let problem = Problem::new(format!("{choice} is a file, and a preset is a folder"));
            return Err(problem.fix(format!("give the folder that holds its {COMPOSITION}")));
        }
        Ok(Definition::in_folder(folder.display().to_string(), folder))
    }

    fn usable(&self) -> Vec<&Definition> {
        let mut usable: Vec<_> = self.found.iter().collect();
        usable.sort_by_key(|definition| &definition.listing.id);
        usable.dedup_by_key(|definition| &definition.listing.id);
        let order = |definition: &Definition| definition.order.unwrap_or(f64::INFINITY);
        usable.sort_by(|a, b| order(a).total_cmp(&order(b)));
        usable
    }

    pub(crate) fn list(&self) -> Vec<Listing> {
        let default = self.find(self.default_id()).ok().map(|definition| definition.listing.id);
        let listed = self.usable().into_iter().map(|definition| Listing {
            is_default: Some(&definition.listing.id) == default.as_ref(),
            broken: definition.rows().err(),
            ..definition.listing.clone()
        });
        listed.chain(self.misnamed.iter().cloned()).collect()
    }
}

pub(crate) fn is_path(choice: &str) -> bool {
    choice.contains(std::path::is_separator) || matches!(choice, "." | "..")
}

/// Checks that `id` is allowed as the name of a folder in the user's presets folder.
pub(crate) fn check_user_id(id: &str) -> Result<(), Problem> {
    if RESERVED.contains(&id) {
        return Err(
            Problem::new(format!("the id `{id}` is kept for a built-in preset")).fix("choose another")
        );
    }
    check_id(id)
}
