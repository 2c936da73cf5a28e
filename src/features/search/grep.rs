//! The `grep` tool. It keeps the first matches in path order, so the same search gives the same result.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use grep_regex::RegexMatcherBuilder;
use grep_searcher::{BinaryDetection, SearcherBuilder, sinks};
use parking_lot::Mutex;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use super::{MAX_PROGRAM_RESULTS, Searcher, Tree, pattern, with_spill_pointer};
use crate::agent::{Call, Effect, Native, Output, ToolError};
use crate::services::fs::Skip;

/// A file with a longer line is searched only up to it, and is named as unreadable.
const MAX_LINE_BUFFER: usize = 256 << 20;

pub(super) struct Grep {
    pub searcher: Searcher,
    pub most: usize,
    pub line_bytes: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    /// In ripgrep's syntax; `(?i)` ignores case.
    pattern: String,
    /// File or folder to search; the workspace by default.
    path: Option<String>,
    /// Only files that match this glob, such as `*.{ts,tsx}`.
    include: Option<String>,
}

#[derive(Default)]
struct Matches {
    kept: BTreeMap<(PathBuf, u64), String>,
    total: usize,
}

impl Native for Grep {
    type Args = Args;
    const EFFECT: Effect = Effect::Reads;
    const RETURNS: Option<&str> = Some(
        "{ matches: { path: string; lineNumber: number; line: string }[]; total: number; unreadable?: string[] }",
    );

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let matcher = RegexMatcherBuilder::new()
            .multi_line(true)
            .crlf(true)
            .line_terminator(Some(b'\n'))
            .build(&args.pattern);
        let matcher = matcher.map_err(|error| ToolError::invalid(format!("invalid pattern: {error}")))?;
        let include = args.include.as_deref().filter(|glob| !glob.is_empty()).map(pattern).transpose()?;
        // Collect more matches than are shown, since the full list is spilled to a file.
        let most = self.most.max(MAX_PROGRAM_RESULTS);
        let (line_bytes, policy) = (self.line_bytes, call.agent.read_policy());
        let search = move |tree: &Tree| {
            let matches = Mutex::new(Matches::default());
            tree.each_file(Skip::IgnoredAndHidden, || {
                let mut builder = SearcherBuilder::new();
                let mut searcher = builder
                    .binary_detection(BinaryDetection::quit(0))
                    .heap_limit(Some(MAX_LINE_BUFFER))
                    .build();
                let (matcher, matches, include, policy) = (matcher.clone(), &matches, &include, &policy);
                move |file: &ignore::DirEntry| {
                    let path = file.path();
                    if include.as_ref().is_some_and(|include| !tree.matches(include, path)) {
                        return;
                    }
                    let (mut lines, mut count) = (Vec::new(), 0);
                    let sink = sinks::Bytes(|number, line| {
                        count += 1;
                        lines.extend((count <= most).then(|| (number, preview(line, line_bytes))));
                        Ok(count % 1024 != 0 || !tree.is_stopped())
                    });
                    // One unreadable file should not cost the matches in all the others.
                    if let Err(error) = searcher.search_path(&matcher, path, sink) {
                        tree.unreadable.add(path, &error);
                    }
                    if count > 0 && !policy.is_secret(path) {
                        matches.lock().add(Path::new(&tree.shown(path)), lines, count, most);
                    }
                }
            });
            matches.into_inner()
        };
        let (matches, gaps) = self.searcher.run(call, args.path.as_deref(), search).await?;
        let shown = if call.is_from_program() { most } else { self.most };
        let mut text = matches.render(shown);
        if matches.kept.len() > shown {
            text = with_spill_pointer(call, text, matches.render(most)).await;
        }
        Ok(gaps.output(call, text, move || matches.value()))
    }
}

fn preview(line: &[u8], most: usize) -> String {
    let line = line.trim_ascii_end();
    let text = String::from_utf8_lossy(&line[..line.len().min(most)]);
    if line.len() > most {
        format!("{} (line truncated)", text.trim_end_matches('\u{FFFD}'))
    } else {
        text.into_owned()
    }
}

impl Matches {
    fn add(&mut self, path: &Path, lines: Vec<(u64, String)>, count: usize, most: usize) {
        self.total += count;
        self.kept.extend(lines.into_iter().map(|(number, line)| ((path.to_owned(), number), line)));
        while self.kept.len() > most {
            self.kept.pop_last();
        }
    }

    fn value(&self) -> Value {
        let matches = self.kept.iter().map(|((path, number), line)| json!({ "path": path.to_string_lossy(), "lineNumber": number, "line": line }));
        json!({ "matches": matches.collect::<Vec<_>>(), "total": self.total })
    }

    fn render(&self, most: usize) -> String {
        let mut text = match (self.total, self.kept.len().min(most)) {
            (0, _) => "No matches found".to_owned(),
            (1, _) => "Found 1 match".to_owned(),
            (total, kept) if kept < total => {
                format!("Found {total} matches; the first {kept} follow. Narrow the search for the rest.")
            }
            (total, _) => format!("Found {total} matches"),
        };
        let mut current = None;
        for ((path, number), line) in self.kept.iter().take(most) {
            if current.replace(path) != Some(path) {
                let _ = write!(text, "\n\n{}", path.display());
            }
            let _ = write!(text, "\nLine {number}: {line}");
        }
        text
    }
}
