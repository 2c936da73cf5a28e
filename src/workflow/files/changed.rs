//! `--since`: the files that have changed since the checkout forked from a ref.

use std::io;

use super::FileSet;
use crate::base::{Environment, Problem, os};
use crate::workflow::worktree::{Repository, fields, path_of};

const UNSHALLOW: &str = "this is a shallow clone; fetch every branch with its history, as `fetch-depth: 0` does on \
    GitHub Actions and `GIT_DEPTH: 0` on GitLab";

pub(crate) struct Changes {
    /// The id of the merge base.
    pub base: String,
    pub files: FileSet,
}

/// Committed, uncommitted and new files in the workspace. A renamed file has its new name.
pub(crate) async fn changed_since(reference: &str, env: &Environment) -> Result<Changes, Problem> {
    // Git would read a leading dash as an option.
    if reference.trim().is_empty() || reference.starts_with('-') || reference.contains("..") {
        return Err(Problem::new(format!("--since '{reference}' names no commit"))
            .fix("give one branch, tag or commit, such as origin/main"));
    }
    let repository = Repository::around(&env.cwd, env, "--since").await.map_err(Problem::new)?;
    let base = merge_base(&repository, reference).await?;

    let diff = ["diff", "--name-only", "-z", "--no-renames", "--ignore-submodules=all", &base, "--"];
    // Without this setting, a file that was only touched would count.
    let diff = [&["-c", "diff.autoRefreshIndex=true"], &diff[..]].concat();
    let untracked = ["ls-files", "-z", "--others", "--exclude-standard"];
    let (changed, new) =
        tokio::try_join!(repository.git.run(&diff), repository.git.run(&untracked)).map_err(failed)?;

    let mut files = FileSet::new(&env.cwd);
    for path in fields(&changed).chain(fields(&new)).map(path_of) {
        // `add` skips what has been deleted.
        if let Ok(path) = path.strip_prefix(&repository.prefix) {
            files.add(path);
        }
    }
    // CI often keeps qdsh's home inside the checkout, where its files would all be new.
    if let Some(home) = os::canonicalize(env.home.root()).ok().filter(|home| !env.cwd.starts_with(home)) {
        files.remove(|_, real| real.starts_with(&home));
    }
    Ok(Changes { base, files })
}

async fn merge_base(repository: &Repository, reference: &str) -> Result<String, Problem> {
    // For some unknown names, such as a reflog entry that is too old, git fails without a message.
    let Ok(Some(commit)) = repository.resolve(&format!("{reference}^{{commit}}")).await else {
        let remote = format!("origin/{reference}");
        let fix = match repository.resolve(&format!("refs/remotes/{remote}")).await {
            Ok(Some(_)) => format!("did you mean `{remote}`?"),
            _ if is_shallow(repository) => UNSHALLOW.to_owned(),
            _ => "give one branch, tag or commit; `git branch --all` lists the branches".to_owned(),
        };
        return Err(Problem::new(format!("--since: there is no commit `{reference}`")).fix(fix));
    };
    let printed = repository.git.ask(&["merge-base", &commit, "HEAD"], None).await.map_err(failed)?;
    if printed.said_no {
        let fix =
            if is_shallow(repository) { UNSHALLOW } else { "name the branch that this one started from" };
        return Err(
            Problem::new(format!("--since: `{reference}` and HEAD have no commit in common")).fix(fix)
        );
    }
    Ok(String::from_utf8_lossy(&printed.stdout).into_owned())
}

fn is_shallow(repository: &Repository) -> bool {
    repository.common.join("shallow").exists()
}

fn failed(error: io::Error) -> Problem {
    Problem::new(format!("--since: {error}"))
}
