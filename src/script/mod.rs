//! Scripts, and the confined worker process that runs them in QuickJS.
//!
//! [`Script`] checks the text and [`Worker`] is the parent's end of the process. The watchdog, the thread
//! set-up and the exception reader suit any QuickJS runtime.

mod exception;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod header;
mod literal;
mod memory;
mod nesting;
mod outbox;
mod process;
mod protocol;
mod realm;
mod source;
mod thread;
mod typescript;
mod watchdog;
mod worker;

pub(crate) use exception::{Thrown, describe_exception, to_utf8};
pub(crate) use memory::CappedAllocator;
pub(crate) use nesting::Nesting;
pub(crate) use process::{Start, Worker};
pub(crate) use protocol::{Output, SeedAndClock, Throw, ThrowKind};
pub(crate) use source::{Fault, Meta, Script};
pub(crate) use thread::{STACK_SIZE, spawn_js_thread};
pub(crate) use typescript::{line_at, strip_types};
pub(crate) use watchdog::{Clock, Watchdog};
pub(crate) use worker::{WORKER_ARG, run_worker};
