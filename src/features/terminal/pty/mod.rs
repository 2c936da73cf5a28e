//! The local back end of the `terminals` service: a shell on a pseudo-terminal, inside the sandbox.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod open;
mod readiness;
mod screen;
mod scrollback;
mod session;

pub(super) use readiness::Timing;
pub(super) use scrollback::Bounds;

/// The shell's prompt, by which its readiness is recognised.
const PROMPT: &str = "dsh> ";
