//! Finds dsh's logs, and groups each session with its subagents.

use std::collections::{BTreeMap, HashMap};
use std::io;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

use super::Report;
use super::original::Original;
use crate::base::{Home, os};

/// A session and all its descendants. A parent comes before its children.
pub(crate) struct Family(pub(super) Vec<Original>);

/// The sessions in these files and folders, oldest first, and a report of each log or folder that cannot be read.
pub(crate) fn find(home: &Home, paths: &[PathBuf]) -> (Vec<Family>, Vec<Report>) {
    let own = os::canonicalize(home.state()).ok();
    // When dsh moves a session to a newer version, it leaves the older file beside the new one.
    let (mut newest, mut faults) = (BTreeMap::<PathBuf, (u32, PathBuf)>::new(), Vec::new());
    for root in paths {
        let root = os::canonicalize(root).unwrap_or_else(|_| root.clone());
        let entries = WalkDir::new(&root).follow_links(true).sort_by_file_name().into_iter();
        for entry in entries.filter_entry(|entry| Some(entry.path()) != own.as_deref()) {
            let entry = match entry {
                Ok(entry) if entry.file_type().is_file() => entry,
                Ok(_) => continue,
                Err(error) => {
                    let path = error.path().unwrap_or(&root).to_owned();
                    faults.push(Report::failed(&path, &io::Error::other(error)));
                    continue;
                }
            };
            let is_named = entry.depth() == 0;
            let path = entry.into_path();
            let Some((key, version)) = versioned(&path).or_else(|| is_named.then(|| (path.clone(), 0)))
            else {
                continue;
            };
            if newest.get(&key).is_none_or(|(known, _)| *known <= version) {
                newest.insert(key, (version, path));
            }
        }
    }
    let mut originals = Vec::new();
    for (_, path) in newest.into_values() {
        match Original::open(&path) {
            Ok(original) => originals.push(original),
            Err(error) => faults.push(Report::failed(&path, &error)),
        }
    }
    originals.sort_by_key(|original| original.header.created_at);
    (families(originals), faults)
}

/// Splits `session.v4.jsonl.zstd` into the path of `session` and the version. Version 0 has no number in its name.
fn versioned(path: &Path) -> Option<(PathBuf, u32)> {
    let name = path.file_name()?.to_str().filter(|name| name.starts_with("session."))?;
    let stem = name.strip_suffix(".zstd").unwrap_or(name).strip_suffix(".jsonl")?;
    let numbered = stem.rsplit_once(".v").and_then(|(stem, version)| Some((stem, version.parse().ok()?)));
    let (stem, version) = numbered.unwrap_or((stem, 0));
    Some((path.with_file_name(stem), version))
}

fn families(originals: Vec<Original>) -> Vec<Family> {
    let mut by_id = HashMap::<&str, Vec<usize>>::new();
    for (index, original) in originals.iter().enumerate() {
        by_id.entry(&original.header.id).or_default().push(index);
    }
    let (mut children, mut roots) = (vec![Vec::new(); originals.len()], Vec::new());
    for (index, Original { path, header }) in originals.iter().enumerate() {
        // An id is unique only within one store, so the nearest file is the parent.
        let nearness = |other: &&usize| {
            originals[**other].path.iter().zip(path).take_while(|(ours, theirs)| ours == theirs).count()
        };
        match header.subagent_of().and_then(|parent| by_id.get(parent)?.iter().max_by_key(nearness)) {
            Some(parent) => children[*parent].push(index),
            None => roots.push(index),
        }
    }
    let mut left: Vec<_> = originals.into_iter().map(Some).collect();
    let mut families = Vec::new();
    // Any that are left after the roots name each other as parents.
    for root in roots.into_iter().chain(0..left.len()) {
        let (mut members, mut next) = (Vec::new(), vec![root]);
        while let Some(index) = next.pop() {
            if let Some(original) = left[index].take() {
                members.push(original);
                next.extend(children[index].iter().rev());
            }
        }
        families.extend((!members.is_empty()).then_some(Family(members)));
    }
    families
}
