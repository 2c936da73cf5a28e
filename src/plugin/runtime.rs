//! The plugin thread: its QuickJS runtime, native functions, and event loop for messages and timers.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeSet, HashMap};
use std::io;
use std::rc::Rc;
use std::sync::{Arc, mpsc};
use std::time::{Duration, Instant};

use indexmap::IndexSet;
use rquickjs::{Context, Ctx, Function, Object, Persistent, Promise, Runtime, Value};
use tokio::runtime::Handle;

use super::port::{Export, Inbound, KeepAlive, Port};
use super::{embedded, loader, node};
use crate::base::{Code, Environment, Failure};
use crate::script::{
    CappedAllocator, Clock, STACK_SIZE, Thrown, Watchdog, describe_exception, spawn_js_thread, to_utf8,
};

const SPIN_LIMIT: Duration = Duration::from_secs(5);
const MEMORY_LIMIT: usize = 1 << 30;
const ANSWER: Export = Export("host/port.js", "answer");
const RUNNING: Export = Export("host/errors.js", "runningPlace");
const UNCAUGHT: Export = Export("node/internal/program/exit.js", "uncaught");
const AFTER_TURN: Export = Export("node/internal/program/exit.js", "afterTurn");
const DELIVER: Export = Export("host/port.js", "deliver");

/// The state shared by the native functions.
pub(super) struct Shared {
    pub env: Arc<Environment>,
    pub port: Port,
    pub watchdog: Watchdog,
    pub runtime: Handle,
    pub is_program: bool,
    /// When the script that `node:vm` is running has to end.
    pub deadline: Cell<Option<Instant>>,
    timers: RefCell<BTreeSet<(Instant, u32)>>,
    has_uncaught: Cell<bool>,
    /// JavaScript values held from Rust. They must be dropped before the runtime.
    exports: RefCell<HashMap<Export, Persistent<Function<'static>>>>,
    rejected: RefCell<IndexSet<Persistent<Value<'static>>>>,
}

/// The inputs of the plugin thread.
pub(super) struct Setup {
    pub port: Port,
    pub queue: mpsc::Receiver<Inbound>,
    pub env: Arc<Environment>,
    pub loaded: loader::Loaded,
    /// Installs further native functions, which this module does not depend on.
    pub extend: Box<Extend>,
    /// Whether the thread runs one script in the place of `node`, and no plugins.
    pub is_program: bool,
    /// What stops with the thread, for messages.
    pub plugins: &'static str,
}

type Extend = dyn for<'js> Fn(&Object<'js>, &Rc<Shared>) -> rquickjs::Result<()> + Send;

pub(super) fn spawn(setup: Setup) -> io::Result<()> {
    let (port, env) = (setup.port.clone(), setup.env.clone());
    let (runtime, stuck, plugins) = (Handle::current(), port.clone(), setup.plugins);
    // The interrupt handler does not run during a long native call, so a watchdog covers that case.
    let watchdog = Watchdog::start(SPIN_LIMIT, Clock::Cpu, move || stuck.stop(spin_message(None, plugins)))?;
    let thread = spawn_js_thread("plugins", move || {
        let _in_runtime = runtime.enter();
        let (deadline, timers, exports, rejected) = Default::default();
        let shared = Rc::new(Shared {
            env,
            port,
            watchdog,
            runtime: runtime.clone(),
            is_program: setup.is_program,
            deadline,
            timers,
            has_uncaught: Cell::new(false),
            exports,
            rejected,
        });
        let reason = run(&shared, &setup).err().unwrap_or_else(|| "the plugins were unloaded".to_owned());
        shared.port.stop(reason);
    });
    thread.map(drop)
}

fn spin_message(place: Option<String>, plugins: &str) -> String {
    let culprit = place.map_or_else(|| "JavaScript".to_owned(), |place| format!("{place}: this code"));
    format!("{culprit} ran for {} s without yielding, and was stopped with {plugins}", SPIN_LIMIT.as_secs())
}

/// Parks the thread for good. Unwinding is not safe: an interrupt skips `finally`, and a promise can swallow an error.
fn halt(port: &Port, reason: String) -> ! {
    port.stop(reason);
    loop {
        std::thread::park();
    }
}

