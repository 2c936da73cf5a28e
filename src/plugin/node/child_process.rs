//! Runs a command to its end, unconfined, under the launcher so that nothing of it is left behind.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::rc::Rc;
use std::time::Duration;

use rquickjs::Object;
use rquickjs::convert::List;
use rquickjs::function::Func;
use serde::{Deserialize, Serialize};
use tokio::io::{AsyncRead, AsyncReadExt, AsyncWriteExt};
use tokio_util::sync::CancellationToken;

use super::Shared;
use super::convert::{Bytes, Json, Os};
use super::process::SIGNALS;
use crate::config::Environment;
use crate::sandbox::Launch;

/// Applies when `maxBuffer` is larger.
const MAX_OUTPUT: u64 = 256 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request {
    file: String,
    args: Vec<String>,
    cwd: String,
    env: BTreeMap<String, String>,
    timeout: Option<u64>,
    max_buffer: Option<u64>,
    grace: u64,
}

#[derive(Serialize)]
struct Ending {
    pid: Option<u32>,
    status: Option<i32>,
    signal: Option<&'static str>,
    /// Why the command was stopped: Node's code and its number.
    failure: Option<(&'static str, i32)>,
}

type Finished = List<(Json<Ending>, Bytes, Bytes)>;

pub(super) fn install(native: &Object<'_>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let shared = Rc::clone(shared);
    let spawn_sync = move |Json(request), input: Bytes| {
        let _paused = shared.watchdog.pause();
        Os(shared.runtime.block_on(run(request, &input.0, &shared.env)))
    };
    native.set("spawnSync", Func::from(spawn_sync))
}

/// Leaves out what came only from a `.env` file, which must not steer a program.
fn child_vars(vars: BTreeMap<String, String>, env: &Environment) -> Vec<(OsString, OsString)> {
    let (visible, inherited) = (env.plugin_vars(), env.inherited().collect::<BTreeMap<_, _>>());
    vars.into_iter()
        .filter(|(name, value)| {
            visible.get(name) != Some(value)
                || inherited.get(&OsString::from(name)).is_some_and(|own| own.to_string_lossy() == **value)
        })
        .map(|(name, value)| (name.into(), value.into()))
        .collect()
}

async fn run(request: Request, input: &[u8], env: &Environment) -> io::Result<Finished> {
    let cwd = env.cwd.join(request.cwd).canonicalize()?;
    let mut tree = Launch {
        program: request.file.into(),
        args: request.args.into_iter().map(Into::into).collect(),
        cwd,
        env: child_vars(request.env, env),
        policy: None,
        pipe_stdin: true,
        grace: Duration::from_millis(request.grace),
    }
    .spawn()?;
    let (pid, stdin, stdout, stderr) =
        (tree.pid(), tree.stdin.take(), tree.stdout.take(), tree.stderr.take());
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
                Some(("ETIMEDOUT", libc::ETIMEDOUT))
            }
        };
        tree.terminate();
        (tree.wait().await, failure)
    };
    let ((), (exit, failure), stdout, stderr) =
        tokio::join!(feed, wait, collect(stdout, limit, &full), collect(stderr, limit, &full));

    let exit = exit?;
    let signal = SIGNALS.iter().find(|(_, number)| Some(*number) == exit.signal).map(|(name, _)| *name);
    let failure = failure.or(full.is_cancelled().then_some(("ENOBUFS", libc::ENOBUFS)));
    Ok(List((Json(Ending { pid, status: exit.code, signal, failure }), stdout?, stderr?)))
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
