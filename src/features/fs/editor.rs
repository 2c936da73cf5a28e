//! The `str_replace_editor` tool: viewing and changing files under one name.

use std::num::NonZeroUsize;
use std::path::Path;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use super::change::{Change, hashed};
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::base::{Code, os};
use crate::features::{Feature, Mount};
use crate::services::fs::observed::{self, Purpose, Seen};
use crate::services::fs::{FileKind, Fs, Target, Unreadable, splice};
use crate::services::need;

const DESCRIPTION: &str = "View, create and edit files. `view` shows a file with line numbers, or a folder two levels \
    deep. `create` writes file_text to a new file. `str_replace` puts new_str for old_str, which must occur exactly \
    once. `insert` adds new_str after line insert_line, 0 being the top. View a file before you edit it.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct EditorTool {
    /// How much a view shows; 16,000 by default.
    max_output_chars: Option<NonZeroUsize>,
    description: Option<String>,
}

impl Feature for EditorTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-str-replace-editor";
    const INJECTS: &'static [&'static str] = &["fs"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let most_chars = self.max_output_chars.map_or(16_000, NonZeroUsize::get);
        let description = self.description.as_deref().unwrap_or(DESCRIPTION);
        at.scope.add_tool("str_replace_editor", description, Editor { scope: at.scope.clone(), most_chars });
        Ok(())
    }
}

struct Editor {
    scope: Scope,
    most_chars: usize,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    command: Command,
    path: String,
    file_text: Option<String>,
    old_str: Option<String>,
    new_str: Option<String>,
    insert_line: Option<usize>,
    /// First and last line to view, from 1. A last of -1 is the end.
    view_range: Option<Vec<i64>>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum Command {
    View,
    Create,
    StrReplace,
    Insert,
}

fn required<T>(value: Option<T>, name: &str) -> Result<T, ToolError> {
    value.ok_or_else(|| ToolError::invalid(format!("this command needs `{name}`")))
}

impl Native for Editor {
    type Args = Args;
    const EFFECT: Effect = Effect::Changes;

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let agent = &call.agent;
        let begin =
            |purpose| Change::begin(&self.scope, call, purpose, &args.path, agent.policy(agent.mode()));
        match args.command {
            Command::View => Ok(self.view(call, &args.path, args.view_range.as_deref()).await?.into()),
            Command::Create => {
                let text = required(args.file_text, "file_text")?;
                let fs = need::<dyn Fs>(&self.scope)?;
                let target = fs.resolve(&args.path, &agent.directory()).await?;
                if fs.stat(&target).await?.is_some() {
                    return Err(
                        target.error(Code::InvalidArgs, "it exists already, and `create` replaces nothing")
                    );
                }
                begin(Purpose::Write).await?.commit(text.into_bytes()).await
            }
            Command::StrReplace => {
                let (old, change) = (required(args.old_str, "old_str")?, begin(Purpose::Edit).await?);
                let after = change.replaced(&old, &args.new_str.unwrap_or_default(), false)?;
                change.commit(after).await
            }
            Command::Insert => {
                let (line, text) =
                    (required(args.insert_line, "insert_line")?, required(args.new_str, "new_str")?);
                let change = begin(Purpose::Edit).await?;
                let before = change.before.as_deref().ok_or_else(|| change.target.not_found())?;
                change.check_encoding("", &text)?;
                let after = splice::insert(before, line, &text).ok_or_else(|| {
                    change
                        .target
                        .error(Code::InvalidArgs, format!("insert_line {line} is past its last line"))
                })?;
                change.commit(after).await
            }
        }
    }
}

impl Editor {
    async fn view(&self, call: &Arc<Call>, path: &str, range: Option<&[i64]>) -> Result<String, ToolError> {
        let (agent, fs) = (&call.agent, need::<dyn Fs>(&self.scope)?);
        let target = fs.resolve(path, &agent.directory()).await?;
        if fs.stat(&target).await?.is_some_and(|info| info.kind == FileKind::Directory) {
            if range.is_some() {
                return Err(target.error(Code::InvalidArgs, "it is a folder, which has no view_range"));
            }
            let (folder, most_chars, cwd) = (target.clone(), self.most_chars, agent.directory());
            let list = move || {
                let unreadable = Unreadable::default();
                let listed = clip(entries(&folder, &unreadable), most_chars, "a folder inside");
                Ok(listed + &unreadable.note(&cwd))
            };
            return target.blocking(list).await;
        }
        let info = observed::find(&fs, call, &target).await?;
        let (bytes, hash) = hashed(&target, fs.read_to_show(&target, &agent.read_policy()).await?).await?;
        if bytes.contains(&0) {
            return Err(target.not_text());
        }
        let text = String::from_utf8_lossy(bytes.strip_prefix(splice::BOM).unwrap_or(&bytes));
        let total = text.lines().count();
        let (first, last) = match range {
            None => (1, usize::MAX),
            Some(range) => bounds(range, total).ok_or_else(|| {
                target.error(
                    Code::InvalidArgs,
                    format!("view_range must be [first, last] within its {total} lines"),
                )
            })?,
        };
        let hash = fs.shows_stored_bytes().then_some(hash);
        observed::note(call, &target, Some(Seen { version: info.version, hash })).await;
        let lines = (1..).zip(text.lines()).take(last).skip(first - 1);
        let numbered = lines.map(|(number, line): (usize, _)| format!("{number:6}  {line}"));
        Ok(format!(
            "{} has {total} lines:\n{}",
            target.shown,
            clip(numbered, self.most_chars, "a view_range")
        ))
    }
}

fn bounds(range: &[i64], total: usize) -> Option<(usize, usize)> {
    let &[first, last] = range else { return None };
    let (first, last) = (first.try_into().ok()?, if last == -1 { usize::MAX } else { last.try_into().ok()? });
    (1..=last.min(total.max(1))).contains(&first).then_some((first, last))
}

fn entries(folder: &Target, unreadable: &Unreadable) -> impl Iterator<Item = String> {
    let mut walker = ignore::WalkBuilder::new(&folder.real);
    walker.standard_filters(false).hidden(true).max_depth(Some(2)).sort_by_file_name(Ord::cmp);
    walker.filter_entry(|entry| entry.file_name() != "node_modules" && entry.file_name() != "__pycache__");
    let readable = walker
        .build()
        .filter_map(|entry| entry.map_err(|error| unreadable.add_walk_error(&folder.real, &error)).ok());
    readable.map(|entry| {
        let below = entry.path().strip_prefix(&folder.real).unwrap_or(entry.path());
        let kind = if entry.file_type().is_some_and(|kind| kind.is_dir()) { 'd' } else { 'f' };
        format!("{kind}\t{}", os::slashed(&Path::new(&folder.shown).join(below)))
    })
}

/// Joins lines up to `most_chars`, and asks for no more of them than that takes.
fn clip(lines: impl Iterator<Item = String>, most_chars: usize, narrower: &str) -> String {
    let (mut text, mut room) = (String::new(), most_chars);
    for line in lines {
        if let Some((cut, _)) = line.char_indices().nth(room) {
            return format!("{text}{}\n<response clipped> View {narrower} for the rest.", &line[..cut]);
        }
        room = room.saturating_sub(line.chars().count() + 1);
        text.extend([&line, "\n"]);
    }
    text
}
