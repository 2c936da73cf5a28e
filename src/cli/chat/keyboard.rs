//! The keys that are pressed while the line editor is not reading them.

use std::io;
use std::time::Duration;

use rustix::stdio::stdin;
use rustix::termios::{LocalModes, OptionalActions, SpecialCodeIndex, Termios, tcgetattr, tcsetattr};

/// How often keys are read and the screen is redrawn while the agent works.
pub(super) const TICK: Duration = Duration::from_millis(50);

const CTRL_C: u8 = 0x03;
const CTRL_D: u8 = 0x04;

/// While it lives, keys are not echoed, and Ctrl-C is a key. As a signal it would reach MCP servers too.
pub(super) struct Keyboard {
    original: Termios,
    /// The start of the next message. Bytes, because a read may end inside a character.
    typed: Vec<u8>,
}

impl Keyboard {
    pub(super) fn take() -> io::Result<Self> {
        let original = tcgetattr(stdin())?;
        let mut quiet = original.clone();
        quiet.local_modes -= LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG;
        quiet.special_codes[SpecialCodeIndex::VMIN] = 1;
        tcsetattr(stdin(), OptionalActions::Now, &quiet)?;
        Ok(Self { original, typed: Vec::new() })
    }

    /// Takes in what has been typed, and says whether that included Ctrl-C.
    pub(super) fn poll(&mut self) -> io::Result<bool> {
        let keys = waiting()?;
        self.typed.extend(&keys);
        Ok(keys.contains(&CTRL_C))
    }

    pub(super) fn draft(&self) -> String {
        edited(&self.typed)
    }

    pub(super) fn take_draft(&mut self) -> String {
        edited(&std::mem::take(&mut self.typed)).trim_end_matches('\n').to_owned()
    }

    pub(super) fn keep_draft(&mut self, draft: &str) {
        self.typed.extend(draft.as_bytes());
    }

    /// Reads a line without echo. Returns `None` on Ctrl-C or Ctrl-D.
    pub(super) async fn secret(&self) -> io::Result<Option<String>> {
        let mut keys = Vec::new();
        while !keys.contains(&b'\n') {
            tokio::time::sleep(TICK).await;
            keys.extend(waiting()?);
            if keys.contains(&CTRL_C) || keys.contains(&CTRL_D) {
                return Ok(None);
            }
        }
        Ok(Some(edited(&keys)))
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        // This fails only once the terminal is gone.
        let _ = tcsetattr(stdin(), OptionalActions::Now, &self.original);
    }
}

fn waiting() -> io::Result<Vec<u8>> {
    let mut keys = vec![0; rustix::io::ioctl_fionread(stdin())? as usize];
    if !keys.is_empty() {
        let count = rustix::io::read(stdin(), &mut keys)?;
        keys.truncate(count);
    }
    Ok(keys)
}

/// The text that `keys` leave, with Backspace and Ctrl-U obeyed and other controls dropped.
fn edited(keys: &[u8]) -> String {
    let mut text = String::new();
    for key in console::strip_ansi_codes(&String::from_utf8_lossy(keys)).chars() {
        match key {
            '\x7f' | '\x08' => drop(text.pop()),
            '\x15' => text.clear(),
            '\n' | '\t' => text.push(key),
            _ if key.is_control() => {}
            _ => text.push(key),
        }
    }
    text
}
