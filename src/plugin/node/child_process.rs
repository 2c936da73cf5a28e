//! `node:child_process`. Commands are not sandboxed, but run under the launcher so that no process is left behind.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, IntoJs, Object, Value};
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::Shared;
use super::convert::{Bytes, Json, Os, throw_os};
use super::sys::{self, Errno, SIGNALS};
use super::task::{self, Requests};
use crate::base::{Environment, os};
use crate::sandbox::{Exit, Launch, Tree};

/// The upper bound on `maxBuffer`.
const MAX_OUTPUT: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    file: String,
    args: Vec<String>,
    cwd: String,
    env: BTreeMap<String, String>,
    pipe_stdin: bool,
    timeout: Option<u64>,
    max_buffer: Option<u64>,
    grace: u64,
    /// On Windows, whether the arguments reach the command line unquoted.
    verbatim: bool,
}

#[derive(Serialize)]
struct Ending {
    pid: i32,
    status: Option<u32>,
    signal: Option<&'static str>,
    /// Why the command was stopped.
    failure: Option<Errno>,
}

type Finished = List<(Json<Ending>, Bytes, Bytes)>;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let starter = Rc::clone(shared);
    native.set("spawn", Func::from(move |ctx: Ctx<'js>, Json(request)| spawn(&ctx, &starter, &request)))?;
    let shared = Rc::clone(shared);
    let spawn_sync = move |Json(request), input: Bytes| {
        let _paused = shared.watchdog.pause();
        Os(shared.runtime.block_on(run(&request, &input.0, &shared.env)))
    };
    native.set("spawnSync", Func::from(spawn_sync))
}

/// Omits variables that came only from a `.env` file, which must not influence child processes.
fn child_vars(vars: &BTreeMap<String, String>, env: &Environment) -> Vec<(OsString, OsString)> {
    let (visible, inherited) = (env.plugin_vars(), env.inherited().collect::<BTreeMap<_, _>>());
    vars.iter()
        .filter(|&(name, value)| {
            visible.get(name) != Some(value)
                || inherited.get(&OsString::from(name)).is_some_and(|own| own.to_string_lossy() == **value)
        })
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

fn signal_name(signal: Option<i32>) -> Option<&'static str> {
    SIGNALS.iter().find(|(_, number)| Some(*number) == signal).map(|(name, _)| *name)
}

/// Node gives a code of Windows, such as 0xC0000005, as a positive number.
fn exit_code(exit: Exit) -> Option<u32> {
    exit.code.map(i32::cast_unsigned)
}

/// Blocks until the command has started, since Node returns the pid synchronously.
fn launch(request: &Request, env: &Environment) -> io::Result<(Tree, i32)> {
    let launch = Launch {
        program: (&request.file).into(),
        args: request.args.iter().map(Into::into).collect(),
        cwd: os::canonicalize(env.cwd.join(&request.cwd))?,
        env: child_vars(&request.env, env),
        policy: None,
        pipe_stdin: request.pipe_stdin,
        grace: Duration::from_millis(request.grace),
    };
    let mut tree = if request.verbatim { launch.spawn_verbatim() } else { launch.spawn() }?;
    tree.started().map(|pid| (tree, pid))
}

/// Returns the pid, a task for the exit status, and a task for each stream.
fn spawn<'js>(ctx: &Ctx<'js>, shared: &Shared, request: &Request) -> rquickjs::Result<Value<'js>> {
    let _paused = shared.watchdog.pause();
    let (mut tree, pid) = launch(request, &shared.env).map_err(|error| throw_os(ctx, &error))?;
    let stdin =
        tree.stdin.take().map(|pipe| task::start(ctx, shared, |requests| serve_input(requests, pipe)));
    let stdout = tree.stdout.take().map(|pipe| task::reader(ctx, shared, pipe));
    let stderr = tree.stderr.take().map(|pipe| task::reader(ctx, shared, pipe));
    let exit = task::start(ctx, shared, |mut requests| async move {
        let Some(request) = requests.recv().await else { return };
        request.answer(tree.wait().await.map(|exit| (exit_code(exit), signal_name(exit.signal))));
    })?;
    List((pid, exit, stdin.transpose()?, stdout.transpose()?, stderr.transpose()?)).into_js(ctx)
}

async fn serve_input(mut requests: Requests, mut pipe: impl AsyncWrite + Unpin) {
    while let Some(request) = requests.recv().await {
        let written = pipe.write_all(&request.bytes).await.and(pipe.flush().await);
        request.answer(written);
    }
}

async fn run(request: &Request, input: &[u8], env: &Environment) -> io::Result<Finished> {
    let (mut tree, pid) = launch(request, env)?;
    let (stdin, stdout, stderr) = (tree.stdin.take(), tree.stdout.take(), tree.stderr.take());
    let limit = request.max_buffer.unwrap_or(MAX_OUTPUT).min(MAX_OUTPUT);
    let full = CancellationToken::new();

    let feed = async {
        if let Some(mut stdin) = stdin {
            // A command may end without reading its input.
            let _ = stdin.write_all(input).await;
        }
    };
    let wait = async {
        let failure = tokio::select! {
            exit = tree.wait() => return (exit, None),
            () = full.cancelled() => None,
            () = tokio::time::sleep(request.timeout.map_or(Duration::MAX, Duration::from_millis)) => {
                Some(sys::ETIMEDOUT)
            }
        };
        tree.terminate();
        (tree.wait().await, failure)
    };
    let ((), (exit, failure), stdout, stderr) =
        tokio::join!(feed, wait, collect(stdout, limit, &full), collect(stderr, limit, &full));

    let exit = exit?;
    let signal = signal_name(exit.signal);
    let failure = failure.or(full.is_cancelled().then_some(sys::ENOBUFS));
    let failure = failure.map(|number| sys::errno(number, String::new()));
    Ok(List((Json(Ending { pid, status: exit_code(exit), signal, failure }), stdout?, stderr?)))
}

/// Reads a stream to its end, and cancels `full` once it is past `limit`.
async fn collect(
    stream: Option<impl AsyncRead + Unpin>,
    limit: u64,
    full: &CancellationToken,
) -> io::Result<Bytes> {
    let mut bytes = Vec::new();
    if let Some(mut stream) = stream
        && (&mut stream).take(limit + 1).read_to_end(&mut bytes).await? as u64 > limit
    {
        full.cancel();
        // Closing the pipe now would end the command with SIGPIPE rather than SIGTERM.
        tokio::io::copy(&mut stream, &mut tokio::io::sink()).await?;
    }
    Ok(Bytes(bytes))
}
