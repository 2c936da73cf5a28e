//! The layout of `$DSH_HOME`, which qdsh shares with dsh. qdsh's own state stays under `qdsh/`.

use std::path::{Path, PathBuf};

use super::environment::expand_tilde;
use super::{Problem, os};

#[derive(Clone, Debug)]
pub(crate) struct Home(PathBuf);

impl Home {
    pub(crate) fn new(root: PathBuf) -> Self {
        Self(root)
    }

    /// `$DSH_HOME`, or else `~/.dsh`.
    pub(crate) fn of_process() -> Result<Self, Problem> {
        let root = match std::env::var_os("DSH_HOME").filter(|root| !root.is_empty()) {
            Some(root) => expand_tilde(Path::new(&root)),
            None => std::env::home_dir()
                .ok_or_else(|| Problem::new("there is no home folder").fix("set DSH_HOME"))?
                .join(".dsh"),
        };
        let root = std::env::current_dir().unwrap_or_default().join(root);
        // Git Bash sets it with slashes.
        Ok(Self::new(if os::WINDOWS { std::path::absolute(&root).unwrap_or(root) } else { root }))
    }

    pub(crate) fn root(&self) -> &Path {
        &self.0
    }

    pub(crate) fn profiles(&self) -> PathBuf {
        self.0.join("profiles")
    }

    pub(crate) fn presets(&self) -> PathBuf {
        self.0.join(".agent-presets")
    }

    pub(crate) fn workflows(&self) -> PathBuf {
        self.root().join("workflows")
    }

    pub(crate) fn state(&self) -> PathBuf {
        self.0.join("qdsh")
    }

    pub(crate) fn sessions(&self) -> PathBuf {
        self.state().join("sessions")
    }

    /// Images that plugins have saved.
    pub(crate) fn attachments(&self) -> PathBuf {
        self.state().join("attachments")
    }

    pub(crate) fn runs(&self) -> PathBuf {
        self.state().join("runs")
    }

    /// Held by each git that is writing a ref for a run.
    pub(crate) fn refs_lock(&self) -> PathBuf {
        self.state().join("refs.lock")
    }

    /// What `--reuse` answers from.
    pub(crate) fn replies(&self) -> PathBuf {
        self.state().join("replies")
    }

    /// Where the settings may be, in order of preference.
    pub(crate) fn settings(&self) -> [PathBuf; 3] {
        ["settings.yaml", "settings.yml", "settings.json"].map(|name| self.0.join(name))
    }

    pub(crate) fn credentials(&self) -> PathBuf {
        self.0.join(".credentials.yaml")
    }

    pub(crate) fn dotenv(&self) -> PathBuf {
        self.0.join(".env")
    }

    /// Beside the other key files, and not under `qdsh/`: a confined command cannot read what appears later in a
    /// folder that holds a secret.
    pub(crate) fn codex_tokens(&self) -> PathBuf {
        self.0.join(".qdsh-codex.json")
    }

    /// Files that hold keys, which no tool may read.
    pub(crate) fn secrets(&self) -> Vec<PathBuf> {
        vec![self.credentials(), self.dotenv(), self.codex_tokens()]
    }
}
