//! The branch itself: what must hold before a run may use it, and how it moves.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;

use std::collections::HashSet;
use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use sha2::{Digest, Sha256};

use crate::agent::Spec;
use crate::base::{Problem, os};
use crate::sandbox::{self, Mode};
use crate::workflow::command;
use crate::workflow::journal::{BranchOptions, list};
use crate::workflow::worktree::{Repository, fields, path_of};

/// The first with `merge-tree --write-tree`.
const OLDEST_GIT: (u32, u32) = (2, 38);

/// A branch that this process alone may move.
pub(crate) struct Branch {
    pub(in crate::workflow) repository: Arc<Repository>,
    pub(in crate::workflow) options: BranchOptions,
    /// Its commit, or `HEAD` if it does not exist yet.
    pub(in crate::workflow) tip: String,
    pub(super) exists: bool,
    _lock: File,
}

impl Branch {
    /// Finds whatever would stop the run, before anything is paid. It creates no branch.
    pub(crate) async fn open(mut options: BranchOptions, spec: &Spec) -> Result<Self, Problem> {
        let name = options.name.clone();
        // Git keeps a branch in a file of its name.
        os::check_names(Path::new(&name))
            .map_err(|cause| Problem::new(cause).fix("give the branch another name"))?;
        if spec.mode() == Mode::ReadOnly {
            return Err(Problem::new(format!("a read-only run cannot write the branch `{name}`")));
        }
        sandbox::require(spec.mode())
            .map_err(|cause| Problem::new(format!("--branch runs git, and {cause}")))?;
        for (what, given) in [("check", &options.check), ("setup", &options.setup)] {
            let Some(given) = given else { continue };
            given.command.validate().map_err(|cause| Problem::new(format!("{what}: {cause}")))?;
            if given.guarded {
                command::check_available(spec.clone()).await.map_err(Problem::new)?;
            }
        }
        let repository =
            Repository::around(&spec.cwd, &spec.preset.host.env, "--branch").await.map_err(Problem::new)?;
        let unusable = |error: io::Error| Problem::new(format!("cannot use the branch `{name}`: {error}"));
        check_version(&repository.git.text(&["version"]).await.map_err(unusable)?)?;
        let reference = format!("refs/heads/{name}");
        let is_odd = name.starts_with('-') || ["HEAD", "@"].contains(&name.as_str());
        if is_odd || repository.git.run(&["check-ref-format", &reference]).await.is_err() {
            return Err(Problem::new(format!("{name:?} cannot be the name of a branch"))
                .fix("use a name such as fix-types"));
        }
        let lock = lock(&repository.common, &name).map_err(|error| match error.kind() {
            io::ErrorKind::WouldBlock => {
                Problem::new(format!("another run is working on the branch `{name}`"))
                    .fix("wait for it to end, or choose another branch")
            }
            _ => unusable(error),
        })?;
        let found = repository.resolve(&reference).await.map_err(unusable)?;
        let exists = found.is_some();
        let tip = match found {
            Some(tip) => tip,
            None => repository.head().await.map_err(unusable)?,
        };
        options.base = options.base.filter(|_| exists).or(Some(tip.clone()));
        let branch = Self { repository: Arc::new(repository), options, tip, exists, _lock: lock };
        branch.refuse_if_checked_out().await.map_err(unusable)?;
        Ok(branch)
    }

    /// What the user may expect the run to see, and it will not. `files` start at the workspace.
    pub(crate) async fn warnings(&self, files: &[&str]) -> io::Result<Vec<String>> {
        let Repository { git, prefix, top, .. } = &*self.repository;
        let (name, mut warnings) = (&self.options.name, Vec::new());
        // The index is not ours to refresh, and a sparse checkout is not a change.
        let status = ["--no-optional-locks", "-c", "core.sparseCheckout=true", "status", "--porcelain", "-z"];
        if !git.run(&status).await?.is_empty() {
            warnings.push(format!(
                "the checkout has uncommitted changes, which the run on `{name}` does not see"
            ));
        }
        if !files.is_empty() {
            let listed = git.run(&["ls-tree", "-r", "-z", "--name-only", "--full-tree", &self.tip]).await?;
            let tracked: HashSet<_> = fields(&listed).map(|path| top.join(path_of(path))).collect();
            let is_missing = |file: &PathBuf| !tracked.contains(&top.join(prefix).join(file));
            let missing: Vec<_> = files.iter().map(PathBuf::from).filter(is_missing).collect();
            if !missing.is_empty() {
                warnings.push(format!("the branch `{name}` lacks these files: {}", list(&missing)));
            }
        }
        Ok(warnings)
    }

