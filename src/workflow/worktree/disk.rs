//! File operations in a checkout where a child may have left links and odd permissions.

use std::path::Path;
use std::{fs, io};

use crate::base::os;

/// Removes a file, a link or a folder, even if a child took away the permission to write parts of it.
pub(in crate::workflow) fn remove_if_present(path: &Path) -> io::Result<()> {
    match path.symlink_metadata() {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
        Ok(metadata) if metadata.is_dir() => fs::remove_dir_all(path).or_else(|_| {
            os::make_writable(path)?;
            fs::read_dir(path)?.try_for_each(|entry| remove_if_present(&entry?.path()))?;
            os::patiently(|| fs::remove_dir(path))
        }),
        _ => os::remove_link(path),
    }
}

/// Whether `path`, below `top`, is a regular file that is reached through no link.
pub(in crate::workflow) fn is_plain_file(top: &Path, path: &Path) -> bool {
    top.join(path).is_file() && !has_link(top, path)
}

fn has_link(top: &Path, path: &Path) -> bool {
    path.ancestors().any(|part| !part.as_os_str().is_empty() && top.join(part).is_symlink())
}

/// Copies `path` from below `from` to below `to`. It follows no link on either side, and skips what would need one.
pub(super) fn copy(from: &Path, to: &Path, path: &Path) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    if !is_plain_file(from, path) || has_link(to, folder) {
        return Ok(());
    }
    fs::create_dir_all(to.join(folder))?;
    remove_if_present(&to.join(path))?;
    fs::copy(from.join(path), to.join(path)).map(drop)
}
