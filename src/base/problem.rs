//! Mistakes in what a user wrote: the place, the cause and the fix.

use std::fmt;
use std::sync::LazyLock;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};
use regex::Regex;

use super::Position;

/// Each problem costs a search for its line, and nobody reads more.
const MAX_SHOWN: usize = 100;

#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub cause: String,
    pub places: Vec<Position>,
    pub fix: Option<String>,
}

impl Problem {
    pub(crate) fn new(cause: impl Into<String>) -> Self {
        Self { cause: cause.into(), places: Vec::new(), fix: None }
    }

    pub(crate) fn at(mut self, place: &Position) -> Self {
        self.places.push(place.clone());
        self
    }

    pub(crate) fn fix(self, fix: impl Into<String>) -> Self {
        Self { fix: Some(fix.into()), ..self }
    }

    /// Offers the name nearest to `wrong` as the fix, if one is near.
    pub(crate) fn suggesting<'a>(self, wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Self {
        match suggest(wrong, known) {
            Some(name) => self.fix(format!("did you mean `{name}`?")),
            None => self,
        }
    }
}

pub(crate) fn suggest<'a>(wrong: &str, known: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let wrong = wrong.to_lowercase();
    let scored = known.into_iter().map(|name| (strsim::osa_distance(&wrong, &name.to_lowercase()), name));
    let (distance, name) = scored.min()?;
    (distance <= (wrong.chars().count() / 3).clamp(1, 4)).then_some(name)
}

impl fmt::Display for Problem {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(place) = self.places.first() {
            write!(f, "{place}: ")?;
        }
        f.write_str(&self.cause)?;
        for (index, place) in self.places.iter().enumerate() {
            if index > 0 {
                write!(f, "\n{place}:")?;
            }
            if let Some(quote) = quote(place) {
                write!(f, "\n{quote}")?;
            }
        }
        if let Some(note) = self.places.first().and_then(look_alike) {
            write!(f, "\n  note: {note}")?;
        }
        self.fix.iter().try_for_each(|fix| write!(f, "\n  fix: {}", fix.replace('\n', "\n       ")))
    }
}

fn quote(place: &Position) -> Option<String> {
    let line = place.file.text.lines().nth(place.line.checked_sub(1)?)?.trim_end();
    let (start, _) = line.char_indices().skip(place.column).find(|(_, c)| !c.is_whitespace())?;
    let mark = AnnotationKind::Primary.span(start..line.len());
    let snippet = Snippet::source(line).line_start(place.line).annotation(mark);
    Some(Renderer::plain().render(&[Group::with_level(Level::ERROR).element(snippet)]))
}

/// Names a character at `place` that passes for an indent or a key's colon. Web pages and input methods bring them in.
/// YAML often fails a line before or after it.
fn look_alike(place: &Position) -> Option<String> {
    static START: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#"^[\t "'-]*(?:[A-Za-z0-9_-]+["']?:?)?([\u{a0}\u{2000}-\u{200b}\u{202f}\u{3000}：])"#)
            .expect("the pattern is valid")
    });
    let lines = (1..=place.line + 1).zip(place.file.text.lines()).skip(place.line.saturating_sub(2));
    lines.filter(|(_, line)| !line.is_ascii()).find_map(|(number, line)| {
        let found = START.captures(line)?[1].chars().next()?;
        let meant = if found == '：' { "colon" } else { "space" };
        Some(format!("line {number} has U+{:04X} in place of a plain {meant}", u32::from(found)))
    })
}

impl std::error::Error for Problem {}

/// All the errors that one pass found, so that the user can fix them at once.
#[derive(Clone, Debug, Default)]
pub(crate) struct Problems(pub Vec<Problem>);

impl Problems {
    pub(crate) fn into_result(self) -> Result<(), Self> {
        if self.0.is_empty() { Ok(()) } else { Err(self) }
    }
}

impl From<Problem> for Problems {
    fn from(problem: Problem) -> Self {
        Self(vec![problem])
    }
}

impl fmt::Display for Problems {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown: Vec<_> = self.0.iter().take(MAX_SHOWN).map(Problem::to_string).collect();
        f.write_str(&shown.join("\n\n"))?;
        match self.0.len() - shown.len() {
            0 => Ok(()),
            others => write!(f, "\n\nand {others} more"),
        }
    }
}

impl std::error::Error for Problems {}
