//! Finds stored sessions by what was said in them.

use std::io;

use regex::{Regex, RegexBuilder};
use serde_json::{Value, json};

use super::listing::{Listing, command_line, on_one_line};
use super::{Folder, JsonlFile};
use crate::base::Home;

/// How much of a passage an excerpt shows before the first match, and from it on.
const CHARS_BEFORE: usize = 20;
const CHARS_AFTER: usize = 100;

/// How the lines begin that can hold something said. Prompts and the output of tools, which are most of a log, would
/// match most searches.
const SPOKEN_LINES: [&str; 3] =
    [r#"{"type":"user/message""#, r#"{"type":"assistant/message""#, r#"{"type":"command/run""#];

/// It matches inside longer words too, since many scripts put no spaces between them.
struct Word {
    in_text: Regex,
    /// As JSON spells it, so that only the lines of a log that have it need to be parsed.
    in_log: Regex,
    /// Other words are not looked for in the workspace's path, which most sessions share.
    is_path: bool,
}

impl Word {
    fn new(word: &str) -> Result<Self, regex::Error> {
        let in_any_case = |text: &str| RegexBuilder::new(&regex::escape(text)).case_insensitive(true).build();
        let quoted = json!(word).to_string();
        Ok(Self {
            in_text: in_any_case(word)?,
            in_log: in_any_case(&quoted[1..quoted.len() - 1])?,
            is_path: word.contains(std::path::is_separator),
        })
    }
}

impl Folder {
    /// Like [`list`](Self::list), with only the sessions that have every word of `query`, in any order.
    pub(crate) fn search(home: &Home, query: &str) -> (Vec<Listing>, Vec<io::Error>) {
        match query.split_whitespace().map(Word::new).collect::<Result<Vec<_>, _>>() {
            Ok(words) if words.is_empty() => Self::list(home),
            Ok(words) => Self::gather(home, |folder| folder.listing_with(&words)),
            // An escaped word is a valid pattern, so only its size can be at fault.
            Err(_) => (Vec::new(), vec![io::Error::other("a word of the search is too long")]),
        }
    }

    fn listing_with(&self, words: &[Word]) -> io::Result<Option<Listing>> {
        let (listing, log) = (self.read_listing()?, JsonlFile::read(&self.log())?);
        let is_listed = |word: &Word| {
            word.in_text.is_match(&listing.title) || word.is_path && word.in_text.is_match(&listing.cwd)
        };
        let lines = log.lines().filter(|line| SPOKEN_LINES.iter().any(|start| line.starts_with(start)));
        let lines = lines.filter(|line| words.iter().any(|word| word.in_log.is_match(line)));
        let passages: Vec<_> = lines.filter_map(said_in).collect();
        let is_said = |word: &Word| passages.iter().any(|passage| word.in_text.is_match(passage));
        if !words.iter().all(|word| is_listed(word) || is_said(word)) {
            return Ok(None);
        }
        let count = |passage: &&String| words.iter().filter(|word| word.in_text.is_match(passage)).count();
        // Of equals, `max_by_key` takes the last, and the earliest is wanted.
        let excerpt = passages.iter().rev().max_by_key(count).and_then(|passage| excerpt(passage, words));
        Ok(Some(Listing { excerpt, ..listing }))
    }
}

/// What the user or the model said in a line of a log.
fn said_in(line: &str) -> Option<String> {
    let event: Value = serde_json::from_str(line).ok()?;
    let data = &event["data"];
    let content = match event["type"].as_str()? {
        "user/message" if data["source"]["kind"] == "user" => &data["content"],
        "assistant/message" => &data["message"]["content"],
        "command/run" => return data.as_object().map(command_line),
        _ => return None,
    };
    let texts = content.as_array()?.iter().filter(|block| block["type"] == "text");
    Some(texts.filter_map(|block| block["text"].as_str()).collect::<Vec<_>>().join("\n"))
}

fn excerpt(passage: &str, words: &[Word]) -> Option<String> {
    let line = on_one_line(passage);
    let found = words.iter().filter_map(|word| Some(word.in_text.find(&line)?.start())).min()?;
    let start = line[..found].char_indices().nth_back(CHARS_BEFORE - 1).map_or(0, |(at, _)| at);
    let end = line[found..].char_indices().nth(CHARS_AFTER).map_or(line.len(), |(at, _)| found + at);
    let [before, after] = [start > 0, end < line.len()].map(|is_cut| if is_cut { "…" } else { "" });
    Some(format!("{before}{}{after}", &line[start..end]))
}
