//! The `terminals` service, and the back ends that plugins add to it.

use std::path::PathBuf;
use std::sync::Arc;

use async_trait::async_trait;
use futures_util::FutureExt;
use parking_lot::Mutex;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::methods::Request;
use super::{Bridge, Callback, Function, Held, Methods, misuse};
use crate::agent::{ScopeId, ToolError};
use crate::base::{Code, Failure};
use crate::sandbox::PtySignal;
use crate::services::terminals::{
    self, Backend, Input, OpenRequest, Opened, Opening, Operation, Page, PageRequest, Sent, Session, Status,
    Terminal,
};

struct PluginBackend {
    kind: String,
    spawn: Callback,
}

#[derive(Deserialize)]
struct Spawned {
    pid: Option<i32>,
    motd: String,
    status: Status,
    /// Calls a method of the plugin's session.
    invoke: Function,
}

#[async_trait]
impl Backend for PluginBackend {
    fn kind(&self) -> &str {
        &self.kind
    }

    async fn open(&self, opening: Opening<'_>) -> Result<(Arc<dyn Session>, String), ToolError> {
        let spec =
            json!({ "sessionId": opening.id, "name": opening.name, "cwd": opening.cwd.to_string_lossy() });
        let Spawned { pid, motd, status, invoke } = self.spawn.call(Some(opening.owner), &spec).await?;
        let session =
            PluginSession { pid, status: Mutex::new(status), invoke: invoke.bind(&self.spawn.bridge) };
        Ok((Arc::new(session), motd))
    }
}

struct PluginSession {
    pid: Option<i32>,
    /// The last that the plugin gave.
    status: Mutex<Status>,
    invoke: Callback,
}

impl PluginSession {
    async fn call<T: DeserializeOwned>(&self, method: &str, argument: Value) -> Result<T, ToolError> {
        let (result, status): (T, Status) = self.invoke.call(None, &(method, argument)).await?;
        *self.status.lock() = status;
        Ok(result)
    }
}

#[async_trait]
impl Session for PluginSession {
    fn pid(&self) -> Option<i32> {
        self.pid
    }

    fn status(&self) -> Status {
        self.status.lock().clone()
    }

    async fn refresh(&self) {
        // If the plugin fails, the last status stands.
        let _ = self.call::<()>("status", Value::Null).await;
    }

    async fn send(&self, input: Input, interrupt: CancellationToken) -> Result<Sent, ToolError> {
        // Dropping the call aborts its signal, which cancels the plugin's operation.
        let sent = interrupt.run_until_cancelled(self.call("send", json!(input))).await;
        sent.unwrap_or_else(|| Err(ToolError::new(Code::Aborted, "the send was cancelled")))
    }

    async fn read(&self, request: PageRequest) -> Result<Page, ToolError> {
        self.call("read", json!(request)).await
    }

    async fn signal(&self, signal: PtySignal) -> Result<i32, ToolError> {
        self.call("signal", json!(signal)).await
    }

    async fn close(&self, reason: &str) -> Result<(), ToolError> {
        self.call("close", json!(reason)).await
    }
}

#[derive(Deserialize)]
struct Register {
    scope: ScopeId,
    #[serde(rename = "type")]
    kind: String,
    spawn: Function,
}

fn register(bridge: &Arc<Bridge>, Register { scope, kind, spawn }: Register) -> Result<Held, Failure> {
    let (spawn, scope) = (spawn.bind(bridge), bridge.scope(scope)?);
    // One of an outer scope may be shadowed.
    let mut beside = [&scope, scope.home()].into_iter().flat_map(|scope| scope.own::<Arc<dyn Backend>>());
    if beside.any(|backend| backend.kind() == kind) {
        return Err(Failure::new(
            Code::DuplicateBackend,
            format!("the terminal type {kind:?} exists already"),
        ));
    }
    Ok(bridge.hold_registered(scope.provide::<dyn Backend>(Arc::new(PluginBackend { kind, spawn }))))
}

#[derive(Deserialize)]
struct Spawn {
    scope: ScopeId,
    owner: ScopeId,
    #[serde(rename = "type")]
    kind: String,
    name: Option<String>,
    cwd: Option<PathBuf>,
}

async fn spawn(Request { bridge, .. }: Request, given: Spawn) -> Result<Opened, Failure> {
    let (scope, owner) = (bridge.scope(given.scope)?, bridge.agent(given.owner)?);
    let request = OpenRequest { kind: given.kind, name: given.name, cwd: given.cwd };
    let policy = owner.policy(owner.command_mode());
    Ok(terminals::open(&scope, &owner, request, policy).await?)
}

/// A terminal's owner and its id.
type Address = (ScopeId, String);

fn find(bridge: &Bridge, (owner, id): Address) -> Result<Arc<Terminal>, Failure> {
    Ok(terminals::find(&*bridge.agent(owner)?, &id)?)
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("terminals.registerBackend", register);
    methods.now("terminals.types", |bridge, scope| Ok(terminals::backend_types(&bridge.scope(scope)?)));
    methods.later("terminals.spawn", spawn);
    methods.now("terminals.list", |bridge, owner| {
        Ok(terminals::list(&*bridge.agent(owner)?).iter().map(|it| it.snapshot()).collect::<Vec<_>>())
    });
    methods.now("terminals.check", |bridge, address| find(bridge, address).map(drop));
    methods.now("terminals.reserve", |bridge, address| Ok(bridge.hold(find(bridge, address)?.reserve()?)));
    methods.now("terminals.send", |bridge, (address, input): (Address, Input)| {
        Ok(bridge.hold(find(bridge, address)?.send(input)?))
    });
    methods.later("terminals.done", async |request, operation: Held| {
        let operation = request.bridge.held::<Arc<Operation>>(operation)?;
        Ok(operation.done().await?)
    });
    methods.now("terminals.readOutput", |bridge, operation| {
        Ok(bridge.held::<Arc<Operation>>(operation)?.read_output())
    });
    methods
        .now("terminals.cancel", |bridge, operation| Ok(bridge.held::<Arc<Operation>>(operation)?.cancel()));
    // JavaScript reads a plugin's session directly, and a native one never waits.
    methods.now("terminals.read", |bridge, (address, request): (Address, PageRequest)| {
        let terminal = find(bridge, address)?;
        let page = terminal.session.read(request).now_or_never();
        Ok(page.ok_or_else(|| misuse("this terminal cannot be read synchronously"))??)
    });
    methods.later("terminals.signal", async |request, (address, signal): (Address, PtySignal)| {
        let terminal = find(&request.bridge, address)?;
        let group = terminal.session.signal(signal).await?;
        Ok(json!({ "delivered": true, "targetPgid": group }))
    });
    methods.later("terminals.kill", async |request, (address, reason): (Address, String)| {
        let terminal = find(&request.bridge, address)?;
        Ok(terminal.close(&reason).await?)
    });
}
