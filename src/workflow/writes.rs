//! The `writes` option: the paths that a child may change.

use std::fmt;
use std::path::{Component, Path, PathBuf};

use globset::{GlobBuilder, GlobMatcher};

use crate::base::os;

pub(super) struct Writes {
    /// Relative to the workspace. Each is a file or a folder, and may be a pattern too.
    paths: Vec<PathBuf>,
    patterns: Vec<GlobMatcher>,
}

impl Writes {
    pub(super) fn new(given: &[String], workspace: &Path) -> Result<Self, String> {
        let paths = given.iter().map(|text| relative(text, workspace)).collect::<Result<Vec<_>, _>>()?;
        let patterns = paths.iter().filter_map(|path| pattern(&os::slashed(path))).collect();
        Ok(Self { paths, patterns })
    }

    pub(super) fn is_empty(&self) -> bool {
        self.paths.is_empty()
    }

    /// `workspace` and `path` start at the same place.
    pub(super) fn allows(&self, workspace: &Path, path: &Path) -> bool {
        path.strip_prefix(workspace).is_ok_and(|path| {
            self.paths.iter().any(|allowed| os::is_within(path, allowed))
                || self.patterns.iter().any(|pattern| pattern.is_match(path))
        })
    }
}

/// A sentence for the child.
impl fmt::Display for Writes {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let shown = |path: &PathBuf| if path == "" { ".".to_owned() } else { os::slashed(path).into_owned() };
        match self.paths.iter().map(shown).collect::<Vec<_>>().join(", ") {
            _ if self.is_empty() => f.write_str("You may change no file."),
            paths => write!(f, "You may change only: {paths}"),
        }
    }
}

fn relative(text: &str, workspace: &Path) -> Result<PathBuf, String> {
    let typed = os::with_drive(text);
    let (given, mut path) = (Path::new(&*typed), PathBuf::new());
    let outside = || format!("agent(): writes: {text:?} is not a path in the workspace");
    for part in os::below(given, workspace).unwrap_or(given).components() {
        match part {
            Component::Normal(name) => path.push(name),
            Component::CurDir => {}
            Component::ParentDir if path.pop() => {}
            _ => return Err(outside()),
        }
    }
    if text.trim().is_empty() { Err(outside()) } else { Ok(path) }
}

/// Brackets stand for themselves, since web frameworks put them in file names.
fn pattern(text: &str) -> Option<GlobMatcher> {
    let escaped = text.contains(['*', '?', '{']).then(|| text.replace('[', r"\[").replace(']', r"\]"))?;
    let glob = GlobBuilder::new(&escaped)
        .literal_separator(true)
        .backslash_escape(true)
        .case_insensitive(os::IGNORES_CASE)
        .build();
    Some(glob.ok()?.compile_matcher())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_folders_and_patterns_allow_what_they_name_and_no_more() {
        let given = ["./a.txt", "docs/", "/ws/src/*.rs", "app/[id]/*.tsx", "x/../[id].js", "odd{.txt"];
        let writes = Writes::new(&given.map(str::to_owned), Path::new("/ws")).unwrap();
        let allows = |path: &str| writes.allows(Path::new("sub"), &Path::new("sub").join(path));
        assert!(
            ["a.txt", "docs/b/c", "src/é.rs", "app/[id]/p.tsx", "[id].js", "odd{.txt"]
                .into_iter()
                .all(allows)
        );
        assert!(!["a.txt2", "docs2/b", "src/b/c.rs", "app/i/p.tsx", "i.js"].into_iter().any(allows));
        assert!(!writes.allows(Path::new("sub"), Path::new("a.txt")));
        for outside in ["", "../a", "/etc/passwd"] {
            assert!(Writes::new(&[outside.to_owned()], Path::new("/ws")).is_err());
        }
    }
}
