//! Runs git in the sandbox, since a child may have configured hooks, filters or an fsmonitor that git would run.

use std::ffi::OsString;
use std::io;
use std::os::unix::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use tokio::io::{AsyncRead, AsyncReadExt};

use crate::base::Environment;
use crate::sandbox::{Launch, Mode, Policy};

/// The only variables that git inherits, so filters see no API key and `GIT_INDEX_FILE` cannot name the user's index.
const INHERITED: [&str; 9] = [
    "PATH",
    "HOME",
    "TZ",
    "XDG_CONFIG_HOME",
    "GIT_CEILING_DIRECTORIES",
    "GIT_CONFIG_GLOBAL",
    "GIT_CONFIG_NOSYSTEM",
    "GIT_CONFIG_SYSTEM",
    "GIT_EXEC_PATH",
];

const SETTINGS: [&str; 7] = [
    "core.hooksPath=/dev/null",
    "core.fsmonitor=false",
    "core.ignoreStat=false",
    "core.sparseCheckout=false",
    "submodule.recurse=false",
    "user.name=qdsh",
    "user.email=qdsh@localhost",
];

#[derive(Clone)]
pub(super) struct Git {
    env: Vec<(OsString, OsString)>,
    /// `--git-dir` and `--work-tree`, once they are known.
    location: Vec<OsString>,
    /// The sandbox policy. Its workspace is also git's working directory.
    policy: Policy,
}

impl Git {
    /// A read-only git that discovers the repository containing `cwd`.
    pub(super) fn searching_from(cwd: &Path, env: &Environment) -> Self {
        Self {
            env: env.inherited().filter(|(name, _)| INHERITED.iter().any(|kept| name == kept)).collect(),
            location: Vec::new(),
            policy: Policy {
                mode: Mode::ReadOnly,
                workspace: cwd.to_owned(),
                temp: None,
                also_writable: Vec::new(),
                secrets: env.home.secrets(),
            },
        }
    }

    pub(super) fn at(&self, git_dir: &Path, work_tree: &Path) -> Self {
        let location = vec!["--git-dir".into(), git_dir.into(), "--work-tree".into(), work_tree.into()];
        let policy = Policy { workspace: work_tree.to_owned(), ..self.policy.clone() };
        Self { env: self.env.clone(), location, policy }
    }

    /// Lets git write its work tree and these folders.
    pub(super) fn writing(mut self, folders: impl IntoIterator<Item = PathBuf>) -> Self {
        self.policy.mode = Mode::WorkspaceWrite;
        self.policy.also_writable.extend(folders);
        self
    }

    pub(super) async fn text(&self, args: &[&str]) -> io::Result<String> {
        Ok(String::from_utf8_lossy(&self.run(args).await?).into_owned())
    }

    pub(super) async fn path(&self, rev_parse_option: &str) -> io::Result<PathBuf> {
        let printed = OsString::from_vec(self.run(&["rev-parse", rev_parse_option]).await?);
        self.policy.workspace.join(printed).canonicalize()
    }

    /// What git printed, without the last newline.
    pub(super) async fn run(&self, args: &[&str]) -> io::Result<Vec<u8>> {
        let rest = SETTINGS.iter().flat_map(|setting| ["-c", setting]).chain(args.iter().copied());
        let mut tree = Launch {
            program: "git".into(),
            args: self.location.iter().cloned().chain(rest.map(OsString::from)).collect(),
            cwd: self.policy.workspace.clone(),
            env: self.env.clone(),
            policy: Some(self.policy.clone()),
            pipe_stdin: false,
            grace: Duration::from_secs(1),
        }
        .spawn()?;
        let (mut stdout, stderr, exit) =
            tokio::try_join!(read_all(tree.stdout.take()), read_all(tree.stderr.take()), tree.wait())?;
        if exit.code != Some(0) {
            let said = String::from_utf8_lossy(&stderr);
            let cause = said.trim().lines().last().unwrap_or("it failed");
            return Err(io::Error::other(format!("git {}: {cause}", args[0])));
        }
        stdout.pop_if(|byte| *byte == b'\n');
        Ok(stdout)
    }
}

async fn read_all(pipe: Option<impl AsyncRead + Unpin>) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    pipe.expect("a tree starts with both pipes").read_to_end(&mut bytes).await?;
    Ok(bytes)
}