fn run(shared: &Rc<Shared>, setup: &Setup) -> Result<(), String> {
    let (port, plugins) = (shared.port.clone(), setup.plugins);
    let allocator = CappedAllocator::new(MEMORY_LIMIT, move |cause| {
        halt(&port, format!("JavaScript {cause}, and was stopped with {plugins}; hold less data"))
    });
    let runtime = Runtime::new_with_alloc(allocator).map_err(|error| error.to_string())?;
    let context = Context::full(&runtime).map_err(|error| error.to_string())?;
    runtime.set_max_stack_size(STACK_SIZE);
    runtime.set_loader(
        loader::Resolver,
        loader::Loader { loaded: setup.loaded.clone(), thread: Some(shared.clone()) },
    );

    let tracked = shared.clone();
    runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, promise, _, handled| {
        let (mut rejected, promise) = (tracked.rejected.borrow_mut(), Persistent::save(&ctx, promise));
        let _ = if handled { rejected.shift_remove(&promise) } else { rejected.insert(promise) };
    })));

    let (watched, raw) = (shared.clone(), context.as_raw());
    runtime.set_interrupt_handler(Some(Box::new(move || {
        let overdue =
            watched.deadline.get().and_then(|deadline| Instant::now().checked_duration_since(deadline));
        if watched.watchdog.expired() || overdue.is_some_and(|overdue| overdue > SPIN_LIMIT) {
            watched.deadline.set(None);
            // SAFETY: the handler runs on this thread, called by JavaScript that runs in this context.
            let ctx = unsafe { Ctx::from_raw(raw) };
            let here = watched.export(&ctx, RUNNING).and_then(|running| running.call(()));
            halt(&watched.port, spin_message(here.ok().flatten(), plugins));
        }
        overdue.is_some()
    })));

    context.with(|ctx| {
        let served = install(&ctx, shared, setup).map(|()| serve(&ctx, shared, &setup.queue));
        shared.exports.take();
        shared.rejected.take();
        served.map_err(|_| format!("cannot start the plugin runtime: {}", describe_exception(&ctx).message))
    })
}

fn install<'js>(ctx: &Ctx<'js>, shared: &Rc<Shared>, setup: &Setup) -> rquickjs::Result<()> {
    let native = Object::new(ctx.clone())?;
    let port = shared.port.clone();
    let reply = move |call: u32, json: rquickjs::String<'js>, failed: bool| {
        let json = to_utf8(json)?;
        let failure =
            |json: &str| serde_json::from_str(json).unwrap_or_else(|_| Failure::new(Code::PluginError, json));
        port.reply(call, if failed { Err(failure(&json)) } else { Ok(json) });
        rquickjs::Result::Ok(())
    };
    native.set("reply", Function::new(ctx.clone(), reply)?)?;

    let timed = shared.clone();
    let set_timer = move |channel: u32, ms: f64| {
        let delay = Duration::try_from_secs_f64(ms / 1000.0).unwrap_or_default();
        timed.timers.borrow_mut().insert((Instant::now() + delay, channel));
    };
    native.set("setTimer", Function::new(ctx.clone(), set_timer)?)?;
    let timed = shared.clone();
    let clear_timer = move |channel: u32| timed.timers.borrow_mut().retain(|(_, other)| *other != channel);
    native.set("clearTimer", Function::new(ctx.clone(), clear_timer)?)?;

    let warnings = shared.env.warnings.clone();
    native.set(
        "print",
        Function::new(ctx.clone(), move |text| to_utf8(text).map(|text| warnings.print(&text)))?,
    )?;
    let warnings = shared.env.warnings.clone();
    native.set(
        "warn",
        Function::new(ctx.clone(), move |text| to_utf8(text).map(|text| warnings.warn(text)))?,
    )?;
    let watched = shared.clone();
    native.set("hasUncaught", Function::new(ctx.clone(), move || watched.has_uncaught.get())?)?;
    native.set("home", shared.env.home.root().to_string_lossy().as_ref())?;

    loader::install(&native, setup.loaded.clone(), shared)?;
    node::install(&native, shared)?;
    (setup.extend)(&native, shared)?;
    embedded::provide_native(ctx, native)?;
    embedded::load(ctx, "qdsh:globals/globals.js").map(drop)
}

