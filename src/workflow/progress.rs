//! What a run tells those who watch it.

use std::sync::Arc;

use crate::llm::Usage;

#[derive(Debug)]
pub(crate) enum Progress<'a> {
    Phase(&'a str),
    Log(&'a str),
    Queued { phase: &'a str },
    Started { phase: &'a str },
    Spent { phase: &'a str, usage: Usage },
    Finished { phase: &'a str, label: &'a str, error: Option<&'a str> },
    Ended,
}

/// Gets the id of the run with each report, since several may be under way.
pub(crate) type Watcher = Arc<dyn Fn(&str, Progress<'_>) + Send + Sync>;