    /// The commits that the branch has gained since the run began.
    pub(in crate::workflow) async fn commits(&self) -> io::Result<HashSet<String>> {
        let base = format!("^{}", self.options.base.as_ref().unwrap_or(&self.tip));
        let listed =
            self.repository.git.text(&["rev-list", "--ignore-missing", &self.tip, &base, "--"]).await?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    fn reference(&self) -> String {
        format!("refs/heads/{}", self.options.name)
    }

    /// Moving such a branch would make that checkout look as if it undid the run's work.
    async fn refuse_if_checked_out(&self) -> io::Result<()> {
        let Repository { git, common, .. } = &*self.repository;
        let (listed, reference) =
            (git.run(&["worktree", "list", "--porcelain", "-z"]).await?, self.reference());
        let refusal = |place: &Path| {
            let fix = "switch to another branch there, or choose another name";
            Err(io::Error::other(format!("it is checked out in {}; {fix}", place.display())))
        };
        // Where file names ignore letter case, so do branches.
        let is_this = |other: &Path| os::same_path(other, Path::new(&reference));
        if let Some((place, _)) = checked_out(&listed).find(|(_, branch)| is_this(branch)) {
            return refusal(&place);
        }
        // During a rebase, `HEAD` is detached, and the branch is written at the end.
        let linked =
            common.join("worktrees").read_dir().into_iter().flatten().flatten().map(|entry| entry.path());
        let rebases = linked
            .chain([common.clone()])
            .flat_map(|dir| ["rebase-merge", "rebase-apply"].map(|name| dir.join(name)));
        let is_ours = |rebase: &PathBuf| {
            fs::read_to_string(rebase.join("head-name")).is_ok_and(|head| is_this(Path::new(head.trim())))
        };
        rebases.into_iter().find(is_ours).map_or(Ok(()), |rebase| refusal(&rebase))
    }

    /// Takes up commits that somebody else has added, and says whether there were any.
    pub(super) async fn refresh(&mut self) -> io::Result<bool> {
        let now = self.repository.resolve(&self.reference()).await?;
        let now = now.ok_or_else(|| io::Error::other("somebody has deleted it"))?;
        if now == self.tip {
            return Ok(false);
        }
        if self.repository.git.ask(&["merge-base", "--is-ancestor", &self.tip, &now], None).await?.said_no {
            return Err(io::Error::other(format!(
                "somebody has moved it from {:.12} to {now:.12}",
                self.tip
            )));
        }
        self.tip = now;
        Ok(true)
    }

    /// Fails unless the branch is still where it was last seen.
    pub(super) async fn move_to(&mut self, commit: &str, reason: &str) -> io::Result<()> {
        self.refuse_if_checked_out().await?;
        let old = if self.exists { self.tip.as_str() } else { "" };
        self.repository
            .update_ref(&["--create-reflog", "-m", reason, &self.reference(), commit, old], "")
            .await?;
        (self.tip, self.exists) = (commit.to_owned(), true);
        Ok(())
    }
}

/// Reads `git worktree list --porcelain -z`, and gives each worktree that is on a branch, with that branch.
fn checked_out(listed: &[u8]) -> impl Iterator<Item = (PathBuf, PathBuf)> {
    let mut place = PathBuf::new();
    fields(listed).filter_map(move |field| {
        if let Some(path) = field.strip_prefix(b"worktree ") {
            place = path_of(path);
        }
        Some((place.clone(), path_of(field.strip_prefix(b"branch ")?)))
    })
}

/// The system releases it however the process ends.
fn lock(git_dir: &Path, branch: &str) -> io::Result<File> {
    let folder = git_dir.join("qdsh-locks");
    fs::create_dir_all(&folder)?;
    let key = Sha256::digest(os::path_bytes(&os::path_key(Path::new(branch))));
    let file =
        File::options().read(true).append(true).create(true).open(folder.join(hex::encode(&key[..16])))?;
    os::try_lock(&file)?;
    Ok(file)
}

fn check_version(printed: &str) -> Result<(), Problem> {
    let mut numbers = printed.split([' ', '.']).filter_map(|part| part.parse().ok());
    if numbers.next().zip(numbers.next()).is_some_and(|version| version >= OLDEST_GIT) {
        return Ok(());
    }
    let (major, minor) = OLDEST_GIT;
    Err(Problem::new(format!("--branch needs git {major}.{minor} or later, and this is {printed}"))
        .fix("upgrade git"))
}
