//! Compares paths and the names of variables as the system does, without reading the disk.

use std::borrow::Cow;
use std::path::{Component, Path};

use super::{SYSTEM, System, WINDOWS};

/// Whether the system's usual file system takes `a` and `A` for one name. A volume can be set up otherwise, so what
/// grants access compares canonical paths exactly.
pub(crate) const IGNORES_CASE: bool = !matches!(SYSTEM, System::Linux);

/// One key for all the spellings of `path`, for maps and locks.
pub(crate) fn path_key(path: &Path) -> Cow<'_, Path> {
    match path.to_str() {
        Some(text) if IGNORES_CASE => {
            Cow::Owned(text.chars().flat_map(char::to_lowercase).collect::<String>().into())
        }
        _ => path.into(),
    }
}

pub(crate) fn same_path(a: &Path, b: &Path) -> bool {
    a == b || (IGNORES_CASE && path_key(a) == path_key(b))
}

/// Like `strip_prefix`, in any letter case where that is ignored.
pub(crate) fn below<'a>(path: &'a Path, root: &Path) -> Option<&'a Path> {
    if !IGNORES_CASE {
        return path.strip_prefix(root).ok();
    }
    let mut rest = path.components();
    let is_next =
        |wanted: Component<'_>| rest.next().is_some_and(|part| same_path(part.as_ref(), wanted.as_ref()));
    root.components().all(is_next).then_some(rest.as_path())
}

pub(crate) fn is_within(path: &Path, root: &Path) -> bool {
    below(path, root).is_some()
}

/// Whether a file's `name` completes what has been typed of it.
pub(crate) fn name_starts_with(name: &str, start: &str) -> bool {
    name.starts_with(start) || (IGNORES_CASE && name.to_lowercase().starts_with(&start.to_lowercase()))
}

/// The name under which an environment variable is compared.
pub(crate) fn var_name(name: &str) -> Cow<'_, str> {
    if WINDOWS { name.to_uppercase().into() } else { name.into() }
}
