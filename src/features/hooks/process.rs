//! Runs one hook's command in its agent's sandbox, with the event on stdin.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use super::file::CommandHook;
use crate::agent::Agent;
use crate::base::os;
use crate::services::shell::{Capture, Command, Dialect, Ended, Form, LocalShell, Streams};

pub(super) const PROJECT_DIR: &str = "CLAUDE_PROJECT_DIR";
pub(super) const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

/// How much of each stream is kept. JSON with its middle cut out does not parse, so it is never misread.
const MAX_OUTPUT_BYTES: usize = 1 << 20;

/// Variables that name folders, such as [`PROJECT_DIR`].
pub(super) type Folders = Vec<(&'static str, PathBuf)>;

pub(super) struct Finished {
    pub ended: Ended,
    pub stdout: String,
    pub stderr: String,
}

pub(super) struct Process<'a> {
    pub hook: &'a CommandHook,
    pub cwd: &'a Path,
    pub folders: Folders,
    pub stdin: String,
    pub timeout: Duration,
}

impl Process<'_> {
    pub(super) async fn run(self, shell: &LocalShell, agent: &Arc<Agent>) -> io::Result<Finished> {
        let Self { hook, folders, .. } = &self;
        let (script, form) = if hook.args.is_some() {
            let words: Vec<_> = hook.words().map(|word| expand(word, folders)).collect();
            (hook.dialect.exec(&words), Form::Arguments(words))
        } else {
            (self.script(), Form::Tool)
        };
        let command = Command {
            agent: Arc::downgrade(agent),
            script,
            dialect: hook.dialect,
            form,
            cwd: self.cwd.to_owned(),
            env: folders
                .iter()
                .map(|(name, path)| ((*name).to_owned(), path.display().to_string()))
                .collect(),
            timeout: Some(self.timeout),
            policy: agent.policy(agent.command_mode()),
        };
        let streams =
            Streams { stdout: Capture::new(MAX_OUTPUT_BYTES), stderr: Capture::new(MAX_OUTPUT_BYTES) };
        let ended = shell.run_to_end(command, Some(&self.stdin), &streams).await?;
        Ok(Finished { ended, stdout: streams.stdout.take(), stderr: streams.stderr.take() })
    }

    /// A folder's path replaces `${NAME}` only if the shell can take none of it for syntax. The shell expands the rest.
    fn script(&self) -> String {
        let mut script = self.hook.command.clone();
        for (name, path) in &self.folders {
            let (variable, path) = (format!("${{{name}}}"), os::slashed(path));
            if path.chars().all(|c| c.is_alphanumeric() || "/:._-".contains(c)) {
                script = script.replace(&variable, &path);
            } else if self.hook.dialect == Dialect::Pwsh {
                script = script.replace(&variable, &format!("${{env:{name}}}"));
            }
        }
        script
    }
}

/// Replaces `${NAME}` in a word that no shell will read.
pub(super) fn expand(word: &str, folders: &[(&'static str, PathBuf)]) -> String {
    folders.iter().fold(word.to_owned(), |word, (name, path)| {
        word.replace(&format!("${{{name}}}"), &path.to_string_lossy())
    })
}
