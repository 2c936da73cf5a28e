//! A package that has been fetched, and what its `package.json` says.

use std::collections::BTreeMap;
use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::Value;

use super::files::Files;
use super::source::is_built_in;
use crate::base::{Position, Problem, SourceFile, check_size, decode, os};

pub(super) const MANIFEST: &str = "package.json";
pub(super) const MODULES: &str = "node_modules";
/// The limit for a `package.json`, whose tree takes many times the memory of its text, and for a packed patch.
const MAX_TEXT_BYTES: u64 = 8 << 20;
/// What dsh's page gives to a plugin's browser half.
const BROWSER_PEERS: [&str; 2] = ["react", "react-dom"];

/// Any field of a published manifest may be malformed, so a field is read only when it is needed.
/// `engines` never is.
pub(super) struct Manifest {
    pub name: String,
    pub version: String,
    pub json: Value,
}

impl Manifest {
    pub(super) fn parse(file: &Arc<SourceFile>) -> Result<Self, Problem> {
        check_size(file.text.len() as u64, MAX_TEXT_BYTES)
            .map_err(super::cannot("read", Path::new(&file.name)))?;
        let invalid = |cause: &dyn fmt::Display, line| {
            Problem::new(format!("invalid {MANIFEST}: {cause}")).at(&Position::line_of(file, line))
        };
        let json: Value = serde_json::from_str(&file.text).map_err(|error| invalid(&error, error.line()))?;
        if !json.is_object() {
            return Err(invalid(&"it must be an object", 1));
        }
        let [name, version] =
            ["name", "version"].map(|key| json[key].as_str().unwrap_or_default().to_owned());
        Ok(Self { name, version, json })
    }

    pub(super) fn read(dir: &Path) -> Result<Self, Problem> {
        Self::parse(&SourceFile::read(&dir.join(MANIFEST))?)
    }

    /// The dependencies that need installing, with their specs.
    pub(super) fn dependencies(&self) -> BTreeMap<&str, &str> {
        let all = self.json["dependencies"].as_object().into_iter().flatten();
        all.filter(|(name, _)| !is_built_in(name) && self.json["optionalDependencies"].get(name).is_none())
            .map(|(name, spec)| (name.as_str(), spec.as_str().unwrap_or_default()))
            .collect()
    }

    /// The peer dependencies that are required, and that are neither dsh's nor among the other dependencies.
    pub(super) fn peers(&self) -> BTreeMap<&str, &str> {
        let is_needed = |name: &str| {
            let is_listed = |field: &str| self.json[field].get(name).is_some();
            !(is_built_in(name) || is_listed("dependencies") || is_listed("optionalDependencies"))
                && self.json["peerDependenciesMeta"][name]["optional"] != true
                && !(self.json.pointer("/dsh/client").is_some() && BROWSER_PEERS.contains(&name))
        };
        let all = self.json["peerDependencies"].as_object().into_iter().flatten();
        all.filter(|(name, _)| is_needed(name))
            .map(|(name, spec)| (name.as_str(), spec.as_str().unwrap_or_default()))
            .collect()
    }

    /// `dsh.bundle.patch`, which makes a package a bundle.
    pub(super) fn patch(&self) -> Option<&Value> {
        self.json.pointer("/dsh/bundle/patch")
    }
}

impl fmt::Display for Manifest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(format!("{} {}", self.name, self.version).trim_end())
    }
}

pub(super) enum Body {
    Files(Files),
    /// A folder that stays where it is.
    Link(PathBuf),
}

impl Body {
    pub(super) fn has(&self, path: &str) -> bool {
        match self {
            Self::Files(files) => files.get(Path::new(path)).is_some(),
            Self::Link(dir) => dir.join(path).is_file(),
        }
    }

    /// `owner` names the package in messages.
    pub(super) fn text(&self, owner: &str, path: &str) -> Result<Arc<SourceFile>, Problem> {
        match self {
            Self::Link(dir) => SourceFile::read(&dir.join(path).components().collect::<PathBuf>()),
            Self::Files(files) => {
                let name = format!("{owner}/{}", path.trim_start_matches("./"));
                let bytes = files.get(Path::new(path));
                let bytes = bytes.ok_or_else(|| Problem::new(format!("{owner} holds no {path}")))?;
                let text = check_size(bytes.len() as u64, MAX_TEXT_BYTES)
                    .and_then(|()| decode(bytes))
                    .map_err(super::cannot("read", Path::new(&name)))?;
                Ok(SourceFile::embedded(&name, &text))
            }
        }
    }
}

pub(super) struct Package {
    pub manifest: Manifest,
    pub body: Body,
    /// What the profile's `dependencies` records.
    pub spec: String,
    /// The folder that it came from, which its `file:` dependencies are relative to.
    pub folder: Option<PathBuf>,
}

/// Where Node finds `name` from the folder `from`.
pub(super) fn resolve(from: &Path, name: &str) -> Option<PathBuf> {
    let mut places = from.ancestors().map(|dir| dir.join(MODULES).join(name));
    os::canonicalize(places.find(|dir| dir.join(MANIFEST).is_file())?).ok()
}
