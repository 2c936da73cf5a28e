//! Calls from JavaScript into Rust. `js/host/methods.js` is the other end.

use std::collections::HashMap;
use std::rc::Rc;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use rquickjs::{Ctx, Exception, Function, Object, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;
use tokio_util::sync::CancellationToken;

use super::{Bridge, all_methods, misuse};
use crate::base::{Failure, catch_panic};
use crate::plugin::port::{Inbound, from_json, gather, to_json};
use crate::plugin::runtime::Shared;
use crate::script::to_utf8;

type Json = Result<String, Failure>;
type Now = Box<dyn Fn(&Arc<Bridge>, &str) -> Json>;
type Later = Box<dyn Fn(Request, &str) -> Result<BoxFuture<'static, Json>, Failure>>;

#[derive(Default)]
pub(super) struct Methods {
    now: HashMap<&'static str, Now>,
    later: HashMap<&'static str, Later>,
}

/// One call of an async method.
pub(super) struct Request {
    pub bridge: Arc<Bridge>,
    /// Cancelled with the caller's signal, after which the method's future is dropped.
    pub cancel: CancellationToken,
}

fn params<P: DeserializeOwned>(method: &str, json: &str) -> Result<P, Failure> {
    from_json(json, &format!("a call of {method}"))
}

impl Methods {
    /// Registers a synchronous method. It runs on the plugin thread, and must never wait for the agent loop.
    pub(super) fn now<P: DeserializeOwned, R: Serialize>(
        &mut self,
        name: &'static str,
        method: impl Fn(&Arc<Bridge>, P) -> Result<R, Failure> + 'static,
    ) {
        self.now
            .insert(name, Box::new(move |bridge, json| Ok(to_json(&method(bridge, params(name, json)?)?))));
    }

    /// Registers an async method. It runs on the Tokio runtime, with the agents.
    pub(super) fn later<
        P: DeserializeOwned,
        R: Serialize,
        F: Future<Output = Result<R, Failure>> + Send + 'static,
    >(
        &mut self,
        name: &'static str,
        method: impl Fn(Request, P) -> F + 'static,
    ) {
        let start = move |request, json: &str| {
            let work = method(request, params(name, json)?);
            Ok(Box::pin(async { Ok(to_json(&catch_panic(work).await??)) }) as BoxFuture<'static, Json>)
        };
        self.later.insert(name, Box::new(start));
    }
}

fn throw(ctx: &Ctx<'_>, failure: &Failure) -> rquickjs::Error {
    let error = Exception::from_message(ctx.clone(), &failure.message);
    error
        .and_then(|error| error.set("code", failure.code.as_str()).map(|()| error))
        .map_or_else(|error| error, Exception::throw)
}

pub(in crate::plugin) fn install<'js>(
    native: &Object<'js>,
    shared: &Rc<Shared>,
    bridge: &Arc<Bridge>,
) -> rquickjs::Result<()> {
    let Methods { now, later } = all_methods();
    let unknown = |name: &str| misuse(format!("there is no method {name}"));

    let (thread, called) = (shared.clone(), bridge.clone());
    let call =
        move |ctx: Ctx<'js>, name: String, json: rquickjs::String<'js>| -> rquickjs::Result<Value<'js>> {
            let json = to_utf8(json)?;
            let (result, caused) = gather(|| now.get(&*name).ok_or_else(|| unknown(&name))?(&called, &json));
            caused.into_iter().for_each(|notice| drop(thread.dispatch(&ctx, notice)));
            ctx.json_parse(result.map_err(|failure| throw(&ctx, &failure))?)
        };
    native.set("call", Function::new(native.ctx().clone(), call)?)?;
    let file_on_stack =
        |ctx: Ctx<'js>, level: i32| ctx.script_or_module_name(level as isize)?.to_string().ok();
    native.set("fileOnStack", Function::new(native.ctx().clone(), file_on_stack)?)?;

    let (thread, bridge) = (shared.clone(), bridge.clone());
    let start = move |ctx: Ctx<'js>, name: String, json: rquickjs::String<'js>, channel: u32| {
        let (json, cancel, port) = (to_utf8(json)?, CancellationToken::new(), bridge.port.clone());
        let request = Request { bridge: bridge.clone(), cancel: cancel.clone() };
        let work = later.get(&*name).ok_or_else(|| unknown(&name)).and_then(|method| method(request, &json));
        let work = work.map_err(|failure| throw(&ctx, &failure))?;
        let running = bridge.hold(cancel.clone().drop_guard());
        thread.runtime.spawn(async move {
            match cancel.run_until_cancelled(work).await {
                Some(Ok(json)) => port.send(Inbound::Event { channel, name: "done", json }),
                Some(Err(failure)) => port.emit(channel, "failed", &failure),
                None => {}
            }
        });
        rquickjs::Result::Ok(running.0)
    };
    native.set("start", Function::new(native.ctx().clone(), start)?)
}
