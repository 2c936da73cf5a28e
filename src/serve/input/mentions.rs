//! Finds `@path` in a message, and completes one that is being typed.

use std::path::Path;
use std::sync::Arc;

use ignore::WalkState;
use parking_lot::Mutex;

use crate::base::{expand_tilde, os};
use crate::services::fs::{Skip, Walk};

const MAX_COMPLETIONS: usize = 50;
/// A search by name stops here, so that Tab stays quick in a huge folder.
const MAX_SEARCHED: usize = 50_000;
const MAX_PATH_BYTES: usize = 1024;

/// The text after each `@` that starts a word. Chinese has no spaces, so any character outside ASCII ends a word.
fn after_signs(text: &str) -> impl Iterator<Item = &str> {
    let is_in_word = |c: char| c.is_ascii_alphanumeric() || "@\\/._-+=".contains(c);
    let signs = text.match_indices('@').filter(move |(at, _)| !text[..*at].ends_with(is_in_word));
    signs.map(move |(at, _)| &text[at + 1..])
}

/// For each mention outside backticks, the paths that it could mean, longest first.
pub(super) fn mentions(line: &str) -> Vec<Vec<&str>> {
    let parts: Vec<_> = line.split('`').collect();
    // A backtick with no partner starts no code.
    let prose = parts.iter().enumerate().filter(|(index, _)| index % 2 == 0 || index + 1 == parts.len());
    let found = prose.flat_map(|(_, part)| after_signs(part)).map(readings);
    found.filter(|readings| !readings.is_empty()).collect()
}

/// A path may be followed by punctuation or by Chinese prose, and may hold either.
fn readings(rest: &str) -> Vec<&str> {
    if let Some((quoted, _)) = rest.strip_prefix('"').and_then(|rest| rest.split_once('"')) {
        return vec![quoted];
    }
    let rest = &rest[..rest.floor_char_boundary(MAX_PATH_BYTES)];
    let word = rest.split(char::is_whitespace).next().unwrap_or_default();
    let ends = word.char_indices().filter(|&(at, c)| match c {
        '.' => !word[at + 1..].starts_with(|next: char| next.is_ascii_alphanumeric()),
        _ if c.is_ascii() => ",;:!?)]}'\"".contains(c),
        _ => !c.is_alphanumeric() || word[..at].ends_with(|last: char| last.is_ascii_alphanumeric()),
    });
    let ends = ends.map(|(at, _)| at).chain([word.len()]);
    ends.rev().map(|end| &word[..end]).filter(|path| !path.is_empty()).collect()
}

/// What follows the `@`, if `typed` ends inside a mention.
pub(crate) fn mention_at_end(typed: &str) -> Option<&str> {
    after_signs(typed).last().filter(|rest| match rest.strip_prefix('"') {
        Some(quoted) => !quoted.contains('"'),
        None => !rest.contains(char::is_whitespace),
    })
}

/// Whole mentions for what has been typed after `@`: the paths that start so, or else the files whose paths hold it.
/// It blocks.
pub(crate) fn complete_mention(cwd: &Path, typed: &str) -> Vec<String> {
    let typed = typed.strip_prefix('"').unwrap_or(typed);
    let mut paths = starting_with(cwd, typed);
    if paths.is_empty() && !typed.is_empty() {
        paths = containing(cwd, &typed.to_lowercase());
    }
    paths.retain(|path| !path.contains(|c: char| c.is_control() || c == '"'));
    paths.sort();
    paths.truncate(MAX_COMPLETIONS);
    let mention = |path: String| match (path.contains(char::is_whitespace), path.ends_with('/')) {
        (false, _) => format!("@{path}"),
        // The quote stays open for the rest of the path.
        (true, true) => format!("@\"{path}"),
        (true, false) => format!("@\"{path}\""),
    };
    paths.into_iter().map(mention).collect()
}

fn starting_with(cwd: &Path, typed: &str) -> Vec<String> {
    let (folder, start) = typed.split_at(typed.rfind(std::path::is_separator).map_or(0, |slash| slash + 1));
    let entries = cwd.join(expand_tilde(Path::new(folder))).read_dir().into_iter().flatten().flatten();
    let paths = entries.filter_map(|entry| {
        let name = entry.file_name().into_string().ok()?;
        let is_wanted = os::name_starts_with(&name, start) && name.starts_with('.') == start.starts_with('.');
        is_wanted.then(|| format!("{folder}{name}{}", if entry.path().is_dir() { "/" } else { "" }))
    });
    paths.collect()
}

fn containing(cwd: &Path, part: &str) -> Vec<String> {
    let state = &Mutex::new((0_usize, Vec::new()));
    let walk = Walk { root: cwd, workspace: cwd, skip: Skip::IgnoredAndHidden, unreadable: &Arc::default() };
    walk.run(move || {
        move |entry: &ignore::DirEntry| {
            let path =
                entry.path().strip_prefix(cwd).ok().filter(|path| path.to_str().is_some()).map(os::slashed);
            let path = path.filter(|path| path.to_lowercase().contains(part) && entry.path().is_file());
            let (searched, found) = &mut *state.lock();
            *searched += 1;
            found.extend(path.map(String::from));
            if *searched < MAX_SEARCHED { WalkState::Continue } else { WalkState::Quit }
        }
    });
    std::mem::take(&mut state.lock().1)
}
