//! Runs one hook's command in its agent's sandbox, with the event on stdin.

use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::AsyncWriteExt;

use super::file::CommandHook;
use crate::agent::Agent;
use crate::base::os;
use crate::sandbox::Launch;
use crate::services::shell::{Capture, Dialect, Ended, Form, LocalShell, command_env};

pub(super) const PROJECT_DIR: &str = "CLAUDE_PROJECT_DIR";
pub(super) const PLUGIN_ROOT: &str = "CLAUDE_PLUGIN_ROOT";

/// How much of each stream is kept. JSON with its middle cut out does not parse, so it is never misread.
const MAX_OUTPUT_BYTES: usize = 1 << 20;
/// How long output is still read once the command has ended, in case a daemon holds its pipes.
const MAX_DRAIN: Duration = Duration::from_secs(5);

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
    /// Dropping the future ends the command and all that it started.
    pub(super) async fn run(self, shell: &LocalShell, agent: &Agent) -> io::Result<Finished> {
        let _slot = shell.slots.acquire().await.ok();
        let mut tree = self.launch(shell, agent)?.spawn()?;
        let (stdin, stdout, stderr) = (tree.stdin.take(), tree.stdout.take(), tree.stderr.take());
        let (out, err) = (Capture::new(MAX_OUTPUT_BYTES), Capture::new(MAX_OUTPUT_BYTES));
        let fed = async {
            if let Some(mut stdin) = stdin {
                // A hook need not read its input.
                let _ = stdin.write_all(self.stdin.as_bytes()).await;
                let _ = stdin.flush().await;
            }
        };
        let piped = async { tokio::join!(fed, out.fill_from(stdout), err.fill_from(stderr)) };
        let ended = async {
            if let Ok(exit) = tokio::time::timeout(self.timeout, tree.wait()).await {
                return exit.map(|exit| Ended { exit, timed_out: false });
            }
            tree.terminate();
            tree.wait().await.map(|exit| Ended { exit, timed_out: true })
        };
        tokio::pin!(piped, ended);
        let ended = tokio::select! {
            ended = &mut ended => {
                let _ = tokio::time::timeout(MAX_DRAIN, &mut piped).await;
                ended?
            }
            _ = &mut piped => ended.await?,
        };
        Ok(Finished { ended, stdout: out.take(), stderr: err.take() })
    }

    fn launch(&self, shell: &LocalShell, agent: &Agent) -> io::Result<Launch> {
        let (hook, policy) = (self.hook, agent.policy(agent.command_mode()));
        let invocation = if hook.args.is_some() {
            let words: Vec<_> = hook.words().map(|word| expand(word, &self.folders)).collect();
            shell.invocation(&hook.dialect.exec(&words), hook.dialect, &Form::Arguments(words))?
        } else {
            shell.invocation(&self.script(), hook.dialect, &Form::Tool)?
        };
        let mut env = command_env(&shell.env, &shell.scope, &policy);
        env.extend(self.folders.iter().map(|(name, path)| ((*name).into(), path.into())));
        Ok(Launch {
            program: invocation.program,
            args: invocation.args,
            cwd: self.cwd.to_owned(),
            env,
            policy: Some(policy),
            pipe_stdin: true,
            grace: shell.grace,
        })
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
