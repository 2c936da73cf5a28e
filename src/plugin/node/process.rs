//! Facts about this process, and signals to others.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::io;
use std::time::Instant;

use rquickjs::Object;
use rquickjs::function::Func;
use serde_json::{Value, json};

use super::Shared;
use super::convert::{Json, Os, constants};
use crate::base::Environment;

pub(super) const SIGNALS: &[(&str, i32)] = &constants! {
    SIGHUP SIGINT SIGQUIT SIGILL SIGTRAP SIGABRT SIGBUS SIGFPE SIGKILL SIGUSR1 SIGSEGV SIGUSR2 SIGPIPE
    SIGALRM SIGTERM SIGCHLD SIGCONT SIGSTOP SIGTSTP SIGTTIN SIGTTOU SIGURG SIGXCPU SIGXFSZ SIGWINCH SIGSYS
};

pub(super) fn install(native: &Object<'_>, shared: &Shared) -> rquickjs::Result<()> {
    let (env, started) = (std::sync::Arc::clone(&shared.env), Instant::now());
    native.set("processFacts", Func::from(move || Json(facts(&env))))?;
    native.set("uptime", Func::from(move || started.elapsed().as_secs_f64()))?;
    native.set("kill", Func::from(|pid, signal| Os(kill(pid, signal))))
}

fn facts(env: &Environment) -> Value {
    let arch = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    json!({
        "env": env.plugin_vars(),
        "cwd": env.cwd.to_string_lossy(),
        "platform": if OS == "macos" { "darwin" } else { OS },
        "arch": arch,
        "pid": std::process::id(),
        "ppid": std::os::unix::process::parent_id(),
        "uid": rustix::process::getuid().as_raw(),
        "gid": rustix::process::getgid().as_raw(),
        "args": std::env::args_os().map(|arg| arg.to_string_lossy().into_owned()).collect::<Vec<_>>(),
        "execPath": std::env::current_exe().unwrap_or_default().to_string_lossy(),
        "version": env!("CARGO_PKG_VERSION"),
        "signals": SIGNALS.iter().copied().collect::<BTreeMap<_, _>>(),
    })
}

fn kill(pid: i32, signal: i32) -> io::Result<()> {
    // SAFETY: `kill` takes two integers and touches no memory.
    if unsafe { libc::kill(pid, signal) } == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}
