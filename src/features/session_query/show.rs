//! How sessions and events are described to a model.

use jiff::Timestamp;

use crate::session::query::{Corpus, Entry, Hit, Page, Record};

pub(super) fn time(millis: u64) -> String {
    let time = i64::try_from(millis).ok().and_then(|millis| Timestamp::from_millisecond(millis).ok());
    time.map_or_else(|| millis.to_string(), |time| format!("{time:.3}"))
}

pub(super) fn session(corpus: &Corpus, entry: &Entry) -> String {
    let title = Some(corpus.title(entry)).filter(|title| !title.is_empty());
    let availability = match (entry.is_live, entry.is_persisted()) {
        (true, true) => "live, persisted",
        (true, false) => "live",
        (false, _) => "persisted",
    };
    let (title, created) = (title.as_deref().unwrap_or("untitled"), time(entry.header.created_at));
    format!("{} | {title} | created {created} | {availability}", entry.id())
}

pub(super) fn record(Record { seq, kind, time: millis, surface }: &Record) -> String {
    format!("seq {seq} | {kind} | {surface} | {}", time(*millis))
}

pub(super) fn hit(hit: &Hit) -> String {
    format!("{}\n   {}", record(&hit.record), hit.snippet)
}

/// A numbered list of results, under a line that counts them.
pub(super) fn results<T>(what: &str, page: &Page<T>, show: impl Fn(&T) -> String) -> String {
    let count = match (page.items.len(), page.total) {
        (_, 0) => {
            return format!("No {what} match. One event must have every word; try fewer words or filters.");
        }
        (shown, total) if shown < total => {
            format!("Matching {what}: {total}. These are the best {shown}; add words or filters for others.")
        }
        (_, total) => format!("Matching {what}: {total}, best first."),
    };
    page.items
        .iter()
        .zip(1..)
        .fold(count, |text, (item, number)| text + &format!("\n{number}. {}", show(item)))
}
