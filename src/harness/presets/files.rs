//! The files of presets, on disk or inside the binary. The latter have paths under `<built-in>`.

use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::{fs, io};

use include_dir::{Dir, include_dir};

use crate::base::{Problem, SourceFile, os};

pub(crate) const COMPOSITION: &str = "agent.cordis.yml";
pub(super) const BUILT_IN: &str = "<built-in>";

static SHIPPED: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/presets");

/// Where `path` is among the shipped presets, if it is there.
fn shipped(path: &Path) -> Option<PathBuf> {
    let mut inside = PathBuf::new();
    for part in path.strip_prefix(BUILT_IN).ok()?.components() {
        match part {
            Component::ParentDir => drop(inside.pop()),
            part => inside.push(part),
        }
    }
    Some(inside)
}

pub(crate) fn read(path: &Path) -> Result<Arc<SourceFile>, Problem> {
    let Some(inside) = shipped(path) else { return SourceFile::read(path) };
    let name = format!("{BUILT_IN}/{}", os::slashed(&inside));
    let text = SHIPPED.get_file(inside).and_then(|file| file.contents_utf8());
    Ok(SourceFile::embedded(&name, text.ok_or_else(|| Problem::new(format!("there is no {name}")))?))
}

/// What is in `folder`, by name, without hidden entries. A folder that does not exist is empty.
pub(crate) fn entries(folder: &Path) -> Result<Vec<PathBuf>, Problem> {
    let mut paths: Vec<_> = match shipped(folder) {
        Some(inside) => {
            let dir = if inside.as_os_str().is_empty() { Some(&SHIPPED) } else { SHIPPED.get_dir(inside) };
            dir.into_iter()
                .flat_map(Dir::entries)
                .map(|entry| Path::new(BUILT_IN).join(entry.path()))
                .collect()
        }
        None => match fs::read_dir(folder).and_then(|found| found.map(|entry| Ok(entry?.path())).collect()) {
            Ok(paths) => paths,
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Err(error) => return Err(Problem::new(format!("cannot read {}: {error}", folder.display()))),
        },
    };
    paths.retain(|path| path.file_name().is_some_and(|name| !name.as_encoded_bytes().starts_with(b".")));
    paths.sort();
    Ok(paths)
}
