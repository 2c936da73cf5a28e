//! Finds the commits of other branches that a branch lacks, and prepares their copies.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;

use std::collections::HashSet;
use std::io;

use memchr::memmem;
use serde::Serialize;

use crate::base::{Problem, Problems};
use crate::workflow::branch::{Branch, Origin, Submission};
use crate::workflow::journal::Change;
use crate::workflow::worktree::{Commit, Repository, fields};

/// Names the commit that a copy was made from. As a header and not a trailer, it leaves the message as it was.
const ORIGINAL: &str = "qdsh-original";

/// A commit on one of the branches to land.
#[derive(Serialize)]
pub(crate) struct Original {
    /// The branch, as the user named it.
    pub from: String,
    pub commit: String,
    pub subject: String,
}

#[derive(Default)]
pub(crate) struct Sources {
    /// Those that have landed before.
    pub(super) present: Vec<Original>,
    /// Branch by branch, oldest first.
    pub(super) pending: Vec<(Original, Submission)>,
}

impl Sources {
    /// Reports every name that cannot be used, before anything lands.
    pub(crate) async fn read(names: &[String], branch: &Branch) -> Result<Self, Problems> {
        let (mut sources, mut seen, mut problems) = (Self::default(), HashSet::new(), Problems::default());
        for name in names {
            problems.0.extend(sources.add(name, branch, &mut seen).await.err());
        }
        problems.into_result().map(|()| sources)
    }

    pub(crate) fn pending(&self) -> usize {
        self.pending.len()
    }

    /// `seen` has the commits of the branches before this one, which may share some with it.
    async fn add(&mut self, name: &str, branch: &Branch, seen: &mut HashSet<String>) -> Result<(), Problem> {
        let (git, tip) = (&branch.repository.git, &branch.tip);
        let unreadable = |error: io::Error| Problem::new(format!("cannot read the branch `{name}`: {error}"));
        let Some(head) = resolve(&branch.repository, name).await.map_err(unreadable)? else {
            return Err(missing(&branch.repository, name).await);
        };
        // A merge counts as one change, so what was written to resolve it is not lost.
        let range = format!("{tip}..{head}");
        let listed = git.text(&["rev-list", "--reverse", "--first-parent", "--parents", &range, "--"]).await;
        let commits = listed.map_err(unreadable)?.lines().map(with_parent).collect::<Option<Vec<_>>>();
        let commits = commits.ok_or_else(|| {
            Problem::new(format!("`{name}` shares no history with `{}`", branch.options.name))
                .fix("if this clone is shallow, run `git fetch --unshallow`")
        })?;
        let Some(Commit { parent: fork, .. }) = commits.first() else { return Ok(()) };
        let gained = git.run(&["rev-list", "--header", &format!("{fork}..{tip}"), "--"]).await;
        let landed: HashSet<_> =
            fields(&gained.map_err(unreadable)?).map(|text| Raw::of(text).original()).collect();
        let committer = git.run(&["var", "GIT_COMMITTER_IDENT"]).await.map_err(unreadable)?;
        // A commit that merged to nothing has no copy, and would apply again if a later one has undone its change.
        let twins = match commits.iter().rfind(|commit| landed.contains(&commit.id)) {
            Some(latest) => git.text(&["cherry", tip, &latest.id]).await.map_err(unreadable)?,
            None => String::new(),
        };
        let twins: HashSet<_> = twins.lines().filter_map(|line| line.strip_prefix("- ")).collect();
        for commit in commits {
            let text = git.run(&["cat-file", "commit", &commit.id]).await.map_err(unreadable)?;
            let text = [commit.id.as_bytes(), b"\n", &text].concat();
            let raw = Raw::of(&text);
            if !seen.insert(raw.original()) {
                continue;
            }
            let original =
                Original { from: name.to_owned(), commit: commit.id.clone(), subject: raw.subject() };
            if landed.contains(&raw.original()) || twins.contains(commit.id.as_str()) {
                self.present.push(original);
            } else {
                self.pending
                    .push((original, Submission { commit, origin: Origin::Copy(raw.copy(&committer)) }));
            }
        }
        Ok(())
    }
}

/// Reads a line of `git rev-list --parents`. The queue needs only the ids.
fn with_parent(line: &str) -> Option<Commit> {
    let mut ids = line.split(' ').map(str::to_owned);
    Some(Commit { id: ids.next()?, parent: ids.next()?, paths: Vec::new(), change: Change::default() })
}

async fn resolve(repository: &Repository, name: &str) -> io::Result<Option<String>> {
    // Git would read these as an option, or as a commit to leave out.
    if name.starts_with(['-', '^']) {
        return Ok(None);
    }
    repository.resolve(&format!("{name}^{{commit}}")).await
}

async fn missing(repository: &Repository, name: &str) -> Problem {
    let args = ["for-each-ref", "--format=%(refname:short)", "refs/remotes"];
    let known = repository.git.text(&args).await.unwrap_or_default();
    let problem = Problem::new(format!("there is no branch `{name}`"));
    // A name that is merely near is not offered: it would be another shard's.
    match known.lines().find(|known| known.split_once('/').is_some_and(|(_, rest)| rest == name)) {
        Some(remote) => problem.fix(format!("did you mean `{remote}`?")),
        None => {
            problem.fix("check that it was pushed and fetched; even a shard with no changes makes its branch")
        }
    }
}

/// A commit as git stores it, after a line with its id. It need not be UTF-8.
struct Raw<'a> {
    head: &'a [u8],
    message: &'a [u8],
}

impl<'a> Raw<'a> {
    fn of(text: &'a [u8]) -> Self {
        let (head, rest) = text.split_at(memmem::find(text, b"\n\n").unwrap_or(text.len()));
        Self { head, message: rest.get(2..).unwrap_or_default() }
    }

    fn lines(&self) -> impl Iterator<Item = &'a [u8]> + use<'a> {
        self.head.split(|byte| *byte == b'\n')
    }

    /// The id of the commit that it is a copy of, or else its own.
    fn original(&self) -> String {
        let named = self.lines().find_map(|line| line.strip_prefix(ORIGINAL.as_bytes())?.strip_prefix(b" "));
        String::from_utf8_lossy(named.or(self.lines().next()).unwrap_or_default()).into_owned()
    }

    fn subject(&self) -> String {
        String::from_utf8_lossy(self.message).lines().next().unwrap_or_default().to_owned()
    }

    /// All of its copy but the tree and the parent. A signature would not hold for the copy, so it is dropped.
    fn copy(&self, committer: &[u8]) -> Vec<u8> {
        let header = |start: &[u8]| self.lines().find(|line| line.starts_with(start));
        let committer = [b"committer ", committer].concat();
        let original = format!("{ORIGINAL} {}", self.original());
        let headers =
            [header(b"author "), Some(&committer[..]), header(b"encoding "), Some(original.as_bytes())];
        let lines = headers.into_iter().flatten().chain([&b""[..], self.message]);
        lines.flat_map(|line| line.iter().chain(b"\n")).copied().collect()
    }
}
