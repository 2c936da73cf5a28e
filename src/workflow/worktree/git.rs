//! Runs git confined, since a child may have planted hooks, filters or a monitor for it to start.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};

use crate::base::{Environment, os};
use crate::sandbox::{self, Launch, Mode, Policy, ProcessLock};

/// All that git inherits, so no key reaches a filter, and no `GIT_INDEX_FILE` leads to the user's index.
const INHERITED: [&str; 14] = [
    "PATH",
    "HOME",
    "TZ",
    "XDG_CONFIG_HOME",
    "GIT_AUTHOR_EMAIL",
    "GIT_AUTHOR_NAME",
    "GIT_CEILING_DIRECTORIES",
    "GIT_COMMITTER_EMAIL",
    "GIT_COMMITTER_NAME",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
    "GIT_SSL_CAINFO",
];

/// Programs need these to start there, and git to find the user's settings.
const INHERITED_ON_WINDOWS: [&str; 12] = [
    "APPDATA",
    "COMSPEC",
    "HOMEDRIVE",
    "HOMEPATH",
    "LOCALAPPDATA",
    "PATHEXT",
    "PROGRAMDATA",
    "SYSTEMDRIVE",
    "SYSTEMROOT",
    "TEMP",
    "TMP",
    "USERPROFILE",
];

const SETTINGS: [&str; 7] = [
    os::NO_GIT_HOOKS,
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.quotePath=false",
    "core.sparseCheckout=false",
    "i18n.commitEncoding=UTF-8",
    "submodule.recurse=false",
];

/// A worktree lies deeper than the user's checkout. A child may write LF where `core.autocrlf` would check out CRLF.
const SETTINGS_ON_WINDOWS: [&str; 2] = ["core.longpaths=true", "core.safecrlf=false"];

#[derive(Clone)]
pub(in crate::workflow) struct Git {
    env: Vec<(OsString, OsString)>,
    /// `--git-dir` and `--work-tree`, once they are known.
    location: Vec<OsString>,
    settings: Vec<&'static str>,
    /// Git runs in its workspace.
    policy: Policy,
    stop_delay: Duration,
}

/// What a command printed, without the last newline.
pub(in crate::workflow) struct Printed {
    pub stdout: Vec<u8>,
    /// It exited with 1, which for some commands means "no" and not an error.
    pub said_no: bool,
    complaint: io::Error,
}

impl Git {
    /// Finds the repository around `cwd`, and can write nothing.
    pub(super) fn searching_from(cwd: &Path, env: &Environment) -> Self {
        Self {
            env: env.inherited().filter(|(name, _)| is_inherited(name)).collect(),
            location: Vec::new(),
            settings: SETTINGS
                .into_iter()
                .chain(SETTINGS_ON_WINDOWS.into_iter().filter(|_| os::WINDOWS))
                .collect(),
            policy: Policy::read_only(cwd.to_owned(), env.home.secrets()),
            stop_delay: Duration::ZERO,
        }
    }

    pub(super) fn at(&self, git_dir: &Path, work_tree: &Path) -> Self {
        let location = vec!["--git-dir".into(), git_dir.into(), "--work-tree".into(), work_tree.into()];
        let policy = Policy { workspace: work_tree.to_owned(), ..self.policy.clone() };
        Self { location, policy, ..self.clone() }
    }

    /// Lets git write its work tree and these folders.
    pub(super) fn writing(mut self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        self.policy.mode = Mode::WorkspaceWrite;
        self.policy.also_writable.extend(folders);
        self
    }

    pub(super) fn holding(mut self, lock: ProcessLock) -> Self {
        self.policy.lock = Some(lock);
        self
    }

    /// Gives git this long to finish if it is cancelled, or qdsh dies.
    pub(super) fn finishing_within(self, stop_delay: Duration) -> Self {
        Self { stop_delay, ..self }
    }

    /// Commits as `qdsh` if the user has no identity. Git's own variables still come first.
    pub(super) async fn with_identity(mut self) -> io::Result<Self> {
        for (key, fallback) in [("user.name", "user.name=qdsh"), ("user.email", "user.email=qdsh@localhost")]
        {
            if self.ask(&["config", "--get", key], None).await?.stdout.is_empty() {
                self.settings.push(fallback);
            }
        }
        Ok(self)
    }

