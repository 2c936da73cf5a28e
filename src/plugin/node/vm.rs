//! `node:vm`: evaluates scripts, and creates extra realms in the same runtime.

use std::ffi::CString;
use std::ptr::NonNull;
use std::rc::Rc;
use std::time::{Duration, Instant};

use rquickjs::context::EvalOptions;
use rquickjs::function::Func;
use rquickjs::{Ctx, Error, Function, Object, Result, Value, qjs};

use super::Shared;
use super::convert::{Text, throw_coded};

/// A native function runs in its caller's realm, so each realm calls `evaluate` through its own wrapper.
const REALM_WRAPPER: &str = "evaluate => ({ global: globalThis, evaluate: (...args) => evaluate(...args) })";

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> Result<()> {
    let shared = Rc::clone(shared);
    let evaluate = move |ctx: Ctx<'js>, Text(source), Text(filename), timeout: Option<u32>| {
        let mut options = EvalOptions::default();
        (options.strict, options.filename) = (false, Some(filename));
        let run = || ctx.eval_with_options::<Value, _>(source, options);
        match timeout {
            Some(ms) => within(&ctx, &shared, Duration::from_millis(ms.into()), run),
            None => run(),
        }
    };
    native.set("evaluate", Func::from(evaluate))?;
    native.set("checkSyntax", Func::from(check_syntax))?;
    native.set("newRealm", Func::from(new_realm))
}

fn within<T>(ctx: &Ctx<'_>, shared: &Shared, limit: Duration, run: impl FnOnce() -> Result<T>) -> Result<T> {
    // The script's own limit replaces the watchdog's, which would stop all plugins.
    let _paused = shared.watchdog.pause();
    let (deadline, outer) = (Instant::now() + limit, shared.deadline.get());
    shared.deadline.set(Some(outer.map_or(deadline, |outer| outer.min(deadline))));
    let result = run();
    shared.deadline.set(outer);
    if result.is_ok() || Instant::now() < deadline {
        return result;
    }
    // An interrupt cannot be caught, so an ordinary error takes its place.
    ctx.catch();
    let message = format!("Script execution timed out after {}ms", limit.as_millis());
    Err(throw_coded(ctx, "ERR_SCRIPT_EXECUTION_TIMEOUT", &message, None))
}

fn check_syntax(ctx: Ctx<'_>, Text(source): Text, Text(filename): Text) -> Result<()> {
    let (length, source, filename) = (source.len(), source + "\0", CString::new(filename)?);
    let flags = (qjs::JS_EVAL_TYPE_GLOBAL | qjs::JS_EVAL_FLAG_COMPILE_ONLY) as i32;
    // SAFETY: both texts end in a null byte and outlive the call, and `Value` takes over the result.
    let compiled = unsafe {
        let raw = qjs::JS_Eval(
            ctx.as_raw().as_ptr(),
            source.as_ptr().cast(),
            length as _,
            filename.as_ptr(),
            flags,
        );
        Value::from_raw(ctx, raw)
    };
    if compiled.is_exception() { Err(Error::Exception) } else { Ok(()) }
}

fn new_realm<'js>(ctx: Ctx<'js>, evaluate: Function<'js>) -> Result<Object<'js>> {
    // SAFETY: the new context is of the runtime that `ctx` has locked. `Ctx` takes a reference of its own, and after
    // that the realm's functions keep it alive.
    let realm: Ctx<'js> = unsafe {
        let raw = NonNull::new(qjs::JS_NewContext(qjs::JS_GetRuntime(ctx.as_raw().as_ptr())))
            .ok_or(Error::Allocation)?;
        let realm = Ctx::from_raw(raw);
        qjs::JS_FreeContext(raw.as_ptr());
        realm
    };
    realm.eval::<Function, _>(REALM_WRAPPER)?.call((evaluate,))
}
