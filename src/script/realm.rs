//! Runs a script inside the worker process, and defines the native functions that its prelude calls.

use std::cell::{Cell, RefCell};
use std::path::Path;
use std::rc::Rc;

use indexmap::IndexSet;
use rquickjs::context::EvalOptions;
use rquickjs::function::Func;
use rquickjs::{Ctx, Exception, Function, Module, Object, Persistent, Promise, Runtime, Value};
use serde_json::value::RawValue;

use super::protocol::{Answer, Job, Prelude, encode};
use super::{
    Nesting, Output, SeedAndClock, Thrown, Watchdog, describe_exception, outbox, strip_types, to_utf8,
};

/// The script's name in stack traces. Its real name could be mistaken for a prelude's.
const SCRIPT: &str = "<script>";
const HOST: &str = include_str!("../../js/workflow/host.js");
const WORKFLOW: &str = include_str!("../../js/workflow/prelude.js");
const CODE: &str = include_str!("../../js/workflow/code.js");

type JsString<'js> = rquickjs::String<'js>;

/// A script that has started. Any error in it ends the process.
pub(super) struct Realm<'js> {
    ctx: Ctx<'js>,
    /// What `host.js` returns.
    control: Object<'js>,
    /// The script's result, as JSON text.
    result: Promise<'js>,
    tick: Rc<Cell<SeedAndClock>>,
    rejections: Rejections,
}

impl<'js> Realm<'js> {
    pub(super) fn start(ctx: &Ctx<'js>, job: Job, watchdog: Rc<Watchdog>, rejections: Rejections) -> Self {
        let tick = Rc::new(Cell::new(job.tick));
        let (main, prelude) = match job.prelude {
            Prelude::Workflow { .. } => (compile(ctx, &job.source), WORKFLOW),
            Prelude::Code => (compile(ctx, &without_types(&job.source)), CODE),
        };
        or_fail(ctx, || {
            let native = natives(ctx, &tick, watchdog)?;
            let control: Object = default_export(ctx, "<host>", HOST)?.call((native,))?;
            let prelude = default_export(ctx, "<prelude>", prelude)?;
            let settings = ctx.json_parse(encode(&job.prelude))?;
            let result = control.get::<_, Function>("run")?.call((prelude, settings, main))?;
            Ok(Self { ctx: ctx.clone(), control, result, tick, rejections })
        })
    }

    pub(super) fn deliver(&self, answer: &Answer) {
        self.tick.set(answer.tick);
        or_fail(&self.ctx, || {
            let value = self.ctx.json_parse(answer.value.get())?;
            self.control.get::<_, Function>("answer")?.call((answer.id, value))
        })
    }

    /// Runs the script until it waits or finishes, and returns the message that ends the batch.
    pub(super) fn settle(&self) -> Output {
        if let Err(error) = self.ctx.drain_jobs() {
            let thrown = error.into_value(&self.ctx).map(|value| Thrown::of(&value));
            fail(thrown.unwrap_or_else(|_| describe_exception(&self.ctx)));
        }
        or_fail(&self.ctx, || {
            let json = self.result.result::<String>().transpose()?;
            if json.is_none() && self.control.get::<_, Function>("isWaiting")?.call(())? {
                return Ok(Output::Idle);
            }
            self.rejections.report(&self.ctx)?;
            match json {
                Some(json) => Ok(Output::Returned(raw(json))),
                None => outbox::fail("the script waits on a promise that nothing is left to settle", None),
            }
        })
    }
}

/// Rejected promises without a handler. One may still get a handler, so they are reported at the end.
#[derive(Clone, Default)]
pub(super) struct Rejections(Rc<RefCell<IndexSet<Persistent<Value<'static>>>>>);

impl Rejections {
    pub(super) fn track(runtime: &Runtime) -> Self {
        let rejections = Self::default();
        let promises = Rc::clone(&rejections.0);
        runtime.set_host_promise_rejection_tracker(Some(Box::new(move |ctx, promise, _, handled| {
            let promise = Persistent::save(&ctx, promise);
            if handled {
                promises.borrow_mut().swap_remove(&promise);
            } else {
                promises.borrow_mut().insert(promise);
            }
        })));
        rejections
    }

    fn report(&self, ctx: &Ctx<'_>) -> rquickjs::Result<()> {
        for promise in self.0.take() {
            // Asking for the result makes the reason the pending exception.
            if let Some(Err(_)) = promise.restore(ctx)?.get::<Promise>()?.result::<Value>() {
                let text =
                    format!("a promise failed and nothing awaited it: {}", locate(&describe_exception(ctx)));
                outbox::push(&Output::Log(text)).unwrap_or_else(|message| outbox::fail(message, None));
            }
        }
        Ok(())
    }
}

/// The line of the script that is running now.
pub(super) fn current_line(ctx: &Ctx<'_>) -> Option<u32> {
    Thrown::of(Exception::from_message(ctx.clone(), "").ok()?.as_value()).line_in(SCRIPT)
}

/// Strips TypeScript types. This runs in the worker, since nesting within the limit could still overflow its stack.
fn without_types(body: &str) -> String {
    let (path, source) = (Path::new("program.ts"), format!("async function main() {{{body}\n}}"));
    let function = Nesting::measure(path, &source).and_then(|_| strip_types(path, &source, false));
    let function =
        function.unwrap_or_else(|fault| outbox::fail(format!("SyntaxError: {}", fault.message), fault.line));
    format!("{function}; return main()")
}

fn compile<'js>(ctx: &Ctx<'js>, source: &str) -> Value<'js> {
    let mut options = EvalOptions::default();
    options.strict = false;
    options.filename = Some(SCRIPT.to_owned());
    // The wrapper shares the first line, so that line numbers are the author's.
    ctx.eval_with_options(format!("(async function () {{{source}\n}})"), options).unwrap_or_else(|_| {
        let thrown = describe_exception(ctx);
        let Some(line) = thrown.line_in(SCRIPT) else { fail(thrown) };
        let Some(text) = source.lines().nth(line.saturating_sub(1) as usize) else {
            let message = "SyntaxError: the script ends too soon; look for an unmatched bracket or quote";
            outbox::fail(message, Some(source.lines().count() as u32))
        };
        let hint = match text.trim_start().split(|c: char| !c.is_alphanumeric()).next() {
            Some("import") => ". A script cannot import; pass data in `args`, and leave files to an agent",
            Some("export") => {
                ". A script gives its result with `return`. The one export allowed is \
                 `export const meta = {...}`, as the first statement of a file"
            }
            _ => "",
        };
        outbox::fail(thrown.message + hint, Some(line))
    })
}

