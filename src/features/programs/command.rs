//! A program's command line, environment and sandbox, as its row gives them.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tempfile::TempDir;

use crate::agent::Agent;
use crate::base::os;
use crate::sandbox::{self, Launch, Mode, Policy};
use crate::services::shell::command_env;

/// A shorter value is no key, and hiding it would garble ordinary words.
const MIN_KEY_BYTES: usize = 8;

pub(crate) struct Command {
    /// That of the provider.
    pub(super) name: String,
    pub(super) program: PathBuf,
    pub(super) args: Vec<String>,
    pub(super) env: BTreeMap<String, String>,
    /// Canonical paths.
    pub(super) writable: Vec<PathBuf>,
    /// The time that it has to get ready for the task.
    pub(super) startup_timeout: Duration,
    /// The time that it has to exit once its input is closed.
    pub(super) exit_grace: Duration,
    pub(super) kill_grace: Duration,
}

/// What differs from one start of a command to the next.
pub(super) struct Start<'a> {
    pub cwd: &'a Path,
    pub mode: Mode,
    pub args: Vec<String>,
    /// A variable, and the folder that it names. The process may write there, and the folder ends with it.
    pub home: Option<(&'static str, TempDir)>,
}

impl Command {
    /// Also gives the folders that must last as long as the process.
    pub(super) fn launch(&self, agent: &Agent, start: Start<'_>) -> io::Result<(Launch, Vec<TempDir>)> {
        let Start { cwd, mode, args, home } = start;
        for folder in &self.writable {
            std::fs::create_dir_all(folder).map_err(|error| {
                io::Error::new(error.kind(), format!("cannot create {}: {error}", folder.display()))
            })?;
        }
        let temp = os::temp_folder()?;
        let homes = home.iter().map(|(_, folder)| folder.path().to_owned());
        let policy = Policy {
            mode,
            temp: Some(temp.path().to_owned()),
            also_writable: homes.chain(self.writable.iter().cloned()).collect(),
            ..agent.read_policy()
        };
        let mut env = command_env(&agent.host().env, &agent.scope, &policy);
        env.extend(self.variables());
        env.extend(home.iter().map(|(name, folder)| (name.into(), folder.path().into())));
        let launch = Launch {
            program: self.program.clone().into(),
            args: self.args.iter().chain(&args).map(Into::into).collect(),
            cwd: cwd.to_owned(),
            env,
            policy: Some(policy),
            pipe_stdin: true,
            grace: self.kill_grace,
        };
        Ok((launch, home.into_iter().map(|(_, folder)| folder).chain([temp]).collect()))
    }

    fn variables(&self) -> impl Iterator<Item = (OsString, OsString)> {
        self.env.iter().map(|(name, value)| (name.into(), value.into()))
    }

    /// Hides the keys of the row's `env` in text that goes to a model or into a log.
    pub(super) fn hide_keys(&self, text: &mut String) {
        let harmless = sandbox::scrub(self.variables(), &[]);
        for (name, value) in &self.env {
            let is_key = !name.starts_with("DSH_") && harmless.iter().all(|(kept, _)| *kept != **name);
            if is_key && value.len() >= MIN_KEY_BYTES {
                *text = text.replace(value.as_str(), "[redacted]");
            }
        }
    }
}
