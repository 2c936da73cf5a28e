//! The keys that are pressed while the line editor is not reading them.

use std::io;
use std::time::{Duration, Instant};

use console::Term;
use rustix::stdio::stdin;
use rustix::termios::{
    InputModes, LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr,
};

use super::keys::{Decoder, Key};

/// How often keys are read and the screen is redrawn while the agent works.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// Someone who has pressed no key for this long has stopped typing.
const PAUSE: Duration = Duration::from_millis(1500);

const MARK_PASTES: &str = "\x1b[?2004h";
const STOP_MARKING_PASTES: &str = "\x1b[?2004l";

/// While it lives, keys are not echoed, and Ctrl-C is a key. As a signal it would reach MCP servers too.
pub(super) struct Keyboard {
    original: Termios,
    decoder: Decoder,
    last_key: Instant,
    /// The start of the next message.
    pub draft: String,
}

impl Keyboard {
    pub(super) fn take() -> io::Result<Self> {
        let original = tcgetattr(stdin())?;
        let mut quiet = original.clone();
        quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        quiet.input_modes -= InputModes::ICRNL;
        quiet.special_codes[SpecialCodeIndex::VMIN] = 1;
        tcsetattr(stdin(), OptionalActions::Now, &quiet)?;
        let mut keyboard =
            Self { original, decoder: Decoder::default(), last_key: Instant::now(), draft: String::new() };
        keyboard.take_over();
        Ok(keyboard)
    }

    /// Call it when the line editor has read the last key. The editor turns bracketed paste off as it ends.
    pub(super) fn take_over(&mut self) {
        (self.decoder, self.last_key) = (Decoder::default(), Instant::now());
        // Writing fails only once the terminal is gone.
        let _ = Term::stdout().write_str(MARK_PASTES);
    }

    /// The keys since the last call. It does not wait.
    pub(super) fn keys(&mut self) -> io::Result<Vec<Key>> {
        let mut bytes = vec![0; rustix::io::ioctl_fionread(stdin())? as usize];
        if !bytes.is_empty() {
            let count = rustix::io::read(stdin(), &mut bytes)?;
            bytes.truncate(count);
            self.last_key = Instant::now();
        }
        Ok(self.decoder.decode(&bytes))
    }

    pub(super) fn is_pasting(&self) -> bool {
        self.decoder.is_in_paste && self.last_key.elapsed() < PAUSE
    }

    /// Whether the next key probably belongs to the draft.
    pub(super) fn is_typing(&self) -> bool {
        !self.draft.is_empty() && self.last_key.elapsed() < PAUSE
    }

    /// Reads a line without echo. Returns `None` on Ctrl-C or Ctrl-D.
    pub(super) async fn secret(&mut self) -> io::Result<Option<String>> {
        let mut secret = String::new();
        loop {
            tokio::time::sleep(TICK).await;
            for key in self.keys()? {
                match key {
                    Key::Enter => return Ok(Some(secret)),
                    Key::Interrupt | Key::End => return Ok(None),
                    key => key.edit(&mut secret),
                }
            }
        }
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        // These fail only once the terminal is gone.
        let _ = Term::stdout().write_str(STOP_MARKING_PASTES);
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.original);
    }
}
