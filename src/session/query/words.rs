//! The words of a search, and how to find them both in text and in the JSON that holds the text.

use std::cmp::Reverse;
use std::fmt::Display;
use std::iter;

use grep_regex::{RegexMatcher, RegexMatcherBuilder};
use regex::{Regex, bytes};
use regex_syntax::hir::{ClassUnicode, ClassUnicodeRange};
use serde::Deserialize;

use crate::base::{Code, Failure};

const MAX_QUERY_CHARS: usize = 1000;
/// How much of a word is looked for before a line is parsed. More would hardly rule out more lines.
const CHARS_IN_LOG: usize = 24;

/// Words in their order, in any letter case, with any white space between them.
#[derive(Deserialize)]
#[serde(try_from = "String")]
pub(crate) struct Phrase(pub(super) Regex);

impl TryFrom<String> for Phrase {
    type Error = Failure;

    fn try_from(text: String) -> Result<Self, Failure> {
        Self::new(&split(&text)?)
    }
}

impl Phrase {
    fn new(words: &[&str]) -> Result<Self, Failure> {
        let escaped: Vec<_> = words.iter().map(|word| regex::escape(word)).collect();
        Regex::new(&format!("(?i){}", escaped.join(r"\s+"))).map(Self).map_err(invalid)
    }
}

/// A text matches if it has every word. A word matches inside a longer one, since many scripts use no spaces.
pub(crate) struct Words {
    phrase: Phrase,
    /// Longest first.
    in_text: Vec<Phrase>,
    /// Finds the lines of a log that may have the longest word, which is likely the rarest.
    pub(super) longest_in_log: RegexMatcher,
    others_in_log: Vec<bytes::Regex>,
}

fn invalid(cause: impl Display) -> Failure {
    Failure::new(Code::SessionQueryInvalidQuery, cause.to_string())
}

fn split(query: &str) -> Result<Vec<&str>, Failure> {
    if query.chars().nth(MAX_QUERY_CHARS).is_some() {
        return Err(invalid(format_args!("the query is over the limit of {MAX_QUERY_CHARS} characters")));
    }
    let words: Vec<_> = query.split_whitespace().collect();
    if words.is_empty() { Err(invalid("a search needs at least one word")) } else { Ok(words) }
}

impl Words {
    pub(crate) fn new(query: &str) -> Result<Self, Failure> {
        // People put quotes around a phrase, and do not expect them in the text.
        let quoted = query.trim().strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
        let mut words = split(quoted.filter(|inner| !inner.trim().is_empty()).unwrap_or(query))?;
        let phrase = Phrase::new(&words)?;
        words.sort_by_key(|word| (Reverse(word.len()), *word));
        words.dedup();
        let longest = RegexMatcherBuilder::new().line_terminator(Some(b'\n')).build(&in_log(words[0]));
        let others = words[1..].iter().map(|word| bytes::Regex::new(&in_log(word)));
        Ok(Self {
            phrase,
            in_text: words.iter().map(|word| Phrase::new(&[*word])).collect::<Result<_, _>>()?,
            longest_in_log: longest.map_err(invalid)?,
            others_in_log: others.collect::<Result<_, _>>().map_err(invalid)?,
        })
    }

    /// Whether a line that `longest_in_log` found is worth parsing.
    pub(super) fn may_be_in(&self, line: &[u8]) -> bool {
        self.others_in_log.iter().all(|word| word.is_match(line))
    }

    /// How often `text` has the words as a phrase, or `None` if it lacks one of them.
    pub(super) fn phrases_in(&self, text: &str) -> Option<usize> {
        let count = self.phrase.0.find_iter(text).count();
        (count > 0 || self.in_text.iter().all(|word| word.0.is_match(text))).then_some(count)
    }

    /// Up to `most` characters around the first match, on one line.
    pub(super) fn snippet(&self, text: &str, most: usize) -> String {
        let found = self.phrase.0.find(text).or_else(|| self.in_text[0].0.find(text));
        let found = found.filter(|_| text.chars().nth(most).is_some()).map_or(0, |found| found.start());
        let start = text[..found].char_indices().rev().take(most / 4).last().map_or(found, |(at, _)| at);
        let rest = text[start..].split_whitespace().flat_map(|word| iter::once(' ').chain(word.chars()));
        let cut = (start > 0).then_some('…');
        let mut shown: Vec<_> = cut.into_iter().chain(rest.skip(1)).take(most.saturating_add(1)).collect();
        if shown.len() > most {
            shown.truncate(most.saturating_sub(1));
            shown.push('…');
        }
        shown.into_iter().collect()
    }
}

/// A pattern for the start of `word` inside a JSON string. A call's arguments are JSON inside JSON, so an escape may
/// itself be escaped.
fn in_log(word: &str) -> String {
    let chars = word.chars().take(CHARS_IN_LOG).enumerate();
    chars.map(|(at, c)| format!("(?i:{})", spellings(c, at == 0).join("|"))).collect()
}

fn spellings(c: char, is_first: bool) -> Vec<String> {
    // The regex crate scans ten times faster if it can list the few literals that a match starts with. It cannot with a
    // counted repetition, nor with optional backslashes at the start, where a match need not include them anyway.
    let (one_or_two, up_to_three) = if is_first { (r"\\", "") } else { (r"\\\\?", r"\\?\\?\\?") };
    let plain = regex::escape(c.encode_utf8(&mut [0; 4]));
    let mut spellings = vec![match c {
        '"' | '\\' | '/' => format!("{up_to_three}{plain}"),
        '\u{8}' => format!("{one_or_two}b"),
        _ => plain,
    }];
    // Nothing escapes these, and a plain word is found fastest.
    if c.is_ascii_alphanumeric() {
        return spellings;
    }
    let mut cases = ClassUnicode::new([ClassUnicodeRange::new(c, c)]);
    cases.case_fold_simple();
    for case in cases.iter().flat_map(|range| range.start()..=range.end()) {
        let mut units = [0; 2];
        let units = case.encode_utf16(&mut units).iter().map(|unit| format!("(?-i:u){unit:04x}"));
        spellings.push(format!("{one_or_two}{}", units.collect::<Vec<_>>().join(r"\\\\?")));
    }
    spellings
}
