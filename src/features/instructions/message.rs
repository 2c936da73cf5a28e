//! The messages that carry instruction files. Each message's `source` records the digests of its files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde_json::{Value, json};

use super::files::{File, USER_FILE};
use crate::base::Warnings;
use crate::llm::{Message, Source};

pub(super) const KIND: &str = "agent-instructions";

const OPENING: &str = "<system-reminder>\nFollow these instruction files where they apply. Each covers its folder \
and those below. A deeper file outranks a broader one, and the system prompt and the user outrank them all.\n";
const CLOSING: &str = "\n</system-reminder>";

/// The digest of each file that a model has been told of, by path.
#[derive(Default)]
pub(super) struct Seen(BTreeMap<String, String>);

impl Seen {
    pub(super) fn note(&mut self, message: &Message) {
        for change in message.source.details.get("changes").and_then(Value::as_array).into_iter().flatten() {
            match (change["path"].as_str(), change["digest"].as_str()) {
                (Some(path), Some(digest)) => self.0.insert(path.to_owned(), digest.to_owned()),
                (Some(path), None) => self.0.remove(path),
                (None, _) => None,
            };
        }
    }

    pub(super) fn len(&self) -> usize {
        self.0.len()
    }

    pub(super) fn overlaps(&self, other: &Self) -> bool {
        other.0.keys().any(|path| self.0.contains_key(path))
    }

    pub(super) fn includes(&self, other: &Self) -> bool {
        other.0.iter().all(|(path, digest)| self.0.get(path) == Some(digest))
    }

    pub(super) fn folders(&self) -> impl Iterator<Item = PathBuf> {
        self.0
            .keys()
            .filter(|path| *path != USER_FILE)
            .filter_map(|path| Some(Path::new(path).parent()?.into()))
    }
}

struct Section {
    path: String,
    text: String,
}

/// A message that lists the differences between `seen` and `files`, if there are any.
pub(super) fn changes(
    seen: &Seen,
    files: &[File],
    budget: usize,
    warnings: &Warnings,
) -> Option<Arc<Message>> {
    let (mut sections, mut changes) = (Vec::new(), Vec::new());
    let mut add = |path: &str, text: String, change: Value| {
        sections.push(Section { path: escape(path), text: escape(&text) });
        changes.push(change);
    };
    for path in seen.0.keys().filter(|path| files.iter().all(|file| file.path != **path)) {
        let text = format!("\nInstructions removed: {path}\nDisregard what this file said.\n");
        add(path, text, json!({ "action": "remove", "path": path }));
    }
    for File { path, text, digest } in files {
        let (action, heading) = match seen.0.get(path) {
            Some(known) if known == digest => continue,
            Some(_) => {
                ("replace", format!("Updated instructions from: {path}\nThis replaces its earlier text."))
            }
            None => ("set", format!("Instructions from: {path}")),
        };
        add(
            path,
            format!("\n{heading}\n\n{text}\n"),
            json!({ "action": action, "path": path, "digest": digest }),
        );
    }
    if sections.is_empty() {
        return None;
    }
    let (text, whole) = fit(&sections, budget);
    if !whole {
        warnings.warn(format_args!(
            "the instruction files exceed {budget} bytes, so the model sees only part; shorten them, or raise maxBytes on the agent-instructions row"
        ));
    }
    let source = Source::leading(KIND).with("form", "instructions").with("changes", changes);
    Some(Message::context(source, text?))
}

/// Stops a file's text from closing the `<system-reminder>` tag around it.
fn escape(text: &str) -> String {
    text.replace("</system-reminder", "<\\/system-reminder")
}

/// Fits `sections` into `budget` by dropping the outermost files first, then truncating the last one. Returns
/// the text, if any fits, and whether it is complete.
fn fit(sections: &[Section], budget: usize) -> (Option<String>, bool) {
    let frame = |notice: &str, body: &str| format!("{OPENING}{notice}{body}{CLOSING}");
    let notice = |omitted: &[Section], truncated: Option<&Section>| {
        let omitted = omitted.iter().map(|section| format!("omitted {}", section.path));
        let losses: Vec<_> =
            omitted.chain(truncated.map(|section| format!("truncated {}", section.path))).collect();
        if losses.is_empty() {
            return String::new();
        }
        format!("Workspace instruction budget of {budget} bytes: {}.\n", losses.join(", "))
    };
    for first in 0..sections.len() {
        let (notice, kept) =
            (notice(&sections[..first], None), sections[first..].iter().map(|section| &*section.text));
        if frame(&notice, "").len() + kept.clone().map(str::len).sum::<usize>() <= budget {
            return (Some(frame(&notice, &kept.collect::<String>())), first == 0);
        }
    }
    let cut = sections.split_last().and_then(|(last, omitted)| {
        let notice = notice(omitted, Some(last));
        let room = budget.checked_sub(frame(&notice, "").len())?;
        Some(frame(&notice, &last.text[..last.text.floor_char_boundary(room)]))
    });
    (cut, false)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_budget_is_exceeded_and_the_narrowest_file_goes_last() {
        let sections =
            ["宽", "窄"].map(|word| Section { path: "AGENTS.md".to_owned(), text: word.repeat(100) });
        for budget in 0..1000 {
            let text = fit(&sections, budget).0.unwrap_or_default();
            assert!(text.len() <= budget);
            assert!(!text.contains('宽') || text.contains(&sections[1].text));
        }
        assert!(fit(&sections, 1000).1);
    }
}
