//! A set of files in which each has one name, however it was spelled or reached.

use std::collections::HashMap;
use std::path::{Component, Path, PathBuf};

use crate::base::{Warnings, os};

pub(crate) struct FileSet {
    workspace: PathBuf,
    /// The name of each file, by its path with links resolved.
    names: HashMap<PathBuf, PathBuf>,
}

impl FileSet {
    pub(super) fn new(workspace: &Path) -> Self {
        Self { workspace: workspace.to_owned(), names: HashMap::new() }
    }

    /// Adds the file at `path`, which starts at the workspace, and returns whether there is such a file.
    pub(super) fn add(&mut self, path: &Path) -> bool {
        let real = os::canonicalize(self.workspace.join(path)).ok().filter(|real| real.is_file());
        real.map(|real| self.add_resolved(path, real)).is_some()
    }

    /// Like [`add`](Self::add), for a caller that knows the `real` path.
    pub(super) fn add_resolved(&mut self, path: &Path, real: PathBuf) {
        let path = path.strip_prefix(&self.workspace).unwrap_or(path);
        let is_indirect = path.is_absolute() || path.components().any(|part| part == Component::ParentDir);
        let own_name = real.strip_prefix(&self.workspace).ok().map(Path::to_owned);
        let given: PathBuf = path.components().filter(|part| *part != Component::CurDir).collect();
        let name = match &own_name {
            Some(own_name) if is_indirect || os::same_path(own_name, &given) => own_name.clone(),
            _ => given,
        };
        // A file's own name wins over a link's, and the order of discovery never matters.
        let rank = |name: &PathBuf| (Some(name) != own_name.as_ref(), name.clone());
        if self.names.get(&real).is_none_or(|known| rank(&name) < rank(known)) {
            self.names.insert(real, name);
        }
    }

    /// Drops the files for which `is_unwanted(name, real)` holds, and returns whether there were any.
    pub(super) fn remove(&mut self, is_unwanted: impl Fn(&Path, &Path) -> bool) -> bool {
        let before = self.names.len();
        self.names.retain(|real, name| !is_unwanted(name, real));
        self.names.len() < before
    }

    pub(crate) fn intersection(mut self, other: Self) -> Self {
        self.names.retain(|real, _| other.names.contains_key(real));
        self
    }

    pub(crate) fn into_sorted_names(self, warnings: &Warnings) -> Vec<String> {
        let mut names = Vec::with_capacity(self.names.len());
        for name in self.names.into_values() {
            match name.to_str() {
                Some(_) => names.push(os::slashed(&name).into_owned()),
                None => warnings.warn(format_args!(
                    "{} is left out: a model cannot be given a name that is not UTF-8",
                    name.display()
                )),
            }
        }
        names.sort_unstable();
        names
    }
}
