//! The `lsp` tool. A model counts lines and columns from 1, and the service from 0.

use std::num::{NonZeroU32, NonZeroU64, NonZeroUsize};
use std::path::Path;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use super::uri;
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::base::{Code, os};
use crate::features::{Feature, Mount};
use crate::services::fs::Target;
use crate::services::lsp::{Answer, Caller, Found, Location, Lsp, Operation, Position, Query};
use crate::services::need;

const DESCRIPTION: &str = "Ask a language server about the symbol at a position. Use it where a text search is \
    ambiguous, or to find every use before a change. References include the declaration.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(crate) struct LspTool {
    max_locations: Option<NonZeroUsize>,
    max_result_chars: Option<NonZeroUsize>,
    timeout_ms: Option<NonZeroU64>,
}

impl Feature for LspTool {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-lsp";
    const INJECTS: &'static [&'static str] = &["lsp"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let tool = Lookup {
            scope: at.scope.clone(),
            max_locations: self.max_locations.map_or(100, NonZeroUsize::get),
            max_chars: self.max_result_chars.map_or(16_000, NonZeroUsize::get),
            timeout: Duration::from_millis(self.timeout_ms.map_or(60_000, NonZeroU64::get)),
        };
        at.scope.add_tool("lsp", DESCRIPTION, tool);
        Ok(())
    }
}

struct Lookup {
    scope: Scope,
    max_locations: usize,
    max_chars: usize,
    timeout: Duration,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Args {
    operation: Operation,
    file_path: String,
    /// From 1.
    line: NonZeroU32,
    /// The column, from 1, in UTF-16 code units.
    character: NonZeroU32,
}

impl Native for Lookup {
    type Args = Args;
    const EFFECT: Effect = Effect::Reads;
    const RETURNS: Option<&str> = Some(
        "{ kind: 'locations'; locations: { uri: string; range: Record<'start' | 'end', { line: number; character: number }> /* from 0 */ }[]; resolvedWorkspaceUri: string; note?: string } | { kind: 'hover'; hover: { contents: string } | null; note?: string }",
    );

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        if args.file_path.trim().is_empty() {
            return Err(ToolError::invalid("the path is empty"));
        }
        let provider = need::<Lsp>(&self.scope)?.provider_for(&args.file_path)?;
        let directory = call.agent.directory();
        let query = Query {
            operation: args.operation,
            file_path: args.file_path,
            position: Position { line: args.line.get() - 1, character: args.character.get() - 1 },
            workspace_root: directory.clone(),
        };
        let caller = Caller { agent: Some(&call.agent), max_load_wait: self.timeout / 2 };
        let answer = tokio::time::timeout(self.timeout, provider.query(&query, caller)).await.map_err(|_| {
            let (id, millis) = (provider.id(), self.timeout.as_millis());
            let message = format!(
                "the language server `{id}` did not answer within {millis} ms; try again, or search the text instead"
            );
            ToolError::new(Code::ToolTimeout, message)
        })??;
        Ok(Output::from(self.render(&answer, &directory)).with_value(call, move || json!(answer)))
    }
}

impl Lookup {
    fn render(&self, Answer { found, note }: &Answer, directory: &Path) -> String {
        let (text, kind) = match found {
            Found::Locations { locations, .. } => (self.list(locations, directory), "locations"),
            Found::Hover { hover: Some(hover) } => (hover.contents.clone(), "hover"),
            Found::Hover { hover: None } => ("No hover information.".to_owned(), "hover"),
        };
        let note = note.as_ref().map(|note| format!("\n[{note}]")).unwrap_or_default();
        if text.chars().count() + note.chars().count() <= self.max_chars {
            return text + &note;
        }
        let ending = format!("\n… {kind} truncated (limit {} characters).{note}", self.max_chars);
        let mut kept: String =
            text.chars().take(self.max_chars.saturating_sub(ending.chars().count())).collect();
        if let Found::Locations { .. } = found {
            // Part of a line would read as another position.
            kept.truncate(kept.rfind('\n').unwrap_or(0));
        }
        kept.chars().chain(ending.chars()).take(self.max_chars).collect()
    }

    fn list(&self, locations: &[Location], directory: &Path) -> String {
        if locations.is_empty() {
            return "No results.".to_owned();
        }
        let describe = |Location { uri, range }: &Location| {
            let name = uri::path(uri).map_or_else(
                || uri.clone(),
                |path| Target::name(os::below(&path, directory).unwrap_or(&path), directory),
            );
            format!("{name}:{}:{}", u64::from(range.start.line) + 1, u64::from(range.start.character) + 1)
        };
        let mut lines: Vec<_> = locations.iter().take(self.max_locations).map(describe).collect();
        let omitted = locations.len() - lines.len();
        if omitted > 0 {
            let plural = if omitted == 1 { "" } else { "s" };
            lines.push(format!("… {omitted} more location{plural} omitted (limit {}).", self.max_locations));
        }
        lines.join("\n")
    }
}
