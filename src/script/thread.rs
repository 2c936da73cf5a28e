//! A thread on which deep recursion in JavaScript is an exception and not a crash.

use std::io;
use std::thread::{Builder, JoinHandle};

/// The limit to give `Runtime::set_max_stack_size` on a thread from [`spawn_js_thread`].
pub(crate) const STACK_SIZE: usize = 4 << 20;

/// Starts a thread with room for [`STACK_SIZE`] and for the native frames that QuickJS does not check.
pub(crate) fn spawn_js_thread<T: Send + 'static>(
    name: &str,
    run: impl FnOnce() -> T + Send + 'static,
) -> io::Result<JoinHandle<T>> {
    Builder::new().name(name.to_owned()).stack_size(2 * STACK_SIZE).spawn(run)
}
