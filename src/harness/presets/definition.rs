//! A preset as it is written: in a folder, or in the row that declares it.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::files::{self, BUILT_IN, COMPOSITION};
use crate::agent::Listing;
use crate::base::{Problem, os};
use crate::config::{AppliesTo, Composition, Row};

const INFO: &str = "preset.yml";

#[derive(Clone)]
pub(crate) struct Definition {
    pub listing: Listing,
    pub(super) order: Option<f64>,
    /// `None` for a declared preset.
    pub folder: Option<PathBuf>,
    /// What `baseUrl` stands for in its rows.
    pub base: PathBuf,
    /// Its rows, unless they are read from `base`.
    pub(super) inline_rows: Option<Vec<Row>>,
}

/// What `preset.yml` says.
#[derive(Default, Deserialize)]
struct PresetInfo {
    name: Option<String>,
    description: Option<String>,
    order: Option<f64>,
}

impl PresetInfo {
    fn read(folder: &Path) -> Result<Self, Problem> {
        let info: Option<Self> = files::read(&folder.join(INFO))?.parse()?.read(INFO)?;
        Ok(info.unwrap_or_default())
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    id: String,
    name: Option<String>,
    description: Option<String>,
    order: Option<f64>,
}

pub(crate) fn check_id(id: &str) -> Result<(), Problem> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if id.starts_with(is_plain) && id.chars().all(|c| is_plain(c) || c == '-') {
        return os::check_name(id).map_err(|cause| Problem::new(cause).fix("give the preset another id"));
    }
    Err(Problem::new(format!("`{id}` cannot be the id of a preset"))
        .fix("use lower-case letters, digits and hyphens, and start with a letter or a digit"))
}

impl Definition {
    pub(super) fn in_folder(id: String, folder: PathBuf) -> Self {
        // `preset.yml` is only for display, so, as in dsh, a preset still mounts when it is invalid.
        let PresetInfo { name, description, order } = PresetInfo::read(&folder).unwrap_or_default();
        let origin =
            if folder.starts_with(BUILT_IN) { "built in".into() } else { folder.display().to_string() };
        let listing = Listing { id, name, description, origin, ..Listing::default() };
        Self { listing, order, folder: Some(folder.clone()), base: folder, inline_rows: None }
    }

    /// Reads a `dsh-agent-preset` row. An error in its `plugins` breaks only that preset.
    pub(in crate::harness) fn declared(row: &Row, base: &Path) -> Result<Self, Problem> {
        let subject = format!("the row `{}`", row.label());
        let Some((config, plugins)) =
            row.config.as_ref().and_then(|config| Some((config, config.get("plugins")?)))
        else {
            return Err(Problem::new(format!("{subject} needs `id` and `plugins` in its config")).at(&row.at));
        };
        let Declaration { id, name, description, order } = config.without("plugins").read(&subject)?;
        check_id(&id).map_err(|problem| problem.at(&config.at))?;
        let rows = Row::read_list(plugins, "`plugins`", AppliesTo::Standard);
        let broken = rows.as_ref().err().cloned();
        let listing =
            Listing { id, name, description, origin: row.at.to_string(), is_default: false, broken };
        Ok(Self {
            listing,
            order,
            folder: None,
            base: base.to_owned(),
            inline_rows: Some(rows.unwrap_or_default()),
        })
    }

    /// Why its `preset.yml` is ignored, if it has one that is.
    pub(in crate::harness) fn info_fault(&self) -> Option<Problem> {
        PresetInfo::read(self.folder.as_ref().filter(|folder| folder.join(INFO).exists())?).err()
    }

    pub(in crate::harness) fn rows(&self) -> Result<Vec<Row>, Problem> {
        if let Some(problem) = &self.listing.broken {
            return Err(problem.clone());
        }
        if let Some(rows) = &self.inline_rows {
            return Ok(rows.clone());
        }
        let file = files::read(&self.base.join(COMPOSITION))
            .map_err(|problem| problem.fix(format!("a preset's folder lists its rows in {COMPOSITION}")))?;
        let mut composition = Composition::default();
        composition.extend(&file, AppliesTo::Standard)?;
        Ok(composition.rows)
    }
}
