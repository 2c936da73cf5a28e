//! QuickJS's promise hook and job queue, on which `js/node/internal/async-context.js` builds `AsyncLocalStorage`.

use std::ffi::c_void;
use std::ptr::{self, NonNull};

use rquickjs::function::Func;
use rquickjs::{Ctx, Error, Exception, Function, JsLifetime, Object, Promise, Result, Value, qjs};

/// The runtime's own storage holds the function, and frees it in time.
struct Hook<'js>(Function<'js>);

// SAFETY: the only lifetime is that of the JavaScript value.
unsafe impl<'js> JsLifetime<'js> for Hook<'js> {
    type Changed<'to> = Hook<'to>;
}

pub(super) fn install(native: &Object<'_>) -> Result<()> {
    native.set("setPromiseHook", Func::from(set_hook))?;
    native.set("whenSettled", Func::from(when_settled))?;
    native.set("runNextJob", Func::from(run_next_job))
}

/// rquickjs can set a hook only before any code runs, which would slow every promise of every plugin.
fn set_hook<'js>(ctx: Ctx<'js>, hook: Function<'js>) -> Result<()> {
    ctx.store_userdata(Hook(hook))
        .map_err(|_| Exception::throw_message(&ctx, "the promise hook is in use"))?;
    // SAFETY: `ctx` is live, and its runtime is locked. `call_hook` does not use the pointer.
    unsafe {
        qjs::JS_SetPromiseHook(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), Some(call_hook), ptr::null_mut());
    }
    Ok(())
}

unsafe extern "C" fn call_hook(
    raw: *mut qjs::JSContext,
    kind: qjs::JSPromiseHookType,
    promise: qjs::JSValue,
    parent: qjs::JSValue,
    _: *mut c_void,
) {
    // SAFETY: QuickJS passes a live context of the locked runtime, and lends the two values.
    let (ctx, [promise, parent]) = unsafe {
        let ctx = Ctx::from_raw(NonNull::new_unchecked(raw));
        let values =
            [promise, parent].map(|value| Value::from_raw(ctx.clone(), qjs::JS_DupValue(raw, value)));
        (ctx, values)
    };
    // A `then` method has just thrown, and QuickJS is about to read the exception.
    let pending = ctx.has_exception().then(|| ctx.catch());
    let hook = ctx.userdata::<Hook<'_>>().map(|hook| hook.0.clone());
    if hook.is_some_and(|hook| hook.call::<_, ()>((kind, promise, parent)).is_err()) {
        // A hook has no way to fail. It throws only when the stack is full, which its caller finds out next.
        ctx.catch();
    }
    if let Some(exception) = pending {
        let _ = ctx.throw(exception);
    }
}

/// Like `then`, but runs no code of the promise's class.
fn when_settled<'js>(ctx: Ctx<'js>, promise: Promise<'js>, job: Function<'js>) -> Result<()> {
    // SAFETY: the values are live and only borrowed, and `Value` takes over the result.
    let derived = unsafe {
        let raw = qjs::JS_PromiseThen(ctx.as_raw().as_ptr(), promise.as_raw(), job.as_raw(), job.as_raw());
        Value::from_raw(ctx, raw)
    };
    if derived.is_exception() { Err(Error::Exception) } else { Ok(()) }
}

fn run_next_job(ctx: Ctx<'_>) -> Result<()> {
    let mut realm = ptr::null_mut();
    // SAFETY: the runtime is locked. A job leaves the queue before it runs, so one job may run the next.
    let status =
        unsafe { qjs::JS_ExecutePendingJob(qjs::JS_GetRuntime(ctx.as_raw().as_ptr()), &raw mut realm) };
    if status < 0 { Err(Error::Exception) } else { Ok(()) }
}
