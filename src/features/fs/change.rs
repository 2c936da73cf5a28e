//! The `write` and `edit` tools.

use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::base::Code;
use crate::sandbox::{Mode, Policy};
use crate::services::fs::observed::{self, Intent, Purpose, Seen};
use crate::services::fs::{
    EditHook, Expect, Fs, LineEnds, MAX_WHOLE_BYTES, PendingEdit, Target, content_hash, splice,
};
use crate::services::{need, permission};

/// A larger file gets no diff in the log.
const DIFFED_BYTES: usize = 1 << 20;
const MAX_DIFF_BYTES: usize = 32 << 10;

/// One change to one file: checked against the sandbox and against what the agent has read.
pub(super) struct Change<'a> {
    call: &'a Arc<Call>,
    fs: Arc<dyn Fs>,
    policy: Policy,
    expect: Expect,
    /// How many other hard links the file has.
    other_names: u64,
    /// Sentences for the result, on what the caller may not expect.
    notes: Vec<String>,
    pub target: Target,
    /// `None` when the file does not exist.
    pub before: Option<Vec<u8>>,
}

impl<'a> Change<'a> {
    pub(super) async fn begin(
        scope: &Scope,
        call: &'a Arc<Call>,
        purpose: Purpose,
        path: &str,
        policy: Policy,
    ) -> Result<Self, ToolError> {
        let fs = need::<dyn Fs>(scope)?;
        let target = fs.resolve(path, &call.agent.directory()).await?;
        if path.ends_with(std::path::is_separator) {
            return Err(target.error(Code::FsNotRegularFile, "a path that ends in / names a folder"));
        }
        let (mut expect, mut before, mut other_names) = (Expect::Nothing, None, 0);
        let found = fs.stat_file(&target).await?;
        if let Some(info) = &found {
            if info.size > MAX_WHOLE_BYTES {
                return Err(target.too_large());
            }
            let (content, hash) = hashed(&target, fs.read_whole(&target, &policy).await?).await?;
            observed::compare_content(&call.agent, &target.real, &info.version, &hash);
            expect = Expect::Version { version: info.version.clone() };
            (before, other_names) = (Some(content), info.other_names);
        }
        observed::check(Intent { call: call.clone(), target: target.clone(), purpose }, found.as_ref())
            .await?;
        Ok(Self { call, fs, policy, expect, other_names, notes: Vec::new(), target, before })
    }

    pub(super) fn replaced(&self, old: &str, new: &str, all: bool) -> Result<Vec<u8>, ToolError> {
        if old.is_empty() || old == new {
            return Err(ToolError::invalid(
                "the text to replace must not be empty or equal to its replacement",
            ));
        }
        let before = self.before.as_deref().ok_or_else(|| self.target.not_found())?;
        self.check_encoding(old, new)?;
        self.target.replaced(before, old, new, all)
    }

    pub(super) fn check_encoding(&self, old: &str, new: &str) -> Result<(), ToolError> {
        splice::encoding_conflict(self.before.as_deref().unwrap_or_default(), old, new).map_or(
            Ok(()),
            |cause| {
                let advice = "change only plain ASCII in it, or use a command that knows its encoding";
                Err(self.target.error(Code::FsNotText, format!("it is not UTF-8, and {cause}; {advice}")))
            },
        )
    }

    pub(super) async fn commit(mut self, after: Vec<u8>) -> Result<Output, ToolError> {
        let agent = &self.call.agent;
        let (target, before) = (&self.target, self.before.as_deref());
        let mut edit = PendingEdit { target, before, after: &after, policy: &mut self.policy };
        for hook in agent.scope.all::<Arc<dyn EditHook>>() {
            hook.before_write(agent, &mut edit).await?;
        }
        let diff = diff(self.before.as_deref().unwrap_or_default(), &after);
        let summary = self.summary(&after);
        let (after, hash) = hashed(&self.target, after).await?;
        let written = self.fs.write(&self.target, after, Some(self.expect), &self.policy).await;
        let version = written.map_err(|error| match error.code {
            Code::FsSandboxDenied => {
                ToolError { message: permission::denial(agent, self.policy.mode, "operation"), ..error }
            }
            _ => error,
        })?;
        observed::note(self.call, &self.target, Some(Seen { version, hash: Some(hash) })).await;
        Ok(Output { meta: Some(json!({ "path": self.target.shown, "diff": diff })), ..summary.into() })
    }