fn serve(ctx: &Ctx<'_>, shared: &Shared, queue: &mpsc::Receiver<Inbound>) {
    loop {
        let next_timer = shared.timers.borrow().first().copied();
        let message =
            match next_timer.map(|(due, channel)| (due.saturating_duration_since(Instant::now()), channel)) {
                // Take one message after each timer, so that a fast interval cannot starve the queue.
                Some((Duration::ZERO, channel)) => {
                    shared.timers.borrow_mut().pop_first();
                    shared.turn(ctx, Inbound::Event { channel, name: "timer", json: "null".to_owned() });
                    queue.try_recv().ok()
                }
                Some((wait, _)) => queue.recv_timeout(wait).ok(),
                None => Some(queue.recv().unwrap_or(Inbound::Close)),
            };
        match message {
            Some(Inbound::Close) => return,
            Some(message) => shared.turn(ctx, message),
            None => {}
        }
    }
}

impl Shared {
    /// One turn of the event loop: the message, then every job that it caused.
    fn turn(&self, ctx: &Ctx<'_>, message: Inbound) {
        let _busy = (!self.is_program).then(|| self.watchdog.busy());
        let _kept = self.dispatch(ctx, message);
        while let Err(error) = ctx.drain_jobs() {
            self.uncaught(ctx, error.into_value(ctx).unwrap_or_else(|_| ctx.catch()), false);
        }
        // Report rejections only after all jobs have run, since a handler may be attached after the rejection.
        for promise in self.rejected.take() {
            if let Ok(Some(Err(_))) =
                promise.restore(ctx).and_then(|value| Ok(value.get::<Promise>()?.result::<Value>()))
            {
                self.uncaught(ctx, ctx.catch(), true);
            }
        }
        if self.is_program && self.export(ctx, AFTER_TURN).and_then(|after| after.call::<_, ()>(())).is_err()
        {
            self.uncaught(ctx, ctx.catch(), false);
        }
    }

    pub(super) fn dispatch<'js>(&self, ctx: &Ctx<'js>, mut message: Inbound) -> KeepAlive {
        let (reply, keep) = match &mut message {
            Inbound::Call { reply, keep, .. } => (*reply, keep.take()),
            _ => (0, None),
        };
        let run = || match message {
            Inbound::Call { export, json, .. } => {
                let (answer, handler) = (self.export(ctx, ANSWER)?, self.export(ctx, export)?);
                answer.call::<_, ()>((reply, handler, ctx.json_parse(json)?))
            }
            Inbound::Event { channel, name, json } => {
                self.export(ctx, DELIVER)?.call((channel, name, ctx.json_parse(json)?))
            }
            Inbound::Close => Ok(()),
        };
        if run().is_err() {
            let thrown = self.uncaught(ctx, ctx.catch(), false);
            self.port.reply(reply, Err(Failure::new(Code::PluginError, thrown.message)));
        }
        keep
    }

    fn export<'js>(&self, ctx: &Ctx<'js>, export: Export) -> rquickjs::Result<Function<'js>> {
        if let Some(function) = self.exports.borrow().get(&export) {
            return function.clone().restore(ctx);
        }
        let function: Function = embedded::load(ctx, &format!("qdsh:{}", export.0))?.get(export.1)?;
        self.exports.borrow_mut().insert(export, Persistent::save(ctx, function.clone()));
        Ok(function)
    }

    /// A script handles the error or ends. A plugin only gets a warning.
    fn uncaught<'js>(&self, ctx: &Ctx<'js>, error: Value<'js>, is_rejection: bool) -> Thrown {
        let thrown = Thrown::of(&error);
        self.has_uncaught.set(true);
        if !self.is_program {
            let place = place_of(&thrown).map(|place| format!("{place}: ")).unwrap_or_default();
            let what = if is_rejection { "left a rejection unhandled" } else { "threw" };
            self.env.warnings.warn(format_args!("{place}a plugin {what}: {}", thrown.message));
        } else if self
            .export(ctx, UNCAUGHT)
            .and_then(|handle| handle.call::<_, ()>((error, is_rejection)))
            .is_err()
        {
            halt(&self.port, thrown.message);
        }
        thrown
    }
}

/// The innermost frame in a user's file.
fn place_of(thrown: &Thrown) -> Option<String> {
    let frame = thrown.frames.iter().find(|frame| loader::is_on_disk(&frame.file))?;
    Some(format!("{}:{}", frame.file, frame.line))
}
