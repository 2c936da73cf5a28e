//! Facts about this process, and signals to others.

use std::collections::BTreeMap;
use std::env::consts::{ARCH, OS};
use std::time::Instant;

use rquickjs::function::Func;
use rquickjs::{Ctx, Object, qjs};
use serde_json::{Value, json};

use super::convert::{Json, Os};
use super::{Shared, sys};
use crate::base::Environment;

pub(super) fn install(native: &Object<'_>, shared: &Shared) -> rquickjs::Result<()> {
    let (env, started) = (std::sync::Arc::clone(&shared.env), Instant::now());
    native.set("processFacts", Func::from(move || Json(facts(&env))))?;
    native.set("uptime", Func::from(move || started.elapsed().as_secs_f64()))?;
    native.set("usage", Func::from(|| Json(sys::usage())))?;
    native.set("heapSize", Func::from(heap_size))?;
    native.set("umask", Func::from(sys::umask))?;
    native.set("kill", Func::from(|pid, signal| Os(sys::kill(pid, signal))))
}

fn heap_size(ctx: Ctx<'_>) -> f64 {
    // SAFETY: the runtime is locked, and the structure holds only integers.
    let usage = unsafe {
        let mut usage: qjs::JSMemoryUsage = std::mem::zeroed();
        qjs::JS_ComputeMemoryUsage(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), &raw mut usage);
        usage
    };
    usage.memory_used_size as f64
}

fn facts(env: &Environment) -> Value {
    let arch = match ARCH {
        "x86_64" => "x64",
        "aarch64" => "arm64",
        other => other,
    };
    let platform = match OS {
        "macos" => "darwin",
        "windows" => "win32",
        other => other,
    };
    let (uid, gid) = sys::user_and_group().unzip();
    json!({
        "env": env.plugin_vars(),
        "cwd": env.cwd.to_string_lossy(),
        "platform": platform,
        "arch": arch,
        "pid": std::process::id(),
        "ppid": sys::parent_id(),
        "uid": uid,
        "gid": gid,
        "args": std::env::args_os().map(|arg| arg.to_string_lossy().into_owned()).collect::<Vec<_>>(),
        "execPath": std::env::current_exe().unwrap_or_default().to_string_lossy(),
        "version": env!("CARGO_PKG_VERSION"),
        "signals": sys::SIGNALS.iter().copied().collect::<BTreeMap<_, _>>(),
    })
}
