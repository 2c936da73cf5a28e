//! The tools that open, read, signal, close and list terminals.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::result::{Limit, or_else};
use crate::agent::{Call, Effect, Native, NoArgs, Output, Scope, ToolError};
use crate::sandbox::PtySignal;
use crate::services::fs::expand_homes;
use crate::services::terminals::{self, OpenRequest, Page, PageRequest, Snapshot};

fn output(call: &Call, text: String, value: impl Serialize + Send + Sync + 'static) -> Output {
    Output::from(text).with_value(call, move || json!(value))
}

fn label(Snapshot { session_id, name, .. }: &Snapshot) -> String {
    name.as_ref().map_or_else(|| session_id.clone(), |name| format!("{session_id} ({name})"))
}

pub(super) struct Open {
    pub scope: Scope,
    pub limit: Limit,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct OpenArgs {
    /// Usually "shell".
    #[serde(rename = "type")]
    kind: String,
    /// A label for your own use.
    name: Option<String>,
    /// Where it starts; the workspace by default.
    cwd: Option<String>,
}

impl Native for Open {
    type Args = OpenArgs;
    const EFFECT: Effect = Effect::Changes;
    const RETURNS: Option<&str> = Some("{ sessionId: string; motd: string }");

    async fn run(
        &self,
        OpenArgs { kind, name, cwd }: OpenArgs,
        call: &Arc<Call>,
    ) -> Result<Output, ToolError> {
        let cwd = cwd.map(|folder| expand_homes(&folder, &call.agent.host().env.home));
        let policy = call.command_policy(None, None).await?;
        let opened =
            terminals::open(&self.scope, &call.agent, OpenRequest { kind, name, cwd }, policy).await?;
        let head = format!(
            "started terminal session {} [type: {}]\n",
            label(&opened.snapshot),
            opened.snapshot.kind
        );
        let text = self.limit.fit(&head, or_else(&opened.motd, "(no startup output)"), "", false);
        Ok(output(call, text, opened))
    }
}

pub(super) struct Read(pub Limit);

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct ReadArgs {
    session_id: String,
    /// How many of the newest lines to skip.
    offset: Option<usize>,
    /// How many lines; 500 by default.
    count: Option<NonZeroUsize>,
}

impl Native for Read {
    type Args = ReadArgs;
    const EFFECT: Effect = Effect::Reads;
    const RETURNS: Option<&str> =
        Some("{ text: string; totalLines: number; lineBegin: number; lineEnd: number; truncated: boolean }");

    async fn run(&self, args: ReadArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let terminal = terminals::find(&call.agent, &args.session_id)?;
        let page = terminal.session.read(PageRequest { offset: args.offset, count: args.count }).await?;
        let Page { text, total_lines, line_begin, line_end, truncated } = &page;
        let marker = format!("\n[lines: {line_begin}-{line_end} of {total_lines}]");
        let text = self.0.fit("", or_else(text, "(no retained output)"), &marker, *truncated);
        Ok(output(call, text, page))
    }
}

pub(super) struct Signal;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SignalArgs {
    session_id: String,
    signal: PtySignal,
}

impl Native for Signal {
    type Args = SignalArgs;
    const EFFECT: Effect = Effect::Changes;
    const RETURNS: Option<&str> = Some("{ delivered: true; targetPgid: number }");

    async fn run(&self, args: SignalArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let terminal = terminals::find(&call.agent, &args.session_id)?;
        let group = terminal.session.signal(args.signal).await?;
        let text = format!("delivered {} to foreground process group {group}", args.signal);
        Ok(output(call, text, json!({ "delivered": true, "targetPgid": group })))
    }
}

pub(super) struct Close;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct CloseArgs {
    session_id: String,
}

impl Native for Close {
    type Args = CloseArgs;
    const EFFECT: Effect = Effect::Changes;
    const RETURNS: Option<&str> = Some("{ sessionId: string; outcome: 'closed' | 'already-closing' }");

    async fn run(&self, CloseArgs { session_id }: CloseArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let terminal = terminals::find(&call.agent, &session_id)?;
        let (outcome, text) = if terminal.close("model request").await? {
            ("closed", format!("closed terminal session {session_id}"))
        } else {
            ("already-closing", format!("terminal session {session_id} was already closing"))
        };
        Ok(output(call, text, json!({ "sessionId": session_id, "outcome": outcome })))
    }
}

pub(super) struct List(pub Limit);

impl Native for List {
    type Args = NoArgs;
    const EFFECT: Effect = Effect::Reads;
    const RETURNS: Option<&str> =
        Some("{ sessionId: string; name?: string; type: string; pid?: number; status: { kind: string } }[]");

    async fn run(&self, _: NoArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (mut snapshots, mut lines) = (Vec::new(), Vec::new());
        for terminal in terminals::list(&call.agent) {
            terminal.session.refresh().await;
            let snapshot = terminal.snapshot();
            let pid = snapshot.pid.map(|pid| format!(" pid={pid}")).unwrap_or_default();
            lines.push(format!("{} [{}] {}{pid}", label(&snapshot), snapshot.kind, snapshot.status));
            snapshots.push(snapshot);
        }
        let text = self.0.fit("", or_else(&lines.join("\n"), "(no terminal sessions)"), "", false);
        Ok(output(call, text, snapshots))
    }
}
