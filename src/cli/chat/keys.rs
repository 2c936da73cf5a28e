//! Turns the bytes that a terminal sends into keys.

const ESCAPE: u8 = 0x1b;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Key {
    /// Pasted line ends and tabs are characters too.
    Char(char),
    Enter,
    Backspace,
    /// Ctrl-W
    EraseWord,
    /// Ctrl-U
    EraseAll,
    Up,
    Down,
    Escape,
    /// Ctrl-C
    Interrupt,
    /// Ctrl-D
    End,
}

impl Key {
    /// Changes `text`, whose cursor is always at its end. Keys that do not edit are ignored.
    pub(super) fn edit(self, text: &mut String) {
        match self {
            Self::Char(typed) => text.push(typed),
            Self::Backspace => drop(text.pop()),
            Self::EraseWord => {
                text.truncate(text.trim_end().trim_end_matches(|c: char| !c.is_whitespace()).len())
            }
            Self::EraseAll => text.clear(),
            _ => {}
        }
    }
}

#[derive(Default)]
pub(super) struct Decoder {
    /// A read may end inside a character or an escape sequence.
    unfinished: Vec<u8>,
    pub is_in_paste: bool,
    after_return: bool,
}

impl Decoder {
    /// Call it with no bytes too: only the pause after it tells Escape from the start of an arrow key.
    pub(super) fn decode(&mut self, bytes: &[u8]) -> Vec<Key> {
        if bytes.is_empty() && !self.is_in_paste && self.unfinished == [ESCAPE] {
            self.unfinished.clear();
            return vec![Key::Escape];
        }
        let (all, mut keys) = ([&self.unfinished[..], bytes].concat(), Vec::new());
        let mut rest = &all[..];
        while let Some((token, after)) = token_length(rest).and_then(|length| rest.split_at_checked(length)) {
            keys.extend(self.key(token));
            rest = after;
        }
        self.unfinished = rest.to_vec();
        keys
    }

    fn key(&mut self, token: &[u8]) -> Option<Key> {
        let after_return = std::mem::replace(&mut self.after_return, token == b"\r");
        let printable =
            || str::from_utf8(token).ok()?.chars().next().filter(|c| !c.is_control() || *c == '\t');
        Some(match token {
            b"\x1b[200~" | b"\x1b[201~" => {
                self.is_in_paste = token == b"\x1b[200~";
                return None;
            }
            b"\n" if after_return => return None,
            b"\r" | b"\n" if self.is_in_paste => Key::Char('\n'),
            _ if self.is_in_paste => Key::Char(printable()?),
            b"\r" | b"\n" => Key::Enter,
            b"\x7f" | b"\x08" => Key::Backspace,
            b"\x17" => Key::EraseWord,
            b"\x15" => Key::EraseAll,
            b"\x1b[A" | b"\x1bOA" | b"\x10" => Key::Up,
            b"\x1b[B" | b"\x1bOB" | b"\x0e" => Key::Down,
            b"\x1b" => Key::Escape,
            b"\x03" => Key::Interrupt,
            b"\x04" => Key::End,
            _ => Key::Char(printable()?),
        })
    }
}

/// The length of the character or escape sequence that `bytes` start with. `None` if more bytes must decide.
fn token_length(bytes: &[u8]) -> Option<usize> {
    match bytes {
        [] | [ESCAPE] => None,
        [ESCAPE, b'[' | b'O', rest @ ..] => {
            Some(3 + rest.iter().position(|byte| !(b' '..=b'?').contains(byte))?)
        }
        // Alt with a letter.
        [ESCAPE, b' '..=b'\x7f', ..] => Some(2),
        _ => match str::from_utf8(&bytes[..bytes.len().min(4)]) {
            Err(error) if error.valid_up_to() == 0 => error.error_len(),
            _ => Some((bytes[0].leading_ones() as usize).max(1)),
        },
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_keys_are_the_same_wherever_a_read_ends() {
        let bytes = "中\x1b[A\x1b[1;5D\x1b[200~a\r\n\x03b\x1b[201~\r".as_bytes();
        let expected =
            [Key::Char('中'), Key::Up, Key::Char('a'), Key::Char('\n'), Key::Char('b'), Key::Enter];
        for end in 1..bytes.len() {
            let mut decoder = Decoder::default();
            assert_eq!([decoder.decode(&bytes[..end]), decoder.decode(&bytes[end..])].concat(), expected);
        }
    }
}
