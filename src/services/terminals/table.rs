//! An agent's terminals. They end with the agent, and when its sandbox mode changes.

use std::path::PathBuf;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use parking_lot::Mutex;
use serde::Serialize;

use super::{Backend, Opening, Snapshot, Terminal};
use crate::agent::{Agent, Notice, Registration, Scope, ToolError};
use crate::base::Code;
use crate::sandbox::Policy;

const MAX_TERMINALS: usize = 32;

/// It lives in the agent's scope.
#[derive(Default)]
struct Table {
    terminals: Mutex<Vec<Arc<Terminal>>>,
    /// The id and the name of each that is being opened.
    opening: Mutex<Vec<(String, Option<String>)>>,
    mode_watcher: OnceLock<Registration>,
}

impl Drop for Table {
    fn drop(&mut self) {
        self.terminals.get_mut().iter().for_each(|terminal| terminal.discard("its agent ended"));
    }
}

/// How many terminals the host has opened. Ids are unique among all agents, since a plugin may file by them.
#[derive(Default)]
struct Count(AtomicUsize);

pub(crate) struct OpenRequest {
    pub kind: String,
    pub name: Option<String>,
    /// Relative to the owner's working directory.
    pub cwd: Option<PathBuf>,
}

#[derive(Serialize)]
pub(crate) struct Opened {
    #[serde(flatten)]
    pub snapshot: Snapshot,
    /// What it printed as it started.
    pub motd: String,
}

/// The types of the back ends in `scope`, oldest first.
pub(crate) fn backend_types(scope: &Scope) -> Vec<String> {
    let backends = scope.all::<Arc<dyn Backend>>();
    let kinds: indexmap::IndexSet<_> = backends.iter().map(|backend| backend.kind().to_owned()).collect();
    kinds.into_iter().collect()
}

/// `scope` is the caller's, whose group may have back ends that the owner's scope does not show.
fn backend(scope: &Scope, owner: &Agent, kind: &str) -> Result<Arc<dyn Backend>, ToolError> {
    let named = |scope: &Scope| scope.all::<Arc<dyn Backend>>().into_iter().rfind(|it| it.kind() == kind);
    named(scope).or_else(|| named(&owner.scope)).ok_or_else(|| {
        let known = [scope, &owner.scope].into_iter().map(backend_types).find(|types| !types.is_empty());
        let known = known.map_or_else(|| "none".to_owned(), |types| types.join(", "));
        ToolError::new(Code::NoBackend, format!("there is no terminal type {kind:?}; the types are: {known}"))
    })
}

pub(crate) async fn open(
    scope: &Scope,
    owner: &Arc<Agent>,
    OpenRequest { kind, name, cwd }: OpenRequest,
    policy: Policy,
) -> Result<Opened, ToolError> {
    let (backend, mode) = (backend(scope, owner, &kind)?, owner.mode());
    let id = admit(owner, name.as_deref())?;
    // Held weakly, so that the table goes with the agent even while a back end is slow.
    let table = Arc::downgrade(&owner.scope.state::<Table>());
    let _admitted = scopeguard::guard((), |()| {
        table.upgrade().inspect(|table| table.opening.lock().retain(|(other, _)| *other != id));
    });
    let cwd = cwd.map_or_else(|| owner.directory(), |folder| owner.directory().join(folder));
    let opening = Opening { id: &id, name: name.as_deref(), owner, cwd, policy };
    let (session, motd) = backend.open(opening).await?;

    let (host, state) = (Arc::downgrade(owner.host()), Default::default());
    let terminal = Arc::new(Terminal { id: id.clone(), session, name, kind, mode, host, state });
    let Some(table) = table.upgrade().filter(|_| owner.mode() == mode) else {
        let reason = "its agent ended or changed its sandbox mode";
        terminal.discard(reason);
        return Err(ToolError::new(Code::TerminalFailed, format!("the terminal was not kept: {reason}")));
    };
    table.terminals.lock().push(terminal.clone());
    table.mode_watcher.get_or_init(|| owner.scope.observe(end_outdated));
    Ok(Opened { snapshot: terminal.snapshot(), motd })
}

/// Reserves a place and the name, and gives the new terminal's id.
fn admit(owner: &Agent, name: Option<&str>) -> Result<String, ToolError> {
    let (table, open) = (owner.scope.state::<Table>(), list(owner));
    let mut opening = table.opening.lock();
    if open.len() + opening.len() >= MAX_TERMINALS {
        let advice = format!("the limit of {MAX_TERMINALS} terminals is reached; close one");
        return Err(ToolError::new(Code::TerminalFailed, advice));
    }
    if let Some(name) = name {
        if name.trim().is_empty() {
            return Err(ToolError::invalid("the name is empty"));
        }
        let mut taken = open.iter().map(|it| &it.name).chain(opening.iter().map(|(_, name)| name));
        if taken.any(|taken| taken.as_deref() == Some(name)) {
            let advice = format!("a terminal is named {name:?} already; close it, or choose another name");
            return Err(ToolError::new(Code::DuplicateName, advice));
        }
    }
    let id = format!("pty-{}", owner.host().scope.state::<Count>().0.fetch_add(1, Ordering::Relaxed) + 1);
    opening.push((id.clone(), name.map(str::to_owned)));
    Ok(id)
}

/// A terminal's processes must not keep the access of an earlier mode.
fn end_outdated(agent: &Arc<Agent>, notice: &Notice<'_>) {
    if let Notice::Event(_) = notice {
        for terminal in list(agent).iter().filter(|terminal| terminal.mode != agent.mode()) {
            terminal.abandon("the sandbox mode changed");
        }
    }
}

/// Oldest first. One whose shell has exited stays until it is closed.
pub(crate) fn list(owner: &Agent) -> Vec<Arc<Terminal>> {
    let Some(table) = owner.scope.nearest::<Arc<Table>>() else { return Vec::new() };
    let mut terminals = table.terminals.lock();
    terminals.retain(|terminal| !terminal.is_closed());
    terminals.clone()
}

pub(crate) fn find(owner: &Agent, id: &str) -> Result<Arc<Terminal>, ToolError> {
    let of = |agent: &Agent| list(agent).into_iter().find(|terminal| terminal.id == id);
    of(owner).ok_or_else(|| {
        if owner.host().agents().iter().any(|other| of(other).is_some()) {
            return ToolError::new(Code::ForeignSession, format!("the terminal {id} is another agent's"));
        }
        let own: Vec<_> = list(owner).iter().map(|terminal| terminal.id.clone()).collect();
        let own = if own.is_empty() { "none".to_owned() } else { own.join(", ") };
        ToolError::new(Code::NoSession, format!("there is no terminal {id:?}; those open: {own}"))
    })
}
