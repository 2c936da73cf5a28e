//! The surroundings of the process, read once and passed down.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use super::{Home, Problem, Warnings};

pub(crate) struct Environment {
    pub home: Home,
    pub cwd: PathBuf,
    pub warnings: Warnings,
    inherited: BTreeMap<OsString, OsString>,
}

impl Environment {
    pub(crate) fn of_process(warnings: Warnings) -> Result<Self, Problem> {
        let cwd = std::env::current_dir()
            .map_err(|error| Problem::new(format!("cannot use the current folder: {error}")))?;
        let inherited: BTreeMap<_, _> = std::env::vars_os().collect();
        let root = match inherited.get(OsStr::new("DSH_HOME")).filter(|root| !root.is_empty()) {
            Some(root) => expand_tilde(Path::new(root)),
            None => std::env::home_dir()
                .ok_or_else(|| Problem::new("there is no home folder").fix("set DSH_HOME"))?
                .join(".dsh"),
        };
        Ok(Self { home: Home::new(cwd.join(root)), cwd, warnings, inherited })
    }

    /// A variable that may steer qdsh. A blank one counts as unset.
    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        self.inherited.get(OsStr::new(name))?.to_str().map(str::trim).filter(|value| !value.is_empty())
    }

    /// What qdsh itself was started with, keys included.
    pub(crate) fn inherited(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.inherited.clone().into_iter()
    }
}

fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
