//! Columns of text, and the words in their cells.

use std::time::Duration;

use console::{Alignment, measure_text_width, pad_str};
use indicatif::HumanDuration;
use serde::Serialize;

use crate::cli::terminal::one_line;
use crate::session::now_ms;

/// The maximum column width. A longer cell shifts only the rest of its own row.
const WIDEST: usize = 48;

/// The line of titles, then a line for each row.
pub(super) fn lines<const N: usize>(
    columns: [(&str, Alignment); N],
    rows: impl Iterator<Item = [String; N]>,
) -> Vec<String> {
    let titles = columns.map(|(title, _)| title.to_owned());
    let rows: Vec<_> =
        std::iter::once(titles).chain(rows).map(|row| row.map(|cell| one_line(&cell))).collect();
    let widths: [usize; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| measure_text_width(&row[column])).max().unwrap_or(0).min(WIDEST)
    });
    let line = |row: &[String; N]| {
        let cells: [_; N] = std::array::from_fn(|at| pad_str(&row[at], widths[at], columns[at].1, None));
        cells.join("  ").trim_end().to_owned()
    };
    rows.iter().map(line).collect()
}

/// A status, in the word that `--json` has for it.
pub(super) fn word(status: impl Serialize) -> String {
    serde_json::json!(status).as_str().unwrap_or_default().to_owned()
}

pub(super) fn ago(at: u64) -> String {
    format!("{} ago", HumanDuration(Duration::from_millis(now_ms().saturating_sub(at))))
}

pub(super) fn duration(ms: u64) -> String {
    match ms / 1000 {
        0..60 => format!("{:.1}s", ms as f64 / 1000.0),
        seconds @ 60..3600 => format!("{}m{:02}s", seconds / 60, seconds % 60),
        seconds => format!("{}h{:02}m", seconds / 3600, seconds / 60 % 60),
    }
}

/// The lines about a failed child.
pub(super) fn failure(
    label: &str,
    cause: &str,
    remarks: &[String],
    transcript: Option<&std::path::Path>,
) -> String {
    let details = remarks.iter().cloned().chain(transcript.map(|path| path.display().to_string()));
    let details: String = details.map(|line| format!("\n  {}", one_line(&line))).collect();
    format!("failed: {}: {}{details}", one_line(label), one_line(cause))
}