fn default_export<'js>(ctx: &Ctx<'js>, name: &str, source: &str) -> rquickjs::Result<Function<'js>> {
    let (module, evaluated) = Module::declare(ctx.clone(), name, source)?.eval()?;
    evaluated.finish::<()>()?;
    module.get("default")
}

/// The `Native` of `host.js`.
fn natives<'js>(
    ctx: &Ctx<'js>,
    tick: &Rc<Cell<SeedAndClock>>,
    watchdog: Rc<Watchdog>,
) -> rquickjs::Result<Object<'js>> {
    let send = move |ctx: &Ctx<'js>, output: Output| {
        outbox::push(&output).unwrap_or_else(|message| outbox::fail(message, current_line(ctx)));
        if outbox::is_full() {
            let _pause = watchdog.pause();
            outbox::flush();
        }
    };
    let sender = |wrap: fn(String) -> Output| {
        let send = send.clone();
        Func::from(move |ctx: Ctx<'js>, text: JsString<'js>| to_utf8(text).map(|text| send(&ctx, wrap(text))))
    };
    let native = Object::new(ctx.clone())?;
    native.set("log", sender(Output::Log))?;
    native.set("phase", sender(Output::Phase))?;
    native.set("threw", sender(threw))?;
    let call = move |ctx: Ctx<'js>, id: u64, json: String| {
        send(&ctx, Output::Call { id, request: raw(json), line: current_line(&ctx) });
    };
    native.set("call", Func::from(call))?;
    let refuse = |ctx: Ctx<'js>, message: JsString<'js>| -> rquickjs::Result<()> {
        outbox::fail(to_utf8(message)?, current_line(&ctx))
    };
    native.set("refuse", Func::from(refuse))?;
    let abort = |error: Value<'js>, advice: String| -> rquickjs::Result<()> {
        let thrown = Thrown::of(&error);
        fail(Thrown { message: thrown.message + &advice, ..thrown })
    };
    native.set("abort", Func::from(abort))?;
    native.set("describe", Func::from(|error: Value<'js>| locate(&Thrown::of(&error))))?;
    let (clock, seeded) = (Rc::clone(tick), Rc::clone(tick));
    native.set("now", Func::from(move || clock.get().now_ms as f64))?;
    let random = move || {
        let mut rng = fastrand::Rng::with_seed(seeded.get().seed);
        let number = rng.f64();
        seeded.set(SeedAndClock { seed: rng.get_seed(), ..seeded.get() });
        number
    };
    native.set("random", Func::from(random))?;
    Ok(native)
}

fn locate(thrown: &Thrown) -> String {
    match thrown.line_in(SCRIPT) {
        Some(line) => format!("{} (line {line})", thrown.message),
        None => thrown.message.clone(),
    }
}

fn raw(json: String) -> Box<RawValue> {
    RawValue::from_string(json).unwrap_or_else(|error| bad_json(&error))
}

fn threw(json: String) -> Output {
    Output::Threw(serde_json::from_str(&json).unwrap_or_else(|error| bad_json(&error)))
}

fn bad_json(error: &serde_json::Error) -> ! {
    outbox::fail(format!("the script sent bad JSON: {error}"), None)
}

fn or_fail<T>(ctx: &Ctx<'_>, run: impl FnOnce() -> rquickjs::Result<T>) -> T {
    match run() {
        Ok(value) => value,
        Err(rquickjs::Error::Exception) => fail(describe_exception(ctx)),
        Err(error) => outbox::fail(error.to_string(), None),
    }
}

fn fail(thrown: Thrown) -> ! {
    outbox::fail(&thrown.message, thrown.line_in(SCRIPT))
}
