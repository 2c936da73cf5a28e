//! The environment of the process: variables, working directory, home folder and credentials.

use std::borrow::Borrow;
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::dotenv::Dotenv;
use super::{Home, Problem, Warnings, os};

/// Keys by the name of their variable.
pub(crate) type Keys = BTreeMap<String, String>;

/// The file of stored keys. It is YAML, so `config` implements this.
pub(crate) trait CredentialStore: Send + Sync {
    /// What the file holds now. While it is broken, the keys last read stay in use.
    fn current(&self, warnings: &Warnings) -> Arc<Keys>;

    /// Writes one key, or with `None` removes it.
    fn store(&self, name: &str, key: Option<&str>) -> Result<(), Problem>;

    fn check(&self) -> Result<(), Problem>;
}

#[derive(Clone)]
pub(crate) struct Environment {
    pub home: Home,
    pub cwd: PathBuf,
    pub warnings: Warnings,
    /// What followed the launcher's flags, if the profile's app was started and not a command.
    pub app_args: Vec<String>,
    inherited: BTreeMap<OsString, OsString>,
    credentials: Arc<dyn CredentialStore>,
    project_env: Dotenv,
    home_env: Dotenv,
}

impl Environment {
    pub(crate) fn of_process(
        open_store: fn(&Home) -> Arc<dyn CredentialStore>,
        warnings: Warnings,
    ) -> Result<Self, Problem> {
        let cwd = os::current_dir()
            .map_err(|error| Problem::new(format!("cannot use the current folder: {error}")))?;
        let inherited: BTreeMap<_, _> = std::env::vars_os().collect();
        let home = Home::of_process()?;
        Ok(Self::new(open_store(&home), home, cwd, inherited, warnings))
    }

    pub(crate) fn new(
        credentials: Arc<dyn CredentialStore>,
        home: Home,
        cwd: PathBuf,
        inherited: BTreeMap<OsString, OsString>,
        warnings: Warnings,
    ) -> Self {
        let home_env = Dotenv::trusted(home.dotenv(), &warnings);
        let project_env = if os::canonicalize(home.root()).is_ok_and(|root| root == cwd) {
            Dotenv::empty(home.dotenv())
        } else {
            Dotenv::untrusted(cwd.join(".env"), &home_env.path, &warnings)
        };
        Self { home, cwd, warnings, app_args: Vec::new(), inherited, credentials, project_env, home_env }
    }

    /// The same environment with another working directory, and that directory's `.env`.
    pub(crate) fn with_cwd(&self, cwd: &Path) -> Self {
        let moved = Self::new(
            self.credentials.clone(),
            self.home.clone(),
            cwd.to_owned(),
            self.inherited.clone(),
            self.warnings.clone(),
        );
        Self { app_args: self.app_args.clone(), ..moved }
    }

    /// Only the variables that the process was given.
    pub(crate) fn without_dotenv(&self) -> Self {
        let empty = || Dotenv::empty(self.home.dotenv());
        Self { project_env: empty(), home_env: empty(), ..self.clone() }
    }

    pub(crate) fn with_warnings(&self, warnings: Warnings) -> Arc<Self> {
        Arc::new(Self { warnings, ..self.clone() })
    }

    /// The `.env` file that [`var`](Self::var) reads `name` from, unless the process has it.
    pub(crate) fn file_of_var(&self, name: &str) -> Option<&Path> {
        self.inherited_var(name).is_none().then_some(self.home_env.path.as_path())
    }

    /// A variable that may configure qdsh, so never one from the project's `.env`. A blank one counts as unset.
    pub(crate) fn var(&self, name: &str) -> Option<&str> {
        self.inherited_var(name).or_else(|| non_blank(lookup(&self.home_env.vars, name)?))
    }

    fn inherited_var(&self, name: &str) -> Option<&str> {
        non_blank(lookup::<_, OsStr, _>(&self.inherited, name.as_ref())?.to_str()?)
    }

    /// An API key from the process environment, else the credentials file, the project's `.env` or the home's `.env`.
    pub(crate) fn credential(&self, name: &str) -> Option<String> {
        self.find_credential(name).map(|(key, _)| key)
    }

    /// An API key and the file that it came from, which is `None` for the process environment.
    pub(crate) fn find_credential(&self, name: &str) -> Option<(String, Option<PathBuf>)> {
        if let Some(key) = self.inherited_var(name) {
            return Some((key.to_owned(), None));
        }
        let stored = self.credentials.current(&self.warnings);
        let files = [
            (&*stored, &self.home.credentials()),
            (&self.project_env.vars, &self.project_env.path),
            (&self.home_env.vars, &self.home_env.path),
        ];
        files
            .into_iter()
            .find_map(|(keys, path)| Some((non_blank(lookup(keys, name)?)?.to_owned(), Some(path.clone()))))
    }

    /// Writes a key to the credentials file, or with `None` removes it.
    pub(crate) fn store_credential(&self, name: &str, key: Option<&str>) -> Result<(), Problem> {
        if self.inherited_var(name).is_some() {
            let cause = format!("{name} is set in the environment, which comes before any stored key");
            return Err(Problem::new(cause).fix(format!("unset {name}, and start again")));
        }
        self.credentials.store(name, key)
    }

    /// Every key in the credentials file.
    pub(crate) fn stored_keys(&self) -> Keys {
        Keys::clone(&self.credentials.current(&self.warnings))
    }

    pub(crate) fn check_credentials(&self) -> Result<(), Problem> {
        self.credentials.check()
    }

    /// What `process.env` shows: inherited over the project's `.env` over the home's.
    pub(crate) fn plugin_vars(&self) -> BTreeMap<String, String> {
        let text = |text: &OsString| text.to_string_lossy().into_owned();
        let inherited = self.inherited.iter().map(|(name, value)| (text(name), text(value)));
        let all =
            self.home_env.vars.clone().into_iter().chain(self.project_env.vars.clone()).chain(inherited);
        let latest: BTreeMap<_, _> = all.map(|var| (os::var_name(&var.0).into_owned(), var)).collect();
        latest.into_values().collect()
    }

    /// The variables that qdsh itself was started with, API keys included.
    pub(crate) fn inherited(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.inherited.clone().into_iter()
    }
}

/// On Windows, the name of a variable may be in any letter case.
fn lookup<'a, K, N, V>(vars: &'a BTreeMap<K, V>, name: &N) -> Option<&'a V>
where
    K: Borrow<N> + AsRef<OsStr> + Ord,
    N: AsRef<OsStr> + Ord + ?Sized,
{
    match vars.get(name) {
        None if os::WINDOWS => {
            let is_same = |key: &K| AsRef::<OsStr>::as_ref(key).eq_ignore_ascii_case(name);
            vars.iter().find_map(|(key, value)| is_same(key).then_some(value))
        }
        found => found,
    }
}

fn non_blank(value: &str) -> Option<&str> {
    Some(value.trim()).filter(|value| !value.is_empty())
}

pub(crate) fn expand_tilde(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.to_owned(),
    }
}
