//! `cordis:include`: a row that stands for the rows of another file, or of another preset.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use super::inputs::InputFiles;
use super::presets::{Catalog, files};
use crate::agent::Host;
use crate::base::Problem;
use crate::config::{AppliesTo, Composition, Row};

pub(super) const NAME: &str = "cordis:include";

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Config {
    path: Option<String>,
    preset: Option<String>,
}

pub(super) struct Included {
    pub rows: Vec<Row>,
    /// What `baseUrl` stands for in those rows.
    pub base: PathBuf,
}

pub(super) fn read(row: &Row, host: &Host, base: &Path) -> Result<Included, Problem> {
    let subject = format!("the row `{}`", row.label());
    let config = row.config.as_ref().map(|config| config.without("patches").read(&subject)).transpose()?;
    let found = match config {
        Some(Config { path: Some(path), preset: None }) => of_file(&path, host, base),
        Some(Config { path: None, preset: Some(id) }) => of_preset(&id, host),
        _ => Err(Problem::new(format!("{subject} needs either a `path` or a `preset` in its config"))),
    };
    let Included { rows, base } = found.map_err(|problem| problem.at(&row.at))?;
    let mut composition = Composition { rows, preset_patches: Vec::new() };
    if let Some(patches) = row.config.as_ref().and_then(|config| config.get("patches")) {
        composition.apply_all(patches, &host.env.warnings)?;
    }
    if let Some(preset_patch) = composition.preset_patches.first() {
        let problem = Problem::new("`patches` change only the included rows").at(&preset_patch.entry.at);
        return Err(problem.fix("remove `preset`"));
    }
    Ok(Included { rows: composition.rows, base })
}

fn of_file(written: &str, host: &Host, base: &Path) -> Result<Included, Problem> {
    let from_url = url::Url::parse(written).ok().and_then(|url| url.to_file_path().ok());
    let path: PathBuf = from_url.unwrap_or_else(|| base.join(written)).components().collect();
    InputFiles::of(host).note(&path);
    let mut composition = Composition::default();
    composition.extend(&files::read(&path)?, AppliesTo::EveryAgent)?;
    Ok(Included { rows: composition.rows, base: path.parent().unwrap_or(base).to_owned() })
}

fn of_preset(id: &str, host: &Host) -> Result<Included, Problem> {
    let definition = Catalog::of(host).find(id)?;
    InputFiles::of(host).note_preset(&definition);
    Ok(Included { rows: definition.rows()?, base: definition.base })
}
