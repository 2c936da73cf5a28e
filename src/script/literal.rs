//! Reads a JavaScript literal as data, so that a script can be described without being run.

use serde_json::{Map, Value};

const MAX_DEPTH: usize = 32;

#[derive(Debug)]
pub(super) struct SyntaxError {
    pub offset: usize,
    pub message: String,
}

type Parsed<T> = Result<T, SyntaxError>;

pub(super) struct Parser<'a> {
    length: usize,
    rest: &'a str,
}

impl<'a> Parser<'a> {
    pub(super) fn new(source: &'a str, offset: usize) -> Self {
        Self { length: source.len(), rest: &source[offset..] }
    }

    pub(super) fn offset(&self) -> usize {
        self.length - self.rest.len()
    }

    /// Skips white space and comments.
    pub(super) fn skip_blanks(&mut self) {
        loop {
            self.rest = self.rest.trim_start();
            if self.rest.starts_with("//") {
                self.take_while(|c| c != '\n');
            } else if let Some((_, rest)) = self.rest.strip_prefix("/*").and_then(|s| s.split_once("*/")) {
                self.rest = rest;
            } else {
                return;
            }
        }
    }

    /// Takes the next name, which is empty if something else comes next.
    pub(super) fn word(&mut self) -> &'a str {
        self.skip_blanks();
        self.take_while(|c| c.is_alphanumeric() || matches!(c, '_' | '$'))
    }

    pub(super) fn eat(&mut self, token: char) -> bool {
        self.skip_blanks();
        self.take(token)
    }

    pub(super) fn expect(&mut self, token: char) -> Parsed<()> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&format!("`{token}`"))) }
    }

    pub(super) fn expected(&self, what: &str) -> SyntaxError {
        self.error(format!(
            "expected {what} in the meta header. It is read without running the script, so write plain \
             strings, numbers, lists and objects, and compute anything else below it"
        ))
    }

    /// Reads an object whose `{` has been taken.
    pub(super) fn object(&mut self, depth: usize) -> Parsed<Value> {
        let mut fields = Map::new();
        self.items('}', |parser| {
            let key = if parser.at_quote() {
                parser.string()?
            } else {
                match parser.word() {
                    "" => return Err(parser.expected("a key")),
                    word => word.to_owned(),
                }
            };
            if fields.contains_key(&key) {
                return Err(parser.error(format!("the meta header has {key:?} twice; remove one")));
            }
            parser.expect(':')?;
            fields.insert(key, parser.value(depth)?);
            Ok(())
        })?;
        Ok(fields.into())
    }

    fn value(&mut self, depth: usize) -> Parsed<Value> {
        if depth > MAX_DEPTH {
            return Err(self.error(format!("the meta header nests over {MAX_DEPTH} levels; flatten it")));
        }
        if self.eat('{') {
            self.object(depth + 1)
        } else if self.eat('[') {
            let mut values = Vec::new();
            self.items(']', |parser| parser.value(depth + 1).map(|value| values.push(value)))?;
            Ok(values.into())
        } else if self.at_quote() {
            let mut text = self.string()?;
            while self.eat('+') {
                text += &self.string()?;
            }
            Ok(text.into())
        } else {
            let token = self.take_while(|c| c.is_ascii_alphanumeric() || "._+-".contains(c));
            scalar(token).ok_or_else(|| self.expected("a value"))
        }
    }

    fn items(&mut self, close: char, mut item: impl FnMut(&mut Self) -> Parsed<()>) -> Parsed<()> {
        while !self.eat(close) {
            item(self)?;
            if !self.eat(',') {
                return self.expect(close).map_err(|_| self.expected(&format!("`,` or `{close}`")));
            }
        }
        Ok(())
    }

    fn at_quote(&mut self) -> bool {
        self.skip_blanks();
        self.rest.starts_with(['\'', '"', '`'])
    }

    fn string(&mut self) -> Parsed<String> {
        if !self.at_quote() {
            return Err(self.expected("a string"));
        }
        let unclosed = self.error("a string in the meta header is not closed; add its quote".to_owned());
        let quote = self.next();
        let template = quote == Some('`');
        // UTF-16, because two escapes may be the halves of one character.
        let mut units = Vec::new();
        loop {
            match self.next() {
                c if c == quote => return Ok(String::from_utf16_lossy(&units)),
                None => return Err(unclosed),
                Some('\n') if !template => return Err(unclosed),
                Some('$') if template && self.take('{') => return Err(self.expected("text without `${}`")),
                Some('\\') => self.escape(&mut units).ok_or_else(|| self.expected("a valid escape"))?,
                Some(c) => units.extend_from_slice(c.encode_utf16(&mut [0; 2])),
            }
        }
    }

    fn escape(&mut self, units: &mut Vec<u16>) -> Option<()> {
        let code = match self.next()? {
            '\n' => return Some(()),
            '0' => 0,
            '1'..='9' => return None,
            'b' => 0x8,
            't' => 0x9,
            'n' => 0xa,
            'v' => 0xb,
            'f' => 0xc,
            'r' => 0xd,
            'x' => self.hex(2)?,
            'u' if self.take('{') => self.hex(self.rest.find('}')?).filter(|_| self.take('}'))?,
            'u' => self.hex(4)?,
            other => other.into(),
        };
        match u16::try_from(code) {
            Ok(unit) => units.push(unit),
            Err(_) => units.extend_from_slice(char::from_u32(code)?.encode_utf16(&mut [0; 2])),
        }
        Some(())
    }

    fn hex(&mut self, length: usize) -> Option<u32> {
        let (digits, rest) = self.rest.split_at_checked(length)?;
        self.rest = rest;
        u32::from_str_radix(digits, 16).ok()
    }

    /// Takes one character, reading CRLF as a line feed.
    fn next(&mut self) -> Option<char> {
        let mut chars = self.rest.chars();
        let c = chars.next()?;
        self.rest = chars.as_str();
        Some(if c == '\r' && self.take('\n') { '\n' } else { c })
    }

    fn take(&mut self, c: char) -> bool {
        self.rest.strip_prefix(c).map(|rest| self.rest = rest).is_some()
    }

    fn take_while(&mut self, keep: impl Fn(char) -> bool) -> &'a str {
        let (taken, rest) = self.rest.split_at(self.rest.find(|c| !keep(c)).unwrap_or(self.rest.len()));
        self.rest = rest;
        taken
    }

    fn error(&self, message: String) -> SyntaxError {
        SyntaxError { offset: self.offset(), message }
    }
}

