//! The conditions that narrow a query, in dsh's JSON shapes. All filters must hold, and any one value of a filter.

use std::path::PathBuf;

use schemars::JsonSchema;
use serde::Deserialize;

use super::words::Phrase;
use super::{Entry, Record, Surface};
use crate::base::os;

/// Both ends are included.
#[derive(Clone, Copy, Deserialize)]
#[serde(try_from = "Bounds")]
pub(crate) struct Range(Bounds);

#[derive(Clone, Copy, Deserialize)]
struct Bounds {
    from: Option<f64>,
    to: Option<f64>,
}

impl TryFrom<Bounds> for Range {
    type Error = &'static str;

    fn try_from(Bounds { from, to }: Bounds) -> Result<Self, Self::Error> {
        Self::new(from, to).ok_or("a range starts after its end")
    }
}

impl Range {
    /// `None` if it would start after its end.
    pub(crate) fn new(from: Option<f64>, to: Option<f64>) -> Option<Self> {
        from.zip(to).is_none_or(|(from, to)| from <= to).then_some(Self(Bounds { from, to }))
    }

    fn contains(self, value: u64) -> bool {
        let (Bounds { from, to }, value) = (self.0, value as f64);
        from.is_none_or(|from| from <= value) && to.is_none_or(|to| value <= to)
    }
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub(crate) enum Availability {
    Live,
    Persisted,
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum SessionFilter {
    Id {
        values: Vec<String>,
    },
    Cwd {
        values: Vec<Option<PathBuf>>,
    },
    CreatedAt(Range),
    /// `None` stands for having no parent.
    Parent {
        values: Vec<Option<String>>,
    },
    Availability {
        values: Vec<Availability>,
    },
    /// Leaves out the session with this id.
    #[serde(skip)]
    Except(String),
}

impl SessionFilter {
    /// What can be told without opening the log.
    pub(super) fn allows_id(&self, id: &str) -> bool {
        match self {
            Self::Id { values } => values.iter().any(|value| value == id),
            Self::Except(other) => other != id,
            _ => true,
        }
    }

    pub(crate) fn allows(&self, entry: &Entry) -> bool {
        match self {
            Self::Id { .. } | Self::Except(_) => self.allows_id(entry.id()),
            Self::Cwd { values } => values.iter().flatten().any(|cwd| os::same_path(cwd, &entry.header.cwd)),
            Self::CreatedAt(range) => range.contains(entry.header.created_at),
            Self::Parent { values } => values.iter().any(|parent| parent.as_deref() == entry.parent()),
            Self::Availability { values } => values.iter().any(|value| match value {
                Availability::Live => entry.is_live,
                Availability::Persisted => entry.is_persisted(),
            }),
        }
    }
}

#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub(crate) enum EventFilter {
    Seq(Range),
    Time(Range),
    Type { values: Vec<String> },
    Surface { values: Vec<Surface> },
    Text { text: Phrase },
}

impl EventFilter {
    pub(super) fn allows(&self, record: &Record, text: &str) -> bool {
        match self {
            Self::Seq(range) => range.contains(record.seq),
            Self::Time(range) => range.contains(record.time),
            Self::Type { values } => values.contains(&record.kind),
            Self::Surface { values } => values.contains(&record.surface),
            Self::Text { text: phrase } => phrase.0.is_match(text),
        }
    }
}
