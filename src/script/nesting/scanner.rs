//! Counts nesting token by token, with no recursion.
//!
//! Brackets are not the only nesting: `!!!a`, `a + a + a` and `else if` make deep trees too. So the measure counts the
//! tokens since each enclosing statement or list item began, which is more than the depth of the tree.

/// What a bracket counts as, in tokens. The parser descends through every rule of precedence for it.
pub(super) const BRACKET: usize = 20;
/// What an `else`, or a `<` that may open type arguments, counts as.
const LINK: usize = 10;

/// What the last token was, which decides whether `/` divides and whether a word starts a statement.
#[derive(Clone, Copy, Default, PartialEq)]
enum Last {
    #[default]
    Operator,
    Dot,
    /// A keyword such as `if`, whose parentheses are followed by a statement.
    Header,
    Operand,
    Brace,
    Semicolon,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Bracket {
    #[default]
    Plain,
    Header,
    /// The `${` of a template.
    Substitution,
}

/// The counts inside one pair of brackets.
#[derive(Default)]
struct Level {
    bracket: Bracket,
    /// The depth at which the bracket opened.
    base: usize,
    /// Tokens since the last comma or statement.
    tokens: usize,
    /// Each `else` and open `<` of the statement. These nest across commas.
    links: usize,
    /// The deepest closed bracket among `tokens`. An operator that follows makes it deeper still.
    inner: usize,
    peak: usize,
}

#[derive(Default)]
pub(super) struct Scanner<'a> {
    text: &'a [u8],
    pub at: usize,
    last: Last,
    is_new_line: bool,
    level: Level,
    outer: Vec<Level>,
    pub deepest: usize,
}

impl<'a> Scanner<'a> {
    pub(super) fn new(source: &'a str) -> Self {
        Self { text: source.as_bytes(), ..Self::default() }
    }

    /// Reads one token, comment or space. `None` at the end.
    pub(super) fn step(&mut self) -> Option<()> {
        let (byte, next) = (*self.text.get(self.at)?, self.text.get(self.at + 1).copied());
        self.at += 1;
        match (byte, next) {
            (b'\n' | b'\r', _) => self.is_new_line = true,
            (..=b' ', _) => {}
            (b'/', Some(b'/')) => self.skip_while(|byte| !matches!(byte, b'\n' | b'\r')),
            (b'/', Some(b'*')) => {
                self.at += 3 + self.text[self.at + 1..].windows(2).position(|pair| pair == b"*/")?;
            }
            _ => {
                self.last = if is_word(byte) { self.word() } else { self.punctuation(byte, next) };
                self.is_new_line = false;
                let level = &mut self.level;
                level.tokens += 1;
                level.peak = level.peak.max(level.tokens + level.links + level.inner);
                self.deepest = self.deepest.max(level.base + level.peak);
            }
        }
        Some(())
    }

    fn word(&mut self) -> Last {
        let (text, start) = (self.text, self.at - 1);
        self.skip_while(is_word);
        if self.last == Last::Dot {
            return Last::Operand;
        }
        let word = &text[start..self.at];
        match word {
            b"else" => self.level.links += LINK,
            b"in" | b"instanceof" | b"as" | b"satisfies" | b"extends" => return Last::Operator,
            _ if matches!(self.last, Last::Semicolon | Last::Brace) => self.end_statement(),
            _ if self.last == Last::Operand && self.is_new_line => self.end_statement(),
            _ => {}
        }
        match word {
            b"if" | b"for" | b"while" | b"with" => Last::Header,
            b"await" if self.last == Last::Header => Last::Header,
            b"await" | b"case" | b"delete" | b"do" | b"else" | b"keyof" | b"new" | b"readonly"
            | b"return" | b"throw" | b"typeof" | b"void" | b"yield" => Last::Operator,
            _ => Last::Operand,
        }
    }

    fn punctuation(&mut self, byte: u8, next: Option<u8>) -> Last {
        if self.last == Last::Semicolon {
            self.end_statement();
        }
        match (byte, next) {
            (b'.', _) => return Last::Dot,
            (b';', _) => return Last::Semicolon,
            (b'\'' | b'"', _) => return self.literal(byte),
            (b'/', _) if !matches!(self.last, Last::Operand | Last::Brace) => return self.literal(byte),
            (b'`', _) => return self.template(),
            (b'(', _) if self.last == Last::Header => self.open(Bracket::Header),
            (b'(' | b'[' | b'{', _) => self.open(Bracket::Plain),
            (b')' | b']' | b'}', _) => match self.close() {
                Bracket::Substitution => return self.template(),
                Bracket::Header => {}
                Bracket::Plain => return if byte == b'}' { Last::Brace } else { Last::Operand },
            },
            (b',', _) => (self.level.tokens, self.level.inner) = (0, 0),
            // After an operand these are postfix, as in `count++ / 2` and TypeScript's `size! / 2`.
            (b'+' | b'-' | b'!', _) if self.last == Last::Operand && (byte == b'!' || next == Some(byte)) => {
                self.at += usize::from(byte != b'!');
                return Last::Operand;
            }
            (b'<', Some(b'<' | b'=')) | (b'=', Some(b'>')) => self.at += 1,
            (b'<', _) => self.level.links += LINK,
            (b'>', _) => self.level.links = self.level.links.saturating_sub(LINK),
            _ => {}
        }
        Last::Operator
    }

    fn end_statement(&mut self) {
        (self.level.tokens, self.level.links, self.level.inner) = (0, 0, 0);
    }

    fn open(&mut self, bracket: Bracket) {
        let base = self.level.base + self.level.tokens + self.level.links + BRACKET - 1;
        self.outer.push(std::mem::replace(&mut self.level, Level { bracket, base, ..Level::default() }));
    }

    fn close(&mut self) -> Bracket {
        let Some(outer) = self.outer.pop() else { return Bracket::Plain };
        let closed = std::mem::replace(&mut self.level, outer);
        self.level.inner = self.level.inner.max(closed.peak);
        closed.bracket
    }

    /// Skips a string or a regular expression. Neither spans lines, so a wrong guess about `/` ends with the line.
    fn literal(&mut self, end: u8) -> Last {
        let mut is_in_class = false;
        while let Some(&byte) = self.text.get(self.at).filter(|&&byte| byte != b'\n') {
            self.at += 1;
            match byte {
                b'\\' => self.at += if self.text[self.at..].starts_with(b"\r\n") { 2 } else { 1 },
                b'[' | b']' if end == b'/' => is_in_class = byte == b'[',
                _ if byte == end && !is_in_class => break,
                _ => {}
            }
        }
        Last::Operand
    }

    /// Skips a template's text, up to its end or its next substitution.
    fn template(&mut self) -> Last {
        while let Some(&byte) = self.text.get(self.at) {
            self.at += 1;
            match byte {
                b'\\' => self.at += 1,
                b'`' => break,
                b'$' if self.text.get(self.at) == Some(&b'{') => {
                    self.at += 1;
                    self.open(Bracket::Substitution);
                    return Last::Operator;
                }
                _ => {}
            }
        }
        Last::Operand
    }

    fn skip_while(&mut self, is_skipped: impl Fn(u8) -> bool) {
        while self.at < self.text.len() && is_skipped(self.text[self.at]) {
            self.at += 1;
        }
    }
}

fn is_word(byte: u8) -> bool {
    matches!(byte, b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$' | b'#' | 0x80..)
}
