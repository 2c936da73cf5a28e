//! The keyboard of the terminal on stdin.

use std::io;

use console::Term;
use rustix::process::{Signal, getpid, kill_process};
use rustix::stdio::stdin;
use rustix::termios::{
    InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr,
};

const MARK_PASTES: &str = "\x1b[?2004h";
const STOP_MARKING_PASTES: &str = "\x1b[?2004l";

/// While it lives, keys arrive one by one and are not echoed, and Ctrl-C is a key.
pub(crate) struct RawKeys {
    original: Termios,
}

impl RawKeys {
    pub(crate) fn enable() -> io::Result<Self> {
        let original = tcgetattr(stdin())?;
        let mut quiet = original.clone();
        quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        quiet.input_modes -= InputModes::ICRNL;
        quiet.special_codes[SpecialCodeIndex::VMIN] = 1;
        tcsetattr(stdin(), OptionalActions::Now, &quiet)?;
        Ok(Self { original })
    }

    /// Turns bracketed paste on.
    pub(crate) fn mark_pastes(&mut self) {
        // Writing fails only once the terminal is gone.
        let _ = Term::stdout().write_str(MARK_PASTES);
    }

    /// What the terminal has sent since the last call. It does not wait.
    pub(crate) fn read(&mut self) -> io::Result<Vec<u8>> {
        let mut bytes = vec![0; rustix::io::ioctl_fionread(stdin())? as usize];
        if !bytes.is_empty() {
            let count = rustix::io::read(stdin(), &mut bytes)?;
            bytes.truncate(count);
        }
        Ok(bytes)
    }
}

impl Drop for RawKeys {
    fn drop(&mut self) {
        // These fail only once the terminal is gone.
        let _ = Term::stdout().write_str(STOP_MARKING_PASTES);
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.original);
    }
}

/// Ends the line editor's read as Ctrl-C does. rustyline handles SIGINT while editing; at other times it ends qdsh.
pub(crate) fn interrupt_line_editor() {
    let _ = kill_process(getpid(), Signal::INT);
}

/// Whether the key just read belongs to a paste that has no brackets. Here pastes have them.
pub(crate) fn is_in_unmarked_paste() -> bool {
    false
}
