//! The `records` of `.credentials.yaml`: sign-ins that plugins keep there. No message quotes the file.

use std::fs;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::credentials::{keys, parse};
use super::replace::{encoded_like, replace_file};
use super::settings_lines::set;
use crate::base::{Problem, SourceFile};

const RECORDS: &str = "records";

pub(crate) fn read_records(path: &Path) -> Result<Map<String, Value>, Problem> {
    let Some(file) = SourceFile::read_if_present(path)? else { return Ok(Map::new()) };
    let root = parse(&file)?;
    keys(&root)?;
    let Some(records) = root.get(RECORDS).filter(|records| !records.is_null()) else { return Ok(Map::new()) };
    records
        .read(RECORDS)
        .map_err(|_| Problem::new(format!("{}: `records` must be a map of plain data", records.at)))
}

/// Writes one record, or with `None` removes it. The caller holds the file's lock, since it read the record under it.
pub(crate) fn write_record(path: &Path, key: &str, record: Option<&Value>) -> Result<(), Problem> {
    let shown = path.display().to_string();
    let file = SourceFile::read_if_present(path)?.unwrap_or_else(|| SourceFile::embedded(&shown, ""));
    let root = parse(&file)?;
    if root.get("version").is_none() && !root.entries().is_empty() {
        return Err(Problem::new(format!("{shown} has no `version`, so it cannot hold records"))
            .fix("start it with `version: 1`, and indent its keys under `refs:`"));
    }
    let edit = |file: &Arc<SourceFile>, place: &[String], value: Option<&Value>| {
        set(file, place, value).map(|text| SourceFile::embedded(&shown, &text)).map_err(|_| {
            Problem::new(format!("{key} cannot be changed in {shown} without touching the rest"))
                .fix("put each key on a line of its own")
        })
    };
    let versioned = edit(&file, &["version".to_owned()], Some(&Value::from(1)))?;
    let edited = edit(&versioned, &[RECORDS.to_owned(), key.to_owned()], record)?;
    let original = fs::read(path).unwrap_or_default();
    replace_file(path, encoded_like(&original, &edited.text).as_bytes())
        .map_err(|error| Problem::new(format!("cannot write {shown}: {error}")))
}
