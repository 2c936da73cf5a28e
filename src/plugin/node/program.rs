//! What only a script in a process of its own may use: the standard streams, signals and the exit.

use std::io::{self, IsTerminal, Write};
use std::rc::Rc;
use std::time::Duration;

use futures_util::StreamExt;
use rquickjs::function::Func;
use rquickjs::{Ctx, Module, Object, Promise};

use super::convert::{Bytes, Os, Text, throw_os};
use super::{Shared, sys, task};

const WHEN_FULL: Duration = Duration::from_millis(2);

/// Adds `native.program`.
pub(in crate::plugin) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let program = Object::new(native.ctx().clone())?;
    let write = |fd: i32, Bytes(bytes)| {
        Os(if fd == 1 { write(io::stdout(), &bytes) } else { write(io::stderr(), &bytes) })
    };
    program.set("write", Func::from(write))?;
    let reader = Rc::clone(shared);
    let stdin = move |ctx: Ctx<'js>| task::reader(&ctx, &reader, tokio::io::stdin());
    program.set("stdin", Func::from(stdin))?;
    let listener = Rc::clone(shared);
    program.set("signals", Func::from(move |ctx: Ctx<'js>, signal: i32| signals(&ctx, &listener, signal)))?;
    program.set("resetSignal", Func::from(sys::reset_signal))?;
    program.set("isTerminal", Func::from(is_terminal))?;
    program.set("chdir", Func::from(|path: Text| Os(std::env::set_current_dir(path))))?;
    program.set("evaluateModule", Func::from(evaluate_module))?;
    program.set("exit", Func::from(exit))?;
    native.set("program", program)
}

fn exit(code: i32) {
    std::process::exit(code)
}

/// A pipe that is shared with Node may be non-blocking, so a full one is waited for.
fn write(mut stream: impl Write, mut bytes: &[u8]) -> io::Result<()> {
    loop {
        let step = match bytes {
            [] => stream.flush().map(|()| None),
            _ => stream.write(bytes).map(Some),
        };
        match step {
            Ok(None) => return Ok(()),
            Ok(Some(count)) => bytes = &bytes[count..],
            Err(error) if matches!(error.kind(), io::ErrorKind::WouldBlock | io::ErrorKind::Interrupted) => {
                std::thread::sleep(WHEN_FULL)
            }
            Err(error) => return Err(error),
        }
    }
}

fn is_terminal(fd: i32) -> bool {
    match fd {
        0 => io::stdin().is_terminal(),
        1 => io::stdout().is_terminal(),
        _ => fd == 2 && io::stderr().is_terminal(),
    }
}

/// A task that answers once for each arrival of the signal.
fn signals<'js>(ctx: &Ctx<'js>, shared: &Shared, signal: i32) -> rquickjs::Result<Object<'js>> {
    let mut arrivals = sys::listen(signal).map_err(|error| throw_os(ctx, &error))?;
    task::start(ctx, shared, |mut requests| async move {
        while let Some(request) = requests.recv().await {
            arrivals.next().await;
            request.answer(Ok(()));
        }
    })
}

fn evaluate_module<'js>(
    ctx: Ctx<'js>,
    source: Text,
    name: Text,
    url: Text,
) -> rquickjs::Result<Promise<'js>> {
    let module = Module::declare(ctx, name.0, source.0)?;
    module.meta()?.set("url", url.0)?;
    module.eval().map(|(_, finished)| finished)
}
