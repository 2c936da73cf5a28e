//! Sessions on disk, for `sessionPersistence`, `sessionQuery`, `sessionTitle`, and `sessions.create` and `fork`.

use std::io;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Deserialize;
use serde_json::{Value, json};

use super::methods::Request;
use super::sessions::Shown;
use super::{Bridge, Held, Methods, misuse};
use crate::agent::{Presets, ScopeId};
use crate::base::blocking::{map_on_cores, off_thread};
use crate::base::{Code, Failure, os};
use crate::sandbox::workspace_at;
use crate::services::defaults::DefaultModel;
use crate::services::permission;
use crate::session::{Body, Folder, Header, JsonlFile, Log, Session, Span, Stored, new_id, now_ms};

/// Not `Code::Storage`, which would stop a whole run as if its own logs could not be written.
fn unreadable(error: io::Error) -> Failure {
    Failure::new(Code::FsIoError, error.to_string())
}

pub(super) fn show_header(header: &Header) -> Value {
    let mut shown = json!(header);
    // Plugins expect a string, even if the path is not UTF-8.
    shown["cwd"] = header.cwd.to_string_lossy().into();
    shown
}

fn snapshot(log: &Path) -> io::Result<Value> {
    let (header, os::FileInfo { size, modified: (seconds, nanos), .. }) =
        (Header::read(log)?, os::FileInfo::at(log)?);
    Ok(
        json!({ "header": show_header(&header), "revision": format!("{size}:{seconds}.{nanos}"), "sizeBytes": size }),
    )
}

async fn list(Request { bridge, .. }: Request, (): ()) -> Result<Vec<Value>, Failure> {
    let env = bridge.host()?.env.clone();
    Ok(off_thread(move || {
        let snapshots = map_on_cores(&Folder::all_logs(&env.home), |log| snapshot(log)).into_iter();
        snapshots.filter_map(|snapshot| snapshot.map_err(|error| env.warnings.warn(error)).ok()).collect()
    })
    .await)
}

/// With `is_closed`, a turn that a killed process left open is ended in the result, but not in the log.
async fn read(
    Request { bridge, .. }: Request,
    (id, is_closed): (String, bool),
) -> Result<Option<(Value, Vec<Shown>)>, Failure> {
    let home = bridge.host()?.env.home.clone();
    off_thread(move || {
        let Some(log) = Folder::find_log(&home, &id) else { return Ok(None) };
        let is_abandoned = is_closed && !JsonlFile::is_in_use(&log);
        let mut stored = Stored::read(&log).map_err(unreadable)?;
        if is_abandoned {
            stored.close_turn();
        }
        Ok(Some((
            show_header(&stored.header),
            stored.events.iter().map(|event| Shown::whole(event)).collect(),
        )))
    })
    .await
}

fn find(bridge: &Bridge, id: &str) -> Result<Option<Folder>, Failure> {
    Ok(Folder::find(&bridge.host()?.env.home, id).ok())
}

fn unused_folder(bridge: &Bridge, id: Option<String>) -> Result<Folder, Failure> {
    let (host, id) = (bridge.host()?, id.unwrap_or_else(new_id));
    if Folder::find_log(&host.env.home, &id).is_some() || bridge.agent_of(&id)?.is_some() {
        let code = Code::from("SESSION_ALREADY_EXISTS".to_owned());
        return Err(Failure::new(code, format!("there is already a session \"{id}\"")));
    }
    Folder::named(&host.env.home, &id).map_err(misuse)
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Create {
    scope: ScopeId,
    id: Option<String>,
    cwd: Option<PathBuf>,
    agent_preset: Option<String>,
    created_at: Option<u64>,
    parent_session: Option<String>,
    seed: Vec<(String, Value, Option<Span>)>,
}

fn create(bridge: &Arc<Bridge>, given: Create) -> Result<(Held, Value), Failure> {
    let (host, scope, folder) =
        (bridge.host()?, bridge.scope(given.scope)?, unused_folder(bridge, given.id)?);
    let default_preset = || {
        let listings = host.scope.service::<dyn Presets>()?.list();
        listings.into_iter().find(|listing| listing.is_default).map(|listing| listing.id)
    };
    let permissions = permission::resolve(&scope, host.env.var("DSH_PERMISSION_MODE"));
    let header = Header {
        id: folder.id.clone(),
        created_at: given.created_at.unwrap_or_else(now_ms),
        cwd: workspace_at(&host.env.cwd, given.cwd.as_deref()),
        agent_preset: given
            .agent_preset
            .or_else(default_preset)
            .ok_or_else(|| misuse("there is no default preset"))?,
        parent_session: None,
        forked_from: given.parent_session,
        delegation_depth: 0,
        permissions: permissions.map_err(misuse)?,
        route: scope.service::<DefaultModel>().unwrap_or_default().route(),
    };
    let session = Session::new(header, Log::new(folder.log(), None));
    for (kind, data, replaces) in given.seed {
        let body =
            Body::read(&kind, data).map_err(|error| misuse(format!("the seed's {kind} event: {error}")))?;
        session.append(body, replaces);
    }
    // This also gives a session with no seed an event, without which it would have no log.
    session.end_seed();
    keep(bridge, session)
}

/// The source is a live agent's session, or else a stored one.
fn fork(
    bridge: &Arc<Bridge>,
    (source, count, id): (String, usize, Option<String>),
) -> Result<(Held, Value), Failure> {
    let folder = unused_folder(bridge, id)?;
    let source = match bridge.agent_of(&source)? {
        Some(agent) => Stored { header: agent.session.header.clone(), events: agent.session.events_from(0) },
        None => Stored::read(&log_of(bridge, &source)?).map_err(unreadable)?,
    };
    keep(bridge, source.fork(count, &folder))
}

fn log_of(bridge: &Bridge, id: &str) -> Result<PathBuf, Failure> {
    Ok(find(bridge, id)?.ok_or_else(|| misuse(format!("there is no session \"{id}\"")))?.log())
}

/// Stores a new session and unlocks its log, so that a front end can continue it.
fn keep(bridge: &Bridge, session: Session) -> Result<(Held, Value), Failure> {
    session.sync().and_then(|()| session.close()).map_err(unreadable)?;
    let header = show_header(&session.header);
    Ok((bridge.hold(session), header))
}

pub(super) fn define(methods: &mut Methods) {
    methods.later("stored.list", list);
    methods.later("stored.read", read);
    methods.now("stored.stat", |bridge, id: String| {
        let log = Folder::find_log(&bridge.host()?.env.home, &id);
        log.map(|log| snapshot(&log)).transpose().map_err(unreadable)
    });
    methods.now("stored.locate", |bridge, id: String| {
        let folder = Folder::named(&bridge.host()?.env.home, &id).ok();
        Ok(folder.map(|folder| folder.log().to_string_lossy().into_owned()))
    });
    methods.now("stored.title", |bridge, id: String| {
        find(bridge, &id)?.map_or(Ok(None), |folder| folder.given_title()).map_err(unreadable)
    });
    methods.now("stored.rename", |bridge, (id, title): (String, String)| {
        let renamed = find(bridge, &id)?.map_or(Ok(()), |folder| folder.rename(&title));
        renamed.map_err(misuse)
    });
    methods.now("stored.create", create);
    methods.now("stored.fork", fork);
    methods.now("stored.open", |bridge, id: String| {
        Ok(bridge.hold(Session::open(&log_of(bridge, &id)?).map_err(unreadable)?))
    });
    methods.now("stored.close", |bridge, held| {
        let session = bridge.held::<Session>(held)?;
        session.sync().and_then(|()| session.close()).map_err(unreadable)
    });
}
