//! A worker's output. It is global because the allocator and the watchdog must be able to end the run.

use std::io::{self, Write};
use std::process;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;

use super::protocol::{MAX_MESSAGE_BYTES, encode, too_large};
use super::{Fault, Output};

/// A batch that grows past this goes out in parts.
const MAX_BATCH_BYTES: usize = 4 << 20;
/// The most that one script may log in total. Logs go to the run's journal, which is later read into memory.
const MAX_LOGGED_BYTES: usize = 64 << 20;

static LOGGED: AtomicUsize = AtomicUsize::new(0);
static BATCH: Mutex<Vec<u8>> = Mutex::new(Vec::new());

/// Adds a message to the batch, or says that it is too large.
pub(super) fn push(output: &Output) -> Result<(), String> {
    let line = encode(output);
    if line.len() > MAX_MESSAGE_BYTES {
        return Err(too_large("a value that the script sent or returned"));
    }
    if matches!(output, Output::Log(_) | Output::Phase(_))
        && LOGGED.fetch_add(line.len(), Relaxed) + line.len() > MAX_LOGGED_BYTES
    {
        return Err(format!("the script logged over {} MiB; log less", MAX_LOGGED_BYTES >> 20));
    }
    BATCH.lock().extend_from_slice(&line);
    Ok(())
}

pub(super) fn is_full() -> bool {
    BATCH.lock().len() > MAX_BATCH_BYTES
}

pub(super) fn flush() {
    write(&std::mem::take(&mut *BATCH.lock()));
}

/// Sends the batch and a fault, and ends the process. The parent fills in the file name.
pub(super) fn fail(message: impl Into<String>, line: Option<u32>) -> ! {
    // Held to the end, so that no other thread writes after the fault.
    let mut batch = BATCH.lock();
    batch.extend(encode(&Output::Failed(Fault { message: message.into(), file: String::new(), line })));
    write(&batch);
    process::exit(1)
}

fn write(lines: &[u8]) {
    if io::stdout().write_all(lines).is_err() {
        // The parent is gone.
        process::exit(1);
    }
}
