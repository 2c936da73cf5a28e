//! Finds and ranks events by their text. Logs are scanned with ripgrep's crates, and only matching lines are parsed.

use std::cell::RefCell;
use std::cmp::Reverse;
use std::collections::HashSet;
use std::io;

use grep_searcher::{Searcher, SearcherBuilder, sinks};
use serde::Serialize;

use super::{Corpus, Entry, EventFilter, Reader, Record, SessionFilter, Surface, Words, corrupt, text};
use crate::base::Failure;
use crate::base::blocking::map_on_cores;
use crate::session::damaged;
use crate::session::lines::with_path;

thread_local! {
    /// Its buffers serve every log that the thread reads.
    static SEARCHER: RefCell<Searcher> = RefCell::new(SearcherBuilder::new().bom_sniffing(false).build());
}

pub(crate) struct Search {
    pub words: Words,
    pub filters: Vec<EventFilter>,
    pub snippet_chars: usize,
    /// How many of the best results to pass over.
    pub offset: usize,
    pub limit: usize,
}

#[derive(Serialize)]
pub(crate) struct Hit {
    #[serde(flatten)]
    pub record: Record,
    pub snippet: String,
    #[serde(skip)]
    rank: Rank,
}

pub(crate) struct Page<T> {
    pub items: Vec<T>,
    /// How many results there are on all pages.
    pub total: usize,
}

/// The least is the best: the phrase most often, then the shortest text, then the latest time and `seq`.
type Rank = (Reverse<usize>, usize, Reverse<u64>, Reverse<u64>);

struct Match {
    record: Record,
    text: String,
    rank: Rank,
}

impl Search {
    fn matched(&self, record: Record, text: String) -> Option<Match> {
        if !self.filters.iter().all(|filter| filter.allows(&record, &text)) {
            return None;
        }
        let phrases = self.words.phrases_in(&text)?;
        let rank = (Reverse(phrases), text.chars().count(), Reverse(record.time), Reverse(record.seq));
        Some(Match { record, text, rank })
    }

    fn hit(&self, Match { record, text, rank }: Match) -> Hit {
        Hit { record, snippet: self.words.snippet(&text, self.snippet_chars), rank }
    }

    fn page<T>(&self, ranked: Vec<T>) -> Page<T> {
        Page { total: ranked.len(), items: ranked.into_iter().skip(self.offset).take(self.limit).collect() }
    }
}

impl Record {
    fn mark_if_in(&mut self, shadowed: &HashSet<u64>) {
        if shadowed.contains(&self.seq) {
            self.surface = Surface::Shadowed;
        }
    }
}

impl Corpus {
    /// The sessions that have a matching event, each with its best one.
    pub(crate) fn search_sessions(&self, filters: &[SessionFilter], search: &Search) -> Page<(Entry, Hit)> {
        let mut found = self.visit(filters, |entry, reader| {
            let mut best = None::<Match>;
            self.scan(&entry, reader, search, |next| {
                if best.as_ref().is_none_or(|best| next.rank < best.rank) {
                    best = Some(next);
                }
            })?;
            // Boxed, so that sorting moves little.
            Ok(best.map(|best| Box::new((entry, search.hit(best)))))
        });
        found.sort_unstable_by(|a, b| (a.1.rank, a.0.id()).cmp(&(b.1.rank, b.0.id())));
        let Page { mut items, total } = search.page(found);
        let shadowed = map_on_cores(&items, |item| self.shadowed(&item.0));
        items.iter_mut().zip(shadowed).for_each(|(item, shadowed)| item.1.record.mark_if_in(&shadowed));
        Page { items: items.into_iter().map(|item| *item).collect(), total }
    }

    pub(crate) fn search_events(&self, entry: &Entry, search: &Search) -> Result<Page<Hit>, Failure> {
        let opened = match entry.memory {
            Some(_) => None,
            None => self.open(entry.id(), entry.path().to_owned()).map_err(corrupt)?,
        };
        let (reader, mut hits) = (opened.map(|(_, reader)| reader), Vec::new());
        self.scan(entry, reader, search, |next| hits.push(search.hit(next))).map_err(corrupt)?;
        hits.sort_unstable_by_key(|hit| hit.rank);
        let (mut page, shadowed) = (search.page(hits), self.shadowed(entry));
        page.items.iter_mut().for_each(|hit| hit.record.mark_if_in(&shadowed));
        Ok(page)
    }

    /// In a damaged log, no message counts as replaced.
    fn shadowed(&self, entry: &Entry) -> HashSet<u64> {
        let read = (!self.cancel.is_cancelled()).then(|| entry.shadowed());
        read.and_then(|read| read.map_err(|error| self.env.warnings.warn(error)).ok()).unwrap_or_default()
    }

    /// Calls `found` for each matching event. Replaced messages are told from current ones only if a filter needs that,
    /// since it takes another pass over the log.
    fn scan(
        &self,
        entry: &Entry,
        reader: Option<Reader>,
        search: &Search,
        mut found: impl FnMut(Match),
    ) -> io::Result<()> {
        let needs_surface = search.filters.iter().any(|filter| matches!(filter, EventFilter::Surface { .. }));
        let mut shadowed = None;
        let mut consider = |(mut record, text): (Record, String)| {
            if needs_surface {
                record.mark_if_in(shadowed.get_or_insert_with(|| self.shadowed(entry)));
            }
            search.matched(record, text).into_iter().for_each(&mut found);
        };
        let Some(reader) = reader else {
            let events = entry.memory.iter().flat_map(|session| &session.events);
            events.filter_map(|event| text::of_event(event)).for_each(consider);
            return Ok(());
        };
        let mut damage = None;
        let sink = sinks::Bytes(|number, line: &[u8]| {
            // A line without its end is still being written, or was torn by a crash.
            if line.ends_with(b"\n") && search.words.may_be_in(line) {
                match text::of_line(line) {
                    Ok(event) => event.into_iter().for_each(&mut consider),
                    Err(cause) => damage = damage.take().or(Some((number as usize + 1, cause))),
                }
            }
            Ok(!self.cancel.is_cancelled())
        });
        let matcher = &search.words.longest_in_log;
        let scanned = SEARCHER.with_borrow_mut(|searcher| searcher.search_reader(matcher, reader, sink));
        if let Some((line, cause)) = damage {
            self.warn(&damaged(entry.path(), line, format_args!("the log is damaged: {cause}")));
        }
        scanned.map_err(with_path(entry.path(), "read"))
    }
}
