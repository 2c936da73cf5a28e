//! The `subprocess` service: a process tree under the launcher, and its three streams.

use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf, is_separator};
use std::sync::Arc;
use std::time::Duration;

use serde::Deserialize;
use serde_json::{Value, json};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio::sync::Mutex;
use tokio_util::sync::CancellationToken;

use super::bytes::Base64;
use super::collected::{Collect, Collected};
use super::sandbox::Caller;
use crate::agent::Scope;
use crate::base::{Code, Environment, Failure, os};
use crate::plugin::bridge::methods::Request;
use crate::plugin::bridge::{Bridge, Held, Methods, misuse};
use crate::sandbox::{Launch, Stdin, Tree, find_program, scrub};
use crate::services::shell::{KeyName, command_env, keyless_env};

const CHUNK_BYTES: usize = 64 << 10;

/// Changes to the environment. `None` removes the variable.
type Overrides = BTreeMap<String, Option<String>>;
type Stream = Box<dyn AsyncRead + Send + Unpin>;

struct Process {
    tree: Mutex<Tree>,
    stop: CancellationToken,
}

struct Input(Mutex<Stdin>);
struct Output(Mutex<Stream>);

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Spawn {
    caller: Caller,
    /// Whether it runs in the sandbox, like a model's command.
    confined: bool,
    program: String,
    args: Vec<String>,
    cwd: PathBuf,
    env: Overrides,
    grace_ms: u64,
    stdin: bool,
    /// An output that is not collected is piped.
    outputs: [Option<Collect>; 2],
}

/// Applies a plugin's overrides, but drops providers' API keys, which `{ ...process.env }` would pass on.
fn overridden(
    base: Vec<(OsString, OsString)>,
    overrides: Overrides,
    env: &Environment,
    scope: &Scope,
) -> Vec<(OsString, OsString)> {
    let keys: Vec<_> = scope.all().iter().filter_map(|KeyName(name)| env.credential(name)).collect();
    let key =
        |name: &OsStr| name.to_str().map_or(name.to_owned(), |name| os::var_name(name).into_owned().into());
    let mut vars: BTreeMap<_, _> =
        base.into_iter().map(|(name, value)| (key(&name), (name, value))).collect();
    for (name, value) in overrides {
        match value.filter(|value| !keys.contains(value)) {
            Some(value) => vars.insert(key(name.as_ref()), (name.into(), value.into())),
            None => vars.remove(&key(name.as_ref())),
        };
    }
    vars.into_values().collect()
}

fn failed(error: &io::Error) -> Failure {
    let code = match error.kind() {
        ErrorKind::NotFound => "ENOENT",
        ErrorKind::BrokenPipe => "EPIPE",
        _ => "EIO",
    };
    Failure::new(Code::Other(code.to_owned()), error.to_string())
}

fn spawn(bridge: &Arc<Bridge>, given: Spawn) -> Result<Value, Failure> {
    let (host, scope) = (bridge.host()?, bridge.scope(given.caller.scope)?);
    let policy = given.confined.then(|| given.caller.policy(bridge)).transpose()?;
    let base = match &policy {
        Some(policy) => command_env(&host.env, &scope, policy),
        None => keyless_env(&host.env, &scope),
    };
    let mode = policy.as_ref().map(|policy| policy.mode);
    let launch = Launch {
        program: given.program.into(),
        args: given.args.into_iter().map(Into::into).collect(),
        cwd: given.caller.read_policy(bridge)?.workspace.join(given.cwd),
        env: overridden(base, given.env, &host.env, &scope),
        policy,
        pipe_stdin: given.stdin,
        grace: Duration::from_millis(given.grace_ms),
    };
    let _runtime = host.runtime().enter();
    let mut tree = launch.spawn().map_err(|error| failed(&error))?;
    let hold = |stream: Option<Stream>, collect: Option<Collect>| {
        let stream = stream?;
        Some(match collect {
            Some(collect) => bridge.hold(Collected::new(stream, collect, scope.service())),
            None => bridge.hold(Output(Mutex::new(stream))),
        })
    };
    let [stdout, stderr] = given.outputs;
    Ok(json!({
        "pid": tree.pid(),
        "mode": mode,
        "stdin": tree.stdin.take().map(|stdin| bridge.hold(Input(Mutex::new(stdin)))),
        "stdout": hold(tree.stdout.take().map(|stream| Box::new(stream) as _), stdout),
        "stderr": hold(tree.stderr.take().map(|stream| Box::new(stream) as _), stderr),
        "process": bridge.hold(Process { tree: Mutex::new(tree), stop: CancellationToken::new() }),
    }))
}

async fn wait(Request { bridge, .. }: Request, process: Held) -> Result<(Option<i32>, Option<i32>), Failure> {
    let process = bridge.held::<Process>(process)?;
    let mut tree = process.tree.lock().await;
    if process.stop.run_until_cancelled(tree.wait()).await.is_none() {
        tree.terminate();
    }
    tree.wait().await.map(|exit| (exit.code, exit.signal)).map_err(|error| failed(&error))
}

fn find(
    bridge: &Arc<Bridge>,
    (caller, program, env): (Caller, String, Overrides),
) -> Result<Option<String>, Failure> {
    if program.is_empty() || (program.contains(is_separator) && !Path::new(&program).is_absolute()) {
        return Err(misuse(format!("\"{program}\" is neither an absolute path nor the name of a program")));
    }
    let (host, scope) = (bridge.host()?, bridge.scope(caller.scope)?);
    let vars = overridden(keyless_env(&host.env, &scope), env, &host.env, &scope);
    Ok(find_program(program.as_ref(), &vars, &host.env.cwd)
        .ok()
        .map(|found| found.to_string_lossy().into_owned()))
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("subprocess.find", find);
    methods.now("subprocess.scrub", |bridge, vars: BTreeMap<String, String>| {
        let keys: Vec<_> = bridge.host()?.scope.all().into_iter().map(|KeyName(name)| name).collect();
        let kept = scrub(vars.into_iter().map(|(name, value)| (name.into(), value.into())), &keys);
        let text = |text: &OsString| text.to_string_lossy().into_owned();
        Ok(kept.iter().map(|(name, value)| (text(name), text(value))).collect::<BTreeMap<_, _>>())
    });
    methods.now("subprocess.spawn", spawn);
    methods.later("subprocess.wait", wait);
    methods.now("subprocess.terminate", |bridge, process| {
        // A process whose handle was released has already ended.
        Ok(bridge.held::<Process>(process).ok().map(|process| process.stop.cancel()))
    });
    methods.later("subprocess.write", async |Request { bridge, .. }, (input, Base64(bytes))| {
        let input = bridge.held::<Input>(input)?;
        let mut pipe = input.0.lock().await;
        pipe.write_all(&bytes).await.and(pipe.flush().await).map_err(|error| failed(&error))
    });
    methods.later("subprocess.read", async |Request { bridge, .. }, output| {
        let mut bytes = Vec::with_capacity(CHUNK_BYTES);
        bridge
            .held::<Output>(output)?
            .0
            .lock()
            .await
            .read_buf(&mut bytes)
            .await
            .map_err(|error| failed(&error))?;
        Ok(Base64(bytes))
    });
}
