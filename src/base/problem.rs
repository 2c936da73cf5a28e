//! Mistakes in what a user wrote: the place, the cause and the fix.

use std::fmt;

use annotate_snippets::{AnnotationKind, Group, Level, Renderer, Snippet};

use super::Position;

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
        f.write_str(&self.0.iter().map(Problem::to_string).collect::<Vec<_>>().join("\n\n"))
    }
}

impl std::error::Error for Problems {}
