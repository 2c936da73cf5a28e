//! `session_search` and `session_event_search`.

use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Workspace, answer, show};
use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::base::{Code, Failure};
use crate::services::session_query::SessionQuery;
use crate::session::Body;
use crate::session::query::{Availability, EventFilter, Range, Search, SessionFilter, Surface};

#[derive(Clone)]
pub(super) struct Searcher {
    pub scope: Scope,
    pub most: usize,
    pub timeout: Duration,
}

impl Searcher {
    async fn run(
        &self,
        call: &Call,
        query: &str,
        filters: Vec<EventFilter>,
        find: impl FnOnce(&Workspace<'_>, &Search) -> Result<String, Failure> + Send + 'static,
    ) -> Result<Output, ToolError> {
        let search = SessionQuery::of(&self.scope).search(query, filters, self.most)?;
        let found =
            tokio::time::timeout(self.timeout, answer(call, move |workspace| find(workspace, &search)));
        found.await.map_err(|_| {
            let cause = format!("the search took over {:?}; give rarer words or add filters", self.timeout);
            ToolError::new(Code::ToolTimeout, cause)
        })?
    }
}

fn invalid(cause: String) -> Failure {
    Failure::new(Code::SessionQueryInvalidFilter, cause)
}

fn listed<T>(name: &str, values: Option<Vec<T>>) -> Result<Option<Vec<T>>, Failure> {
    if values.as_ref().is_some_and(Vec::is_empty) {
        return Err(invalid(format!("{name} is empty, so nothing could match; leave it out")));
    }
    Ok(values)
}

/// The range of the arguments `{name}_from` and `{name}_to`.
fn range(name: &str, [from, to]: [Option<f64>; 2]) -> Result<Range, Failure> {
    Range::new(from, to).ok_or_else(|| invalid(format!("{name}_from is after {name}_to")))
}

fn time_range(name: &str, [from, to]: [Option<String>; 2]) -> Result<Range, Failure> {
    let millis = |end: &str, text: String| match text.parse::<Timestamp>() {
        Ok(time) => Ok(time.as_second() as f64 * 1e3 + f64::from(time.subsec_nanosecond()) / 1e6),
        Err(_) => Err(invalid(format!(
            "{name}_{end} must be a time with Z or an offset, as in 2026-01-31T09:00:00Z"
        ))),
    };
    let from = from.map(|text| millis("from", text)).transpose()?;
    range(name, [from, to.map(|text| millis("to", text)).transpose()?])
}

/// Both tools have these arguments, and one of them has `prefix` before most of their names.
fn event_filters(
    prefix: &str,
    seqs: [Option<u64>; 2],
    times: [Option<String>; 2],
    types: Option<Vec<String>>,
    surfaces: Option<Vec<Surface>>,
) -> Result<Vec<EventFilter>, Failure> {
    let mut filters = vec![
        EventFilter::Seq(range(&format!("{prefix}seq"), seqs.map(|seq| seq.map(|seq| seq as f64)))?),
        EventFilter::Time(time_range(&format!("{prefix}time"), times)?),
    ];
    filters.extend(listed("event_types", types)?.map(|values| EventFilter::Type { values }));
    let surfaces = listed(&format!("{prefix}surfaces"), surfaces)?;
    filters.extend(surfaces.map(|values| EventFilter::Surface { values }));
    Ok(filters)
}

pub(super) struct Sessions(pub Searcher);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct SessionsArgs {
    /// Plain words that one event must all have, in any letter case. The exact phrase ranks first.
    query: String,
    session_ids: Option<Vec<String>>,
    /// Times are ISO 8601, with Z or an offset. Ranges include both ends.
    created_at_from: Option<String>,
    created_at_to: Option<String>,
    /// Only the direct subagents and forks of these.
    parent_session_ids: Option<Vec<String>>,
    /// Only sessions with no parent, and any that parent_session_ids selects.
    include_root_sessions: Option<bool>,
    availability: Option<Vec<Availability>>,
    event_seq_from: Option<u64>,
    event_seq_to: Option<u64>,
    event_time_from: Option<String>,
    event_time_to: Option<String>,
    /// Of user/message, assistant/message, tool/call, tool/result, todo/write and turn/end.
    event_types: Option<Vec<String>>,
    /// A message is current, or shadowed once it was summarised or pruned. Other events are log-only.
    event_surfaces: Option<Vec<Surface>>,
}

impl Native for Sessions {
    type Args = SessionsArgs;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, args: SessionsArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let mut filters = vec![
            SessionFilter::Except(call.agent.id().to_owned()),
            SessionFilter::CreatedAt(time_range("created_at", [args.created_at_from, args.created_at_to])?),
        ];
        filters.extend(listed("session_ids", args.session_ids)?.map(|values| SessionFilter::Id { values }));
        let availability = listed("availability", args.availability)?;
        filters.extend(availability.map(|values| SessionFilter::Availability { values }));
        let parents = listed("parent_session_ids", args.parent_session_ids)?;
        let wants_roots = args.include_root_sessions == Some(true);
        let (seqs, times) =
            ([args.event_seq_from, args.event_seq_to], [args.event_time_from, args.event_time_to]);
        let events = event_filters("event_", seqs, times, args.event_types, args.event_surfaces)?;

