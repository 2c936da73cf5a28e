//! Finds and reads instruction files, outermost folder first.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha1::{Digest, Sha1};

use crate::base::{Environment, os};
use crate::features::project;
use crate::services::untrusted;

/// The name shown for the user's global file, whatever its real path, so that the prompt is the same on every machine.
pub(super) const USER_FILE: &str = "$DSH_HOME/AGENTS.md";

pub(super) struct File {
    /// Relative to the project's root, or [`USER_FILE`].
    pub path: String,
    pub text: String,
    pub digest: String,
}

pub(super) struct Finder {
    pub env: Arc<Environment>,
    pub home: PathBuf,
    pub markers: Vec<String>,
    pub names: Vec<String>,
    pub most_bytes: u64,
}

impl Finder {
    /// The user's file, then those of `folders` and of each folder from the root to `cwd` or a `touched` one.
    pub(super) fn find(
        &self,
        cwd: &Path,
        mut folders: BTreeSet<PathBuf>,
        touched: &BTreeSet<PathBuf>,
    ) -> Vec<File> {
        let cwd = os::canonicalize(cwd).unwrap_or_else(|_| cwd.to_owned());
        let root = project::root(&cwd, &self.markers);
        for end in touched.iter().filter_map(|folder| os::canonicalize(folder).ok()).chain([cwd.clone()]) {
            folders.extend(end.strip_prefix(root).into_iter().flat_map(Path::ancestors).map(Path::to_owned));
        }
        let user_file = self.home.join("AGENTS.md");
        let mut files = Vec::from_iter(self.read(&user_file, USER_FILE.to_owned()));
        for folder in folders {
            let siblings = files.len();
            for name in self.names.iter().map(|name| folder.join(name)) {
                let path = root.join(&name);
                if !os::same_path(&path, &user_file)
                    && let Some(file) = self.read(&path, os::slashed(&name).into_owned())
                    && files[siblings..].iter().all(|sibling| sibling.digest != file.digest)
                {
                    files.push(file);
                }
            }
        }
        files
    }

    fn read(&self, path: &Path, name: String) -> Option<File> {
        path.symlink_metadata().ok()?;
        let skipped =
            |error: &_| self.env.warnings.warn(format_args!("{} is left out: {error}", path.display()));
        let text = untrusted::read(&self.env, path, self.most_bytes).inspect_err(skipped).ok()?;
        let text = text.trim();
        (!text.is_empty()).then(|| File {
            path: name,
            digest: hex::encode(Sha1::digest(text)),
            text: text.to_owned(),
        })
    }
}
