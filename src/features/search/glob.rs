//! The `glob` tool.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;

use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::{MAX_PROGRAM_RESULTS, Searcher, Tree, pattern, with_spill_pointer};
use crate::agent::{Call, Effect, Native, Output, ToolError};
use crate::services::fs::{Skip, split_glob};
use crate::services::portable;

pub(super) struct Glob {
    pub searcher: Searcher,
    pub most: usize,
    pub sample: bool,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    /// Such as `src/**/*.rs`. Without a slash it matches at any depth.
    pattern: String,
    /// Folder to search; the workspace by default.
    path: Option<String>,
}

impl Args {
    /// A pattern that starts in the home folder names the folder to search.
    fn rooted(self) -> Self {
        if !self.pattern.strip_prefix('~').is_some_and(|rest| rest.starts_with(is_separator)) {
            return self;
        }
        let (mut base, mut rest) = split_glob(Path::new(&self.pattern));
        if rest.is_empty() {
            rest = base.file_name().unwrap_or_default().to_string_lossy().into_owned();
            base.pop();
        }
        Self { pattern: format!("./{rest}"), path: Some(base.to_string_lossy().into_owned()) }
    }
}

impl Native for Glob {
    type Args = Args;
    const EFFECT: Effect = Effect::Reads;
    const RETURNS: Option<&str> =
        Some("{ root: string; paths: string[]; total: number; unreadable?: string[] }");

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let args = args.rooted();
        let most = if call.is_from_program() { MAX_PROGRAM_RESULTS } else { self.most };
        let (wanted, sample) = (pattern(&args.pattern)?, self.sample);
        // File times differ from clone to clone.
        let by_time = !portable::applies_to(&call.agent);
        let search = move |tree: &Tree| {
            let found = Mutex::new(Vec::new());
            tree.each_file(Skip::Nothing, || {
                |file: &ignore::DirEntry| {
                    if tree.matches(&wanted, file.path()) {
                        let modified = by_time.then(|| file.metadata().ok()?.modified().ok());
                        found.lock().push((Reverse(modified), file.path().to_owned()));
                    }
                }
            });
            let mut found = found.into_inner();
            found.sort_unstable();
            let mut paths: Vec<_> = found.into_iter().map(|(_, path)| path).collect();
            let total = paths.len();
            if sample && total > most {
                interleave(&mut paths, &tree.root.real);
            }
            paths.iter().map(|path| tree.shown(path)).collect::<Vec<_>>()
        };
        let (paths, gaps) = self.searcher.run(call, args.path.as_deref(), search).await?;
        let (root, total) = (args.path.as_deref().unwrap_or(".").to_owned(), paths.len());
        let listed = &paths[..total.min(most)];
        let text = match total {
            0 => "No files found".to_owned(),
            _ if total > most => {
                let shown = listed.join("\n");
                let text =
                    format!("{shown}\n\n(Showing {most} of {total} paths. Narrow the pattern or the path.)");
                with_spill_pointer(call, text, paths.join("\n")).await
            }
            _ => paths.join("\n"),
        };
        Ok(gaps.output(
            call,
            text,
            move || json!({ "root": root, "paths": &paths[..total.min(most)], "total": total }),
        ))
    }
}

/// Reorders `paths` round-robin across the top-level entries of `root`.
fn interleave(paths: &mut [PathBuf], root: &Path) {
    let mut turns = HashMap::new();
    paths.sort_by_cached_key(|path| {
        let top = path.strip_prefix(root).ok().and_then(|below| below.iter().next()).map(ToOwned::to_owned);
        *turns.entry(top).and_modify(|turn| *turn += 1).or_insert(0_usize)
    });
}
