//! The Claude Code plugin that a script belongs to.

use std::path::{Path, PathBuf};

use serde::Deserialize;

use crate::base::{Environment, Position, Problem};
use crate::services::untrusted;

const MANIFEST: &str = ".claude-plugin/plugin.json";
const MAX_MANIFEST_BYTES: u64 = 1 << 20;

pub(super) struct Plugin {
    pub name: String,
    pub root: PathBuf,
    /// The files and folders that hold its agents.
    pub agents: Vec<PathBuf>,
}

#[derive(Default, Deserialize)]
struct Manifest {
    name: Option<String>,
    agents: Option<Paths>,
}

#[derive(Deserialize)]
#[serde(untagged, expecting = "expected a path or a list of paths")]
enum Paths {
    One(PathBuf),
    Many(Vec<PathBuf>),
}

impl Plugin {
    /// The nearest folder with a manifest. One without is a plugin too, if the script is in its `workflows` folder.
    pub(super) fn holding(env: &Environment, script: &Path) -> Result<Option<Self>, Problem> {
        if let Some(root) = script.ancestors().find(|folder| folder.join(MANIFEST).exists()) {
            let file = untrusted::source(env, &root.join(MANIFEST), MAX_MANIFEST_BYTES)?;
            let manifest = serde_json::from_str(&file.text).map_err(|error| {
                Problem::new(format!("invalid plugin manifest: {error}"))
                    .at(&Position::line_of(&file, error.line().max(1)))
            })?;
            return Ok(Some(Self::new(root, manifest)));
        }
        let root = script.parent().filter(|folder| folder.ends_with("workflows")).and_then(Path::parent);
        Ok(root
            .map(|root| Self::new(root, Manifest::default()))
            .filter(|plugin| !plugin.name.starts_with('.')))
    }

    fn new(root: &Path, Manifest { name, agents }: Manifest) -> Self {
        let listed = match agents {
            Some(Paths::One(path)) => vec![path],
            Some(Paths::Many(paths)) => paths,
            None => Vec::new(),
        };
        Self {
            name: name.unwrap_or_else(|| root.file_name().unwrap_or_default().display().to_string()),
            root: root.to_owned(),
            agents: listed.into_iter().chain([PathBuf::from("agents")]).map(|path| root.join(path)).collect(),
        }
    }
}
