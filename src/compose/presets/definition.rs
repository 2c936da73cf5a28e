//! A preset as it is written: in a folder, or in the row that declares it.

use std::path::{Path, PathBuf};

use serde::Deserialize;
use serde_json::Value;

use super::files::{self, BUILT_IN, COMPOSITION};
use crate::agent::Listing;
use crate::config::{Composition, Kind, Node, Problem, Row, Serves};

#[derive(Clone)]
pub(crate) struct Definition {
    pub listing: Listing,
    pub order: Option<f64>,
    /// What `baseUrl` stands for in its rows.
    pub base: PathBuf,
    /// Its rows, unless they are read from `base`.
    pub given: Option<Vec<Row>>,
}

/// What `preset.yml` says.
#[derive(Default, Deserialize)]
struct About {
    name: Option<String>,
    description: Option<String>,
    order: Option<f64>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Declaration {
    id: String,
    name: Option<String>,
    description: Option<String>,
    order: Option<f64>,
    /// Read apart, since the rows keep their expressions until they mount.
    #[serde(rename = "plugins")]
    _plugins: Value,
}

pub(crate) fn check_id(id: &str) -> Result<(), Problem> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if id.starts_with(is_plain) && id.chars().all(|c| is_plain(c) || c == '-') {
        return Ok(());
    }
    Err(Problem::new(format!("`{id}` cannot be the id of a preset"))
        .fix("use lower-case letters, digits and hyphens, and start with a letter or a digit"))
}

impl Definition {
    pub(super) fn in_folder(id: String, folder: PathBuf) -> Self {
        // It is only for show, so as in dsh a preset with a faulty one still mounts.
        let about = files::read(&folder.join("preset.yml")).and_then(|file| file.parse()?.read("preset.yml"));
        let About { name, description, order } = about.unwrap_or_default();
        let origin =
            if folder.starts_with(BUILT_IN) { "built in".into() } else { folder.display().to_string() };
        let listing = Listing { id, name, description, origin, ..Listing::default() };
        Self { listing, order, base: folder, given: None }
    }

    /// Reads a `dsh-agent-preset` row. Faults among its `plugins` break that preset alone.
    pub(in crate::compose) fn declared(row: &Row, base: &Path) -> Result<Self, Problem> {
        let subject = format!("the row `{}`", row.label());
        let mut config =
            row.config.clone().unwrap_or(Node { kind: Kind::Map(Vec::new()), at: row.at.clone() });
        let plugins = config.get("plugins").map(|rows| Row::read_list(rows, "`plugins`", Serves::Standard));
        if let Kind::Map(entries) = &mut config.kind
            && let Some(entry) = entries.iter_mut().find(|entry| entry.key == "plugins")
        {
            entry.value.kind = Kind::Scalar(Value::Null);
        }
        let Declaration { id, name, description, order, .. } = config.read(&subject)?;
        check_id(&id).map_err(|problem| problem.at(&config.at))?;
        let rows = plugins.unwrap_or(Ok(Vec::new()));
        let broken = rows.as_ref().err().cloned();
        let listing =
            Listing { id, name, description, origin: row.at.to_string(), is_default: false, broken };
        Ok(Self { listing, order, base: base.to_owned(), given: Some(rows.unwrap_or_default()) })
    }

    pub(in crate::compose) fn rows(&self) -> Result<Vec<Row>, Problem> {
        if let Some(problem) = &self.listing.broken {
            return Err(problem.clone());
        }
        if let Some(rows) = &self.given {
            return Ok(rows.clone());
        }
        let file = files::read(&self.base.join(COMPOSITION))
            .map_err(|problem| problem.fix(format!("a preset's folder lists its rows in {COMPOSITION}")))?;
        let mut composition = Composition::default();
        composition.extend(&file, Serves::Standard)?;
        Ok(composition.rows)
    }
}