    /// Like [`commit`](Self::commit), and gives plugins the file's two texts unless one is too large to diff.
    async fn commit_with_texts(self, after: Vec<u8>) -> Result<Output, ToolError> {
        let is_small = self.before.as_ref().map_or(0, Vec::len).max(after.len()) <= DIFFED_BYTES;
        let texts = is_small.then(|| (self.before.clone(), after.clone()));
        let (path, operation) =
            (self.target.shown.clone(), if self.before.is_some() { "update" } else { "create" });
        Ok(self.commit(after).await?.with_structure(move || {
            let mut value = json!({ "path": path, "operation": operation });
            if let Some((before, after)) = &texts {
                value["before"] = json!(before.as_deref().map(String::from_utf8_lossy));
                value["after"] = json!(String::from_utf8_lossy(after));
            }
            value
        }))
    }

    /// What writing `after` does, for the model.
    fn summary(&self, after: &[u8]) -> String {
        let path = &self.target.shown;
        let Some(before) = self.before.as_deref() else { return format!("Created {path}.") };
        let mut sentences = vec![match before == after {
            true => format!("No change: {path} already has this content."),
            false => format!("Updated {path}."),
        }];
        if let Some((old, new)) =
            LineEnds::of(before).zip(LineEnds::of(after)).filter(|(old, new)| old != new)
        {
            sentences.push(format!("Its line ends were {old}, and are now {new}."));
        }
        if self.other_names > 0 {
            sentences.push(
                "It was a hard link, and is now a file of its own: its other names keep the old content."
                    .into(),
            );
        }
        [&sentences[..], &self.notes].concat().join(" ")
    }
}

/// Gives `content` back with its hash, which takes too long for the async thread.
pub(super) async fn hashed(target: &Target, content: Vec<u8>) -> Result<(Vec<u8>, String), ToolError> {
    let work = move || {
        let hash = content_hash(&content);
        Ok((content, hash))
    };
    target.blocking(work).await
}

fn diff(before: &[u8], after: &[u8]) -> Option<String> {
    if before.len().max(after.len()) > DIFFED_BYTES {
        return None;
    }
    let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
    let lines =
        similar::TextDiff::configure().timeout(Duration::from_millis(50)).diff_lines(&*before, &*after);
    Some(lines.unified_diff().missing_newline_hint(false).to_string())
        .filter(|diff| diff.len() <= MAX_DIFF_BYTES)
}

pub(super) struct Write(pub Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WriteArgs {
    file_path: String,
    content: String,
    /// Only to retry after a sandbox denial.
    #[schemars(with = "Option<permission::WiderMode>")]
    sandbox_permissions: Option<Mode>,
    justification: Option<String>,
}

impl Native for Write {
    type Args = WriteArgs;
    const EFFECT: Effect = Effect::Changes;

    async fn run(&self, args: WriteArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let policy = call.policy(args.sandbox_permissions, args.justification.as_deref()).await?;
        let mut change = Change::begin(&self.0, call, Purpose::Write, &args.file_path, policy).await?;
        change.check_encoding("", &args.content)?;
        let after = splice::rewrite(change.before.as_deref().unwrap_or_default(), &args.content);
        let given = args.content.as_bytes();
        if let Some(kept) = LineEnds::of(&after).filter(|ends| Some(*ends) != LineEnds::of(given)) {
            change.notes.push(format!(
                "Kept its {kept} line ends; to turn them into LF, write the same content again."
            ));
        }
        if after.starts_with(splice::BOM) && !given.starts_with(splice::BOM) {
            change.notes.push("Kept its byte order mark.".into());
        }
        change.commit_with_texts(after).await
    }
}

pub(super) struct Edit(pub Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EditArgs {
    file_path: String,
    /// Must occur once, unless replace_all is set.
    old_string: String,
    new_string: String,
    replace_all: Option<bool>,
    /// Only to retry after a sandbox denial.
    #[schemars(with = "Option<permission::WiderMode>")]
    sandbox_permissions: Option<Mode>,
    justification: Option<String>,
}

impl Native for Edit {
    type Args = EditArgs;
    const EFFECT: Effect = Effect::Changes;

    async fn run(&self, args: EditArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let policy = call.policy(args.sandbox_permissions, args.justification.as_deref()).await?;
        let change = Change::begin(&self.0, call, Purpose::Edit, &args.file_path, policy).await?;
        let after = change.replaced(&args.old_string, &args.new_string, args.replace_all == Some(true))?;
        change.commit_with_texts(after).await
    }
}