    pub(super) fn is_secret(&self, path: &Path) -> bool {
        self.policy.is_secret(path)
    }

    pub(in crate::workflow) async fn text(&self, args: &[&str]) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args).await?).into_owned())
    }

    pub(super) async fn path(&self, rev_parse_option: &str) -> io::Result<PathBuf> {
        os::canonicalize(
            self.policy.workspace.join(path_of(&self.run(&["rev-parse", rev_parse_option]).await?)),
        )
    }

    pub(in crate::workflow) async fn run(&self, args: &[&str]) -> io::Result<Vec<u8>> {
        self.ask(args, None).await?.into_stdout()
    }

    pub(in crate::workflow) async fn feed(&self, args: &[&str], input: &[u8]) -> io::Result<Vec<u8>> {
        self.ask(args, Some(input)).await?.into_stdout()
    }

    /// Like [`run`](Self::run), but exit status 1 is no error.
    pub(in crate::workflow) async fn ask(&self, args: &[&str], input: Option<&[u8]>) -> io::Result<Printed> {
        let rest = self.settings.iter().flat_map(|setting| ["-c", setting]).chain(args.iter().copied());
        // With no sandbox, only the user's own commands and runs with full access get this far.
        let mode = if sandbox::missing().is_some() { Mode::DangerFullAccess } else { self.policy.mode };
        let mut tree = Launch {
            program: "git".into(),
            args: self.location.iter().cloned().chain(rest.map(OsString::from)).collect(),
            cwd: self.policy.workspace.clone(),
            env: self.env.clone(),
            policy: Some(Policy { mode, ..self.policy.clone() }),
            pipe_stdin: input.is_some(),
            grace: Duration::from_secs(1),
        }
        .spawn_with_stop_delay(self.stop_delay)?;
        let stdin = tree.stdin.take();
        let write = async {
            if let Some((mut stdin, input)) = stdin.zip(input) {
                // If git stops reading, its exit status says why.
                let _ = stdin.write_all(input).await;
            }
            Ok(())
        };
        let ((), mut stdout, stderr, exit) =
            tokio::try_join!(write, read_all(tree.stdout.take()), read_all(tree.stderr.take()), tree.wait())?;
        let complaint = complaint(args[0], &String::from_utf8_lossy(&stderr));
        stdout.pop_if(|byte| *byte == b'\n');
        match exit.code {
            Some(code @ (0 | 1)) => Ok(Printed { stdout, said_no: code == 1, complaint }),
            _ => Err(complaint),
        }
    }
}

impl Printed {
    pub(in crate::workflow) fn into_stdout(self) -> io::Result<Vec<u8>> {
        if self.said_no { Err(self.complaint) } else { Ok(self.stdout) }
    }
}

fn is_inherited(name: &OsStr) -> bool {
    let name = os::var_name(name.to_str().unwrap_or_default());
    INHERITED.contains(&&*name) || (os::WINDOWS && INHERITED_ON_WINDOWS.contains(&&*name))
}

fn complaint(command: &str, stderr: &str) -> io::Error {
    let is_full =
        ["No space left", "quota exceeded", "Out of diskspace"].iter().any(|sign| stderr.contains(sign));
    let kind = if is_full { io::ErrorKind::StorageFull } else { io::ErrorKind::Other };
    let is_cause = |line: &&str| line.starts_with("error:") || line.starts_with("fatal:");
    let mut causes: Vec<_> = stderr.lines().filter(is_cause).take(3).collect();
    if causes.is_empty() {
        causes.push(stderr.trim().lines().last().unwrap_or("it failed"));
    }
    io::Error::new(kind, format!("git {command}: {}", causes.join("; ")))
}

/// The items of a list that git printed with `-z`.
pub(in crate::workflow) fn fields(printed: &[u8]) -> impl Iterator<Item = &[u8]> {
    printed.split(|byte| *byte == 0).filter(|field| !field.is_empty())
}

pub(in crate::workflow) fn path_of(bytes: &[u8]) -> PathBuf {
    os::path_from_bytes(bytes)
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.expect("a tree starts with both pipes").read_to_end(&mut bytes).await?;
    Ok(bytes)
}
