//! The tools that search and read the sessions of the caller's workspace, and the row of the service under them.

mod read;
mod search;
mod show;

use std::num::{NonZeroU64, NonZeroUsize};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};
use crate::agent::{Call, Output, ToolError};
use crate::base::{Code, Failure};
use crate::services::session_query::{self, SessionQuery};
use crate::session::query::{Corpus, Entry, SessionFilter};

const GAPS_NOTE: &str = "\n[Some logs are damaged or unreadable, so results may be missing.]";

impl Feature for SessionQuery {
    const NAME: &'static str = "@deepseek-ai/dsh-session-query-sqlite";
    const PROVIDES: &'static [&'static str] = &["sessionQuery"];
    const UNUSED: &'static [&'static str] = &["journalMode", "persistedInspectConcurrency"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        self.page_size(None).map_err(|_| anyhow::anyhow!("`defaultLimit` is larger than `maxLimit`"))?;
        if let Some(path) = self.path.as_ref().filter(|path| *path != ":memory:") {
            let warning = format!("qdsh searches sessions without an index, so it does not use {path}");
            at.host.env.warnings.warn(warning);
        }
        at.scope.provide(Arc::new(self));
        Ok(())
    }
}

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub(super) struct SessionTools {
    max_search_results: Option<NonZeroUsize>,
    search_timeout_ms: Option<NonZeroU64>,
}

impl Feature for SessionTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-session-query";

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let searcher = search::Searcher {
            scope: at.scope.clone(),
            most: self.max_search_results.map_or(100, NonZeroUsize::get),
            timeout: Duration::from_millis(self.search_timeout_ms.map_or(30_000, NonZeroU64::get)),
        };
        at.scope.add_tool(
            "session_search",
            "Find earlier work in this workspace's other sessions. Gives the best matching event of each; \
             read it in full with session_event_read.",
            search::Sessions(searcher.clone()),
        );
        at.scope.add_tool(
            "session_event_search",
            "Search the events of one session, including those that have left the context.",
            search::Events(searcher),
        );
        at.scope.add_tool(
            "session_trace",
            "Show the sessions that one came from, and its subagents and forks.",
            read::TraceSession,
        );
        at.scope.add_tool(
            "session_event_trace",
            "Show what an event replaced or was made from, and what replaced it or was made from it.",
            read::TraceEvent,
        );
        at.scope.add_tool(
            "session_event_read",
            "Read one event of a session in full, and the text of its neighbours if asked.",
            read::ReadEvent(at.scope.clone()),
        );
        Ok(())
    }
}

/// The sessions that a caller may see: those with the same workspace as its own.
struct Workspace<'a> {
    corpus: &'a Corpus,
    caller: String,
    cwd: PathBuf,
}

impl Workspace<'_> {
    fn filter(&self) -> SessionFilter {
        SessionFilter::Cwd { values: vec![Some(self.cwd.clone())] }
    }

    fn has(&self, entry: &Entry) -> bool {
        self.filter().allows(entry)
    }

    /// Those of `ids` that are in the workspace.
    fn among(&self, ids: Vec<String>) -> Vec<String> {
        if ids.is_empty() {
            return ids;
        }
        let entries = self.corpus.list(&[SessionFilter::Id { values: ids }, self.filter()]);
        entries.into_iter().map(|entry| entry.header.id).collect()
    }

    /// The caller's own session if there is no `id`. One that is elsewhere is refused like one that does not exist.
    fn session(&self, id: Option<&str>) -> Result<Entry, Failure> {
        let id = id.unwrap_or(&self.caller);
        match self.corpus.find(id) {
            Ok(entry) if self.has(&entry) => Ok(entry),
            Err(failure) if failure.code != Code::SessionQuerySessionNotFound => Err(failure),
            _ => Err(Failure::new(
                Code::SessionQueryToolUnauthorized,
                format!("this workspace has no session {id:?}; leave session_id out for the current one"),
            )),
        }
    }
}

async fn answer(
    call: &Call,
    query: impl FnOnce(&Workspace<'_>) -> Result<String, Failure> + Send + 'static,
) -> Result<Output, ToolError> {
    let (caller, cwd) = (call.agent.id().to_owned(), call.agent.session.header.cwd.clone());
    let text = session_query::run(call.agent.host(), Vec::new(), move |corpus| {
        let text = query(&Workspace { corpus, caller, cwd });
        text.map(|text| if corpus.has_gaps() { text + GAPS_NOTE } else { text })
    });
    Ok(text.await?.into())
}
