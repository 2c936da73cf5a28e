//! The worker process: takes a job, then one answer at a time, until the script ends.

use std::io::{self, BufRead, Read};
use std::process::{self, ExitCode};
use std::rc::Rc;
use std::time::Duration;

use rquickjs::loader::{BuiltinLoader, BuiltinResolver};
use rquickjs::{Context, Ctx, Runtime};
use serde::de::DeserializeOwned;

use super::memory::CappedAllocator;
use super::protocol::{Job, MAX_MESSAGE_BYTES, too_large};
use super::realm::{self, Realm, Rejections};
use super::{Clock, Output, STACK_SIZE, Watchdog, outbox, spawn_js_thread};

const MEMORY_LIMIT: usize = 256 << 20;

/// The first argument that makes this binary a worker.
pub(crate) const WORKER_ARG: &str = "__script-worker";

/// The entry point of a worker process.
pub(crate) fn run_worker() -> ExitCode {
    // Confine the process first, so that its threads inherit the restrictions.
    if let Err(error) = crate::sandbox::confine_self() {
        outbox::fail(format!("cannot confine the script's process: {error}"), None);
    }
    match spawn_js_thread("script", serve).map(|thread| thread.join()) {
        Ok(Ok(Ok(()))) => ExitCode::SUCCESS,
        Ok(Ok(Err(error))) => outbox::fail(format!("cannot run the script: {error}"), None),
        Ok(Err(_panic)) => ExitCode::FAILURE,
        Err(error) => outbox::fail(format!("cannot start the script's thread: {error}"), None),
    }
}

fn serve() -> anyhow::Result<()> {
    let Some(job) = receive::<Job>("the script with its arguments")? else { return Ok(()) };
    let limit = job.spin_limit;
    // The watchdog's thread is the fallback, since the interrupt handler never runs during a long native call.
    let watchdog = Rc::new(Watchdog::start(limit, Clock::Wall, move || fail_on_timeout(limit, None))?);
    let allocator = CappedAllocator::new(MEMORY_LIMIT, |cause| {
        outbox::fail(format!("the script {cause}; hold less data"), None)
    });
    let runtime = Runtime::new_with_alloc(allocator)?;
    runtime.set_max_stack_size(STACK_SIZE);
    // These have no modules registered, so every `import()` rejects.
    runtime.set_loader(BuiltinResolver::default(), BuiltinLoader::default());
    let rejections = Rejections::track(&runtime);
    let context = Context::full(&runtime)?;
    stop_when_expired(&context, Rc::clone(&watchdog), limit);

    context.with(|ctx| {
        let mut busy = watchdog.busy();
        let realm = Realm::start(&ctx, job, Rc::clone(&watchdog), rejections);
        loop {
            let last = realm.settle();
            drop(busy);
            outbox::push(&last).unwrap_or_else(|message| outbox::fail(message, None));
            outbox::flush();
            let answer = if matches!(last, Output::Idle) { receive("an answer")? } else { None };
            // Exiting is quicker than dropping the runtime.
            let Some(answer) = answer else { process::exit(0) };
            busy = watchdog.busy();
            realm.deliver(&answer);
        }
    })
}

/// Ends the process from within the interrupt handler, because a promise can swallow an interruption.
fn stop_when_expired(context: &Context, watchdog: Rc<Watchdog>, limit: Duration) {
    let raw = context.as_raw();
    context.runtime().set_interrupt_handler(Some(Box::new(move || {
        if watchdog.expired() {
            // SAFETY: the handler runs inside code of the runtime's only context, so the context is alive
            // and this thread holds the runtime's lock.
            let ctx = unsafe { Ctx::from_raw(raw) };
            fail_on_timeout(limit, realm::current_line(&ctx));
        }
        false
    })));
}

fn fail_on_timeout(limit: Duration, line: Option<u32>) {
    // QuickJS records its position only at calls, so the line may come before the loop.
    let place = if line.is_some() { " from this line on" } else { "" };
    outbox::fail(
        format!("the script ran for {limit:?} without yielding; look for an endless loop{place}"),
        line,
    )
}

/// Reads one message, or `None` once the parent is gone.
fn receive<T: DeserializeOwned>(what: &str) -> anyhow::Result<Option<T>> {
    let mut line = Vec::new();
    io::stdin().lock().take(MAX_MESSAGE_BYTES as u64).read_until(b'\n', &mut line)?;
    if !line.ends_with(b"\n") {
        anyhow::ensure!(line.len() < MAX_MESSAGE_BYTES, too_large(what));
        return Ok(None);
    }
    Ok(Some(serde_json::from_slice(&line)?))
}