        let find = move |workspace: &Workspace<'_>, search: &Search| {
            filters.push(workspace.filter());
            if parents.is_some() || wants_roots {
                let parents = workspace.among(parents.unwrap_or_default()).into_iter().map(Some);
                filters.push(SessionFilter::Parent {
                    values: parents.chain(wants_roots.then_some(None)).collect(),
                });
            }
            let page = workspace.corpus.search_sessions(&filters, search);
            let parents = page.items.iter().filter_map(|(entry, _)| entry.parent().map(str::to_owned));
            let visible = workspace.among(parents.collect());
            Ok(show::results("sessions", &page, |(entry, hit)| {
                let parent = match entry.parent() {
                    None => String::new(),
                    Some(parent) if visible.iter().any(|id| id == parent) => format!(" | parent {parent}"),
                    Some(_) => " | parent [outside workspace]".to_owned(),
                };
                format!("{}{parent}\n   {}", show::session(workspace.corpus, entry), show::hit(hit))
            }))
        };
        self.0.run(call, &args.query, events, find).await
    }
}

pub(super) struct Events(pub Searcher);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct EventsArgs {
    /// By default this session, up to the step before this one.
    session_id: Option<String>,
    /// Plain words that one event must all have, in any letter case. The exact phrase ranks first.
    query: String,
    seq_from: Option<u64>,
    seq_to: Option<u64>,
    /// Times are ISO 8601, with Z or an offset. Ranges include both ends.
    time_from: Option<String>,
    time_to: Option<String>,
    /// Such as user/message or tool/result.
    event_types: Option<Vec<String>>,
    /// A message is current, or shadowed once it was summarised or pruned. Other events are log-only.
    surfaces: Option<Vec<Surface>>,
}

impl Native for Events {
    type Args = EventsArgs;
    const EFFECT: Effect = Effect::Reads;

    async fn run(&self, args: EventsArgs, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (seqs, times) = ([args.seq_from, args.seq_to], [args.time_from, args.time_to]);
        let (mut filters, id) =
            (event_filters("", seqs, times, args.event_types, args.surfaces)?, args.session_id);
        if id.as_ref().is_none_or(|id| id == call.agent.id()) {
            // Otherwise the call would find itself.
            let events = call.agent.session.events_from(0);
            let step = events.iter().rfind(|event| matches!(event.body, Body::StepStart(_)));
            filters.extend(Range::new(None, step.map(|step| step.seq as f64)).map(EventFilter::Seq));
        }
        let find = move |workspace: &Workspace<'_>, search: &Search| {
            let entry = workspace.session(id.as_deref())?;
            let results =
                show::results("events", &workspace.corpus.search_events(&entry, search)?, show::hit);
            Ok(format!("Session {}\n{results}", show::session(workspace.corpus, &entry)))
        };
        self.0.run(call, &args.query, filters, find).await
    }
}