fn scalar(token: &str) -> Option<Value> {
    if let Ok(value) = token.parse() {
        return Some(value);
    }
    // Numbers that JSON does not have: `1_000`, `.5`, `+1`.
    let digits = token.starts_with(|c| c != '_').then(|| token.replace('_', ""))?;
    digits.parse().ok().or_else(|| serde_json::Number::from_f64(digits.parse().ok()?).map(Value::Number))
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use serde_json::json;

    use super::*;

    fn parse(text: &str) -> Parsed<Value> {
        Parser::new(text, 0).value(0)
    }

    #[test]
    fn reads_javascript_spellings() {
        let text =
            "{ 名: 'a' + \"b\" /* c */ + `\r\n`, // d\n 'e': [1_000, .5, '\\ud83d\\ude42\\u{41}\\ud83d',], }";
        assert_eq!(parse(text).unwrap(), json!({ "名": "ab\n", "e": [1000, 0.5, "🙂A\u{fffd}"] }));
    }

    #[test]
    fn refuses_code_and_broken_literals() {
        for text in
            ["`${a}`", "{ a }", "{ ...a }", "[f()]", "'a' + 1", "NaN", "'a\nb'", "{ a: 1, a: 2 }", "["]
        {
            assert!(parse(text).is_err(), "{text}");
        }
    }

    #[test]
    fn refuses_deep_nesting() {
        assert!(parse(&"[".repeat(100_000)).unwrap_err().message.contains("32 levels"));
    }

    fn json() -> impl Strategy<Value = Value> {
        let leaf = prop_oneof![
            Just(Value::Null),
            any::<bool>().prop_map(Value::from),
            any::<i32>().prop_map(|n| Value::from(f64::from(n) / 4.0)),
            "(?s).{0,8}".prop_map(Value::from),
        ];
        leaf.prop_recursive(4, 24, 4, |inner| {
            prop_oneof![
                prop::collection::vec(inner.clone(), 0..4).prop_map(Value::from),
                prop::collection::vec((".{0,4}", inner), 0..4).prop_map(Value::from_iter),
            ]
        })
    }

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..ProptestConfig::default()
        })]

        #[test]
        fn json_round_trips(value in json()) {
            prop_assert_eq!(parse(&format!("{value:#}")).unwrap(), value);
        }

        #[test]
        fn any_text_gives_a_value_or_a_place(text in r#"[\[{'`]([\[\]{}'"`\\ux$+,:/*\r\n0a é🙂]){0,24}"#) {
            if let Err(error) = parse(&text) {
                prop_assert!(text.is_char_boundary(error.offset));
            }
        }
    }
}
