//! `--files-from`: a list of paths, as people and programs write them.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::FileSet;
use crate::base::{Position, Problem, SourceFile, expand_tilde, os};
use crate::workflow::worktree::path_of;

/// Longer than any path that can be opened.
const MAX_ENTRY_BYTES: usize = 16 << 10;

/// An entry that is no file is an error. To skip it would let a list from the wrong folder pass as an empty one.
pub(crate) fn listed_in(list: &Arc<SourceFile>, workspace: &Path) -> Result<FileSet, Problem> {
    let separator = if list.text.contains('\0') { '\0' } else { '\n' };
    let mut files = FileSet::new(workspace);
    for (number, entry) in (1..).zip(list.text.split(separator)) {
        if entry.len() > MAX_ENTRY_BYTES {
            return Err(Problem::new(format!("{}: entry {number} is too long to be a path", list.name))
                .fix("put each path on a line of its own"));
        }
        if entry.trim().is_empty()
            || files.add(Path::new(entry))
            || readings(entry).any(|path| files.add(&path))
        {
            continue;
        }
        let (cause, fix) = if readings(entry).any(|path| workspace.join(path).is_dir()) {
            ("is a folder", "list only files, as `find -type f` and `git diff --ignore-submodules` do")
        } else {
            (
                "is not a file",
                "paths start at the current folder; `git diff --name-only` needs `--relative --diff-filter=d`",
            )
        };
        let cause = format!("`{}` {cause}", entry.trim());
        return Err(match separator {
            '\n' => Problem::new(cause).at(&Position::line_of(list, number)),
            _ => Problem::new(format!("{}: entry {number}: {cause}", list.name)),
        }
        .fix(fix));
    }
    Ok(files)
}

/// What an entry may mean if no file has that very name.
fn readings(entry: &str) -> impl Iterator<Item = PathBuf> {
    let entry = entry.trim();
    let quoted = entry.strip_prefix('"').and_then(|rest| rest.strip_suffix('"'));
    let from_windows = quoted.unwrap_or(entry).replace('\\', "/");
    [
        Some(expand_tilde(Path::new(&*os::with_drive(entry)))),
        quoted.and_then(unescape),
        Some(from_windows.into()),
    ]
    .into_iter()
    .flatten()
}

/// Undoes the escapes that git writes between quotes, which are those of C.
fn unescape(quoted: &str) -> Option<PathBuf> {
    let (mut path, mut bytes) = (Vec::new(), quoted.bytes());
    while let Some(byte) = bytes.next() {
        if byte != b'\\' {
            path.push(byte);
            continue;
        }
        path.push(match bytes.next()? {
            literal @ (b'"' | b'\\') => literal,
            first @ b'0'..=b'3' => {
                u8::from_str_radix(str::from_utf8(&[first, bytes.next()?, bytes.next()?]).ok()?, 8).ok()?
            }
            letter => b"abtnvfr".iter().zip(7..).find(|(known, _)| **known == letter)?.1,
        });
    }
    Some(path_of(&path))
}
