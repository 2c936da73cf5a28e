//! The `glob` and `grep` tools, run in this process on ripgrep's crates.

mod glob;
mod grep;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, Instant};

use globset::{GlobBuilder, GlobMatcher};
use ignore::{DirEntry, WalkState};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::Value;
use tokio_util::sync::CancellationToken;

use super::{Feature, Mount};
use crate::agent::{Call, Output, Scope, ToolError};
use crate::base::{Code, os};
use crate::services::fs::{FileKind, Fs, Skip, Target, Unreadable, Walk};
use crate::services::{need, spill};

/// The maximum number of paths or matches returned to a program, as opposed to the model.
const MAX_PROGRAM_RESULTS: usize = 20_000;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SearchTools {
    /// Over the cap, list files from every top-level folder in place of only the newest.
    #[serde(default)]
    sample_over_cap_glob_results: bool,
    glob_max_results: Option<NonZeroUsize>,
    grep_max_matches: Option<NonZeroUsize>,
    grep_max_line_bytes: Option<NonZeroUsize>,
    timeout_ms: Option<NonZeroU64>,
}

impl Feature for SearchTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-fs-search";
    const UNUSED: &'static [&'static str] =
        &["searchMetaMaxBytes", "rawOutputMaxBytes", "graceMs", "stderrMaxBytes"];
    const INJECTS: &'static [&'static str] = &["fs"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let timeout = Duration::from_millis(self.timeout_ms.map_or(30_000, NonZeroU64::get));
        let searcher = Searcher { scope: at.scope.clone(), timeout };
        let glob = glob::Glob {
            searcher: searcher.clone(),
            most: self.glob_max_results.map_or(100, NonZeroUsize::get),
            sample: self.sample_over_cap_glob_results,
        };
        at.scope.add_tool(
            "glob",
            "Find files by name, newest first (by path in workflows). Ignored files are included.",
            glob,
        );
        let grep = grep::Grep {
            searcher,
            most: self.grep_max_matches.map_or(250, NonZeroUsize::get),
            line_bytes: self.grep_max_line_bytes.map_or(2000, NonZeroUsize::get),
        };
        at.scope.add_tool(
            "grep",
            "Search file contents with a regular expression. Skips ignored, hidden and binary files.",
            grep,
        );
        Ok(())
    }
}

#[derive(Clone)]
struct Searcher {
    scope: Scope,
    timeout: Duration,
}

impl Searcher {
    /// Runs `search` over the tree at `path`, on the blocking thread pool.
    async fn run<T: Send + 'static>(
        &self,
        call: &Call,
        path: Option<&str>,
        search: impl FnOnce(&Tree) -> T + Send + 'static,
    ) -> Result<(T, Gaps), ToolError> {
        let (fs, cwd) = (need::<dyn Fs>(&self.scope)?, call.agent.directory());
        let root = fs.resolve(path.filter(|path| !path.is_empty()).unwrap_or("."), &cwd).await?;
        if fs.stat(&root).await?.ok_or_else(|| root.not_found())?.kind == FileKind::Other {
            return Err(root.error(Code::FsNotRegularFile, "it is not a regular file or a folder"));
        }
        let unreadable = Arc::<Unreadable>::default();
        let tree = Tree {
            root: root.clone(),
            cwd,
            workspace: call.agent.cwd.clone(),
            unreadable: unreadable.clone(),
            deadline: Instant::now() + self.timeout,
            cancel: call.cancel.clone(),
        };
        let found =
            root.blocking(move || Ok(Some((search(&tree), tree.gaps())).filter(|_| !tree.is_stopped())));
        // The walk checks its deadline only between files, and reading one file could block forever.
        let found = tokio::time::timeout(self.timeout, found).await.unwrap_or(Ok(None))?;
        unreadable.check_machine_limit()?;
        found.ok_or_else(|| {
            ToolError::new(
                Code::ToolTimeout,
                format!("the search took over {:?}; give a narrower path", self.timeout),
            )
        })
    }
}

/// What a search could not read, for the model and for a program.
struct Gaps {
    note: String,
    paths: Vec<String>,
}

impl Gaps {
    fn output(self, call: &Call, text: String, build: impl Fn() -> Value + Send + Sync + 'static) -> Output {
        let mut unreadable = self.paths;
        unreadable.truncate(MAX_PROGRAM_RESULTS);
        Output::from(text + &self.note).with_value(call, move || {
            let mut value = build();
            if !unreadable.is_empty() {
                value["unreadable"] = unreadable.clone().into();
            }
            value
        })
    }
}

struct Tree {
    root: Target,
    cwd: PathBuf,
    workspace: PathBuf,
    unreadable: Arc<Unreadable>,
    deadline: Instant,
    cancel: CancellationToken,
}

impl Tree {
    fn is_stopped(&self) -> bool {
        self.cancel.is_cancelled() || Instant::now() > self.deadline
    }

    fn gaps(&self) -> Gaps {
        Gaps { note: self.unreadable.note(&self.cwd), paths: self.unreadable.list(&self.cwd) }
    }

    /// Visits each regular file in parallel, calling `visitor` to make one callback per thread. Symlinks are skipped.
    fn each_file<V: FnMut(&DirEntry) + Send>(&self, skip: Skip, visitor: impl Fn() -> V) {
        let Self { root, workspace, unreadable, .. } = self;
        Walk { root: &root.real, workspace, skip, unreadable }.run(|| {
            let mut visit = visitor();
            move |entry: &DirEntry| {
                if entry.file_type().is_some_and(|kind| kind.is_file()) {
                    visit(entry);
                }
                if self.is_stopped() { WalkState::Quit } else { WalkState::Continue }
            }
        });
    }

    fn shown(&self, path: &Path) -> String {
        Target::name(path, &self.cwd)
    }

    fn matches(&self, pattern: &GlobMatcher, path: &Path) -> bool {
        let below_root = path.strip_prefix(&self.root.real).unwrap_or(path);
        let below_cwd = path.strip_prefix(&self.cwd).unwrap_or(path);
        [below_root, below_cwd, path].into_iter().any(|spelling| pattern.is_match(spelling))
    }
}

/// Saves the `whole` list to a spill file, and appends its path to the truncated list `shown`.
async fn with_spill_pointer(call: &Call, shown: String, whole: String) -> String {
    match spill::save(&call.agent, whole).await {
        Some(pointer) => format!("{shown}\n[{pointer}]"),
        None => shown,
    }
}

/// As in `.gitignore`, a pattern with no slash matches a name at any depth.
fn pattern(text: &str) -> Result<GlobMatcher, ToolError> {
    let slashed = os::slashed(Path::new(&*os::with_drive(text))).into_owned();
    let anchored = if slashed.contains('/') {
        slashed.trim_start_matches("./").to_owned()
    } else {
        format!("**/{slashed}")
    };
    let glob = GlobBuilder::new(&anchored).literal_separator(true).build();
    Ok(glob
        .map_err(|error| ToolError::invalid(format!("invalid glob `{text}`: {}", error.kind())))?
        .compile_matcher())
}
