//! The `sessionQuery` service for plugins, who may see every workspace.

use std::sync::Arc;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::Methods;
use super::methods::Request;
use super::sessions::Shown;
use super::stored_sessions::show_header;
use crate::agent::ScopeId;
use crate::base::{Code, Failure};
use crate::services::session_query::{self, SessionQuery};
use crate::session::Event;
use crate::session::query::{Corpus, Entry, EventFilter, Events, Search, SessionFilter};

#[derive(Deserialize)]
struct Params {
    scope: ScopeId,
    /// The sessions that plugins have made and still hold.
    held: Vec<String>,
    request: Value,
}

/// A plugin's request, whose members are read one by one, since each has an error code of its own.
struct Query<'a> {
    corpus: &'a Corpus,
    service: &'a SessionQuery,
    request: Value,
}

impl Query<'_> {
    fn get<T: DeserializeOwned>(&self, name: &str, code: Code) -> Result<T, Failure> {
        T::deserialize(&self.request[name]).map_err(|error| Failure::new(code, format!("{name}: {error}")))
    }

    fn filters<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<T>, Failure> {
        Ok(self.get::<Option<Vec<T>>>(name, Code::SessionQueryInvalidFilter)?.unwrap_or_default())
    }

    fn id(&self) -> Result<String, Failure> {
        self.get("sessionId", Code::SessionQuerySessionNotFound)
    }

    fn seq(&self) -> Result<u64, Failure> {
        self.get("seq", Code::SessionQueryEventNotFound)
    }

    /// The session's header and events.
    fn session(&self) -> Result<(Value, Events), Failure> {
        let entry = self.corpus.find(&self.id()?)?;
        let (mut header, events) = (show_header(&entry.header), entry.events()?);
        if let Some(end) = events.all.iter().rfind(|event| event.body.kind() == "session/end-seed") {
            header["seedLength"] = end.seq.into();
        }
        Ok((header, events))
    }

    /// A cursor is the number of results on the pages before.
    fn search(&self, filters: &str) -> Result<Search, Failure> {
        let limit = self.service.page_size(self.get("limit", Code::SessionQueryInvalidLimit)?)?;
        let cursor: Option<String> = self.get("cursor", Code::SessionQueryInvalidCursor)?;
        let offset = cursor.map_or(Ok(0), |cursor| cursor.parse::<usize>()).map_err(|_| {
            Failure::new(Code::SessionQueryInvalidCursor, "that is not the cursor of an earlier page")
        })?;
        let query: String = self.get("query", Code::SessionQueryInvalidQuery)?;
        Ok(Search { offset, ..self.service.search(&query, self.filters(filters)?, limit)? })
    }
}

fn next_cursor(search: &Search, total: usize) -> Option<String> {
    Some(search.offset.saturating_add(search.limit)).filter(|next| *next < total).map(|next| next.to_string())
}

fn show_entry(entry: &Entry) -> Value {
    json!({ "header": show_header(&entry.header), "live": entry.is_live, "persisted": entry.is_persisted() })
}

fn show_events(events: &[Arc<Event>]) -> Vec<(Shown, u64)> {
    events.iter().map(|event| (Shown::whole(event), event.seq)).collect()
}

fn add<R: Serialize + Send + 'static>(
    methods: &mut Methods,
    name: &'static str,
    answer: fn(&Query<'_>) -> Result<R, Failure>,
) {
    methods.later(
        name,
        move |Request { bridge, .. }: Request, Params { scope, held, request }: Params| async move {
            let (host, service) = (bridge.host()?, SessionQuery::of(&bridge.scope(scope)?));
            session_query::run(&host, held, move |corpus| {
                answer(&Query { corpus, service: &service, request })
            })
            .await
        },
    );
}

pub(super) fn define(methods: &mut Methods) {
    add(methods, "query.sessions", |query| {
        let filters: Vec<SessionFilter> = query.filters("filters")?;
        Ok(query.corpus.list(&filters).iter().map(show_entry).collect::<Vec<_>>())
    });
    add(methods, "query.lineage", |query| {
        let lineage = query.corpus.lineage(&query.id()?)?;
        let above: Vec<_> = lineage.ancestors.iter().map(show_entry).collect();
        let below: Vec<_> =
            lineage.descendants.iter().map(|(depth, entry)| (*depth, show_entry(entry))).collect();
        Ok((show_entry(&lineage.target), above, below))
    });
    add(methods, "query.records", |query| {
        let (_, events) = query.session()?;
        Ok(events.all.iter().map(|event| events.record(event)).collect::<Vec<_>>())
    });
    add(methods, "query.texts", |query| {
        Ok(query.session()?.1.texts(&query.filters::<EventFilter>("filters")?))
    });
    add(methods, "query.surface", |query| {
        let (header, events) = query.session()?;
        Ok((header, show_events(&events.shown()), events.all.last().map(|event| event.seq)))
    });
    add(methods, "query.window", |query| {
        let count = |name| query.get::<Option<usize>>(name, Code::SessionQueryInvalidWindow);
        let (before, after) = (count("before")?.unwrap_or(0), count("after")?.unwrap_or(0));
        query.service.check_window(before, after)?;
        let (header, events) = query.session()?;
        Ok((header, show_events(events.window(query.seq()?, before, after)?)))
    });
    add(methods, "query.traceEvent", |query| {
        let (header, events) = query.session()?;
        Ok((header, events.trace(query.seq()?)?))
    });
    add(methods, "query.searchEvents", |query| {
        let (search, entry) = (query.search("filters")?, query.corpus.find(&query.id()?)?);
        let page = query.corpus.search_events(&entry, &search)?;
        Ok((show_header(&entry.header), page.items, next_cursor(&search, page.total)))
    });
    add(methods, "query.searchSessions", |query| {
        let (search, filters) =
            (query.search("eventFilters")?, query.filters::<SessionFilter>("sessionFilters")?);
        let page = query.corpus.search_sessions(&filters, &search);
        let items: Vec<_> = page.items.into_iter().map(|(entry, hit)| (show_entry(&entry), hit)).collect();
        Ok((items, next_cursor(&search, page.total)))
    });
}
