//! The `sessionQuery` service, which the session tools and plugins both use. It needs no row; one only sets its limits.

use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use tokio_util::sync::CancellationToken;

use crate::agent::{Host, Scope, Service};
use crate::base::blocking::off_thread;
use crate::base::{Code, Failure};
use crate::session::Stored;
use crate::session::query::{Corpus, EventFilter, Search, Words};

#[derive(Default, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(crate) struct SessionQuery {
    /// Where dsh keeps its index. qdsh needs none.
    pub path: Option<String>,
    /// `never` turns searches off.
    open_at: OpenAt,
    /// The size of a page of results, for a plugin that names none.
    default_limit: Option<NonZeroUsize>,
    /// The largest page that a plugin may ask for.
    max_limit: Option<NonZeroUsize>,
    snippet_chars: Option<NonZeroUsize>,
    /// How many events may be read on each side of one.
    read_window_max: Option<usize>,
}

#[derive(Default, PartialEq, Deserialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
enum OpenAt {
    #[default]
    Startup,
    FirstSearch,
    Never,
}

impl Service for SessionQuery {
    const NAME: &'static str = "sessionQuery";
}

impl SessionQuery {
    pub(crate) fn of(scope: &Scope) -> Arc<Self> {
        scope.service::<Self>().unwrap_or_default()
    }

    pub(crate) fn page_size(&self, asked: Option<usize>) -> Result<usize, Failure> {
        let most = self.max_limit.map_or(100, NonZeroUsize::get);
        let size = asked.or(self.default_limit.map(NonZeroUsize::get)).unwrap_or(most.min(20));
        if (1..=most).contains(&size) {
            return Ok(size);
        }
        let cause = format!("the size of a page must be from 1 to {most}, which is `maxLimit`");
        Err(Failure::new(Code::SessionQueryInvalidLimit, cause))
    }

    pub(crate) fn check_window(&self, before: usize, after: usize) -> Result<(), Failure> {
        let most = self.read_window_max.unwrap_or(50);
        if before.max(after) <= most {
            return Ok(());
        }
        Err(Failure::new(Code::SessionQueryInvalidWindow, format!("before and after may be at most {most}")))
    }

    /// A search for the best `limit` results.
    pub(crate) fn search(
        &self,
        query: &str,
        filters: Vec<EventFilter>,
        limit: usize,
    ) -> Result<Search, Failure> {
        if self.open_at == OpenAt::Never {
            let cause = "searching sessions is turned off: the row session-query-sqlite has `openAt: never`";
            return Err(Failure::new(Code::SessionQuerySearchDisabled, cause));
        }
        let snippet_chars = self.snippet_chars.map_or(240, NonZeroUsize::get);
        Ok(Search { words: Words::new(query)?, filters, snippet_chars, offset: 0, limit })
    }
}

/// Runs `query` on a blocking thread, and stops it if the future is dropped. `held` names the sessions without an agent
/// that count as live.
pub(crate) async fn run<T: Send + 'static>(
    host: &Host,
    held: Vec<String>,
    query: impl FnOnce(&Corpus) -> T + Send + 'static,
) -> T {
    let cancel = CancellationToken::new();
    let _stop = cancel.clone().drop_guard();
    let live = host
        .agents()
        .into_iter()
        .map(|agent| Stored { header: agent.session.header.clone(), events: agent.session.events_from(0) });
    let corpus = Corpus::new(host.env.clone(), live, held, cancel);
    off_thread(move || query(&corpus)).await
}
