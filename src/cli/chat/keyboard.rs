//! The keys that are pressed while the line editor is not reading them.

use std::io;
use std::time::{Duration, Instant};

use super::keys::{Decoder, Key};
use crate::sandbox::terminal::RawKeys;

/// How often keys are read and the screen is redrawn while the agent works.
pub(super) const TICK: Duration = Duration::from_millis(50);
/// Someone who has pressed no key for this long has stopped typing.
const PAUSE: Duration = Duration::from_millis(1500);

/// While it lives, keys are not echoed, and Ctrl-C is a key. As a signal it would reach MCP servers too.
pub(super) struct Keyboard {
    raw: RawKeys,
    decoder: Decoder,
    last_key: Instant,
    /// The start of the next message.
    pub draft: String,
}

impl Keyboard {
    pub(super) fn take() -> io::Result<Self> {
        let raw = RawKeys::enable()?;
        let mut keyboard =
            Self { raw, decoder: Decoder::default(), last_key: Instant::now(), draft: String::new() };
        keyboard.take_over();
        Ok(keyboard)
    }

    /// Call it when the line editor has read the last key. The editor turns bracketed paste off as it ends.
    pub(super) fn take_over(&mut self) {
        (self.decoder, self.last_key) = (Decoder::default(), Instant::now());
        self.raw.mark_pastes();
    }

    /// The keys since the last call. It does not wait.
    pub(super) fn keys(&mut self) -> io::Result<Vec<Key>> {
        let bytes = self.raw.read()?;
        if !bytes.is_empty() {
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
