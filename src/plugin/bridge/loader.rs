//! The `loader` service, and the facts about plugins' files that the reports on them need.

use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::{Methods, misuse};
use crate::base::{Problem, SourceFile, Warnings, read_text};
use crate::config::{AppliesTo, Composition};
use crate::plugin::Plugins;
use crate::plugin::loader::requests_of;
use crate::plugin::rows::{ProfileRows, base_url, describe};

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// The rows of the file that a plugin includes.
fn included(path: &Path, patches: &Value, warnings: &Warnings) -> Result<Vec<Value>, Problem> {
    let mut composition = Composition::default();
    composition.extend(&SourceFile::read(path)?, AppliesTo::EveryAgent)?;
    composition.patch(&SourceFile::embedded("`patches`", &patches.to_string()), warnings)?;
    let base = path.parent().unwrap_or(path);
    Ok(composition.rows.iter().map(|row| describe(row, base, None)).collect())
}

/// False if the files quote `event`, and do so only to listen for it.
fn may_emit(files: &[PathBuf], event: &str) -> bool {
    let mut is_quoted = false;
    for source in files.iter().filter_map(|file| read_text(file).ok()) {
        for (at, _) in source.match_indices(event) {
            let is_whole = source[at + event.len()..].starts_with(QUOTES);
            let Some(before) = source[..at].strip_suffix(QUOTES).filter(|_| is_whole) else { continue };
            let callee = before.trim_end().trim_end_matches('(').trim_end_matches("?.");
            if !callee.ends_with(".on") && !callee.ends_with(".once") {
                return true;
            }
            is_quoted = true;
        }
    }
    !is_quoted
}

/// The package that the row `name` loads `file` from, if it declares code for the browser.
fn browser_half(name: &str, file: &Path) -> Option<Value> {
    let found = file.ancestors().skip(1).find_map(|folder| {
        let manifest = folder.join("package.json");
        let declared: Value = serde_json::from_str(&read_text(&manifest).ok()?).ok()?;
        let subpath = name.strip_prefix(declared["name"].as_str()?)?;
        (subpath.is_empty() || subpath.starts_with('/')).then_some((manifest, declared))
    });
    let (manifest, declared) = found.filter(|(_, declared)| declared["dsh"]["client"].is_object())?;
    Some(json!({ "name": declared["name"], "manifest": manifest.to_string_lossy() }))
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("loader.rows", |bridge, ()| {
        let host = bridge.host()?;
        let ProfileRows { rows, base } =
            host.scope.nearest::<ProfileRows>().ok_or_else(|| misuse("no profile is loaded"))?;
        let rows: Vec<_> = rows.iter().map(|row| describe(row, &base, None)).collect();
        Ok(json!({ "scope": bridge.show_scope(&host.scope), "baseUrl": base_url(&base), "rows": rows }))
    });
    methods.now("loader.include", |bridge, (path, patches): (PathBuf, Value)| {
        included(&path, &patches, &bridge.host()?.env.warnings).map_err(misuse)
    });
    methods.now("loader.mayEmit", |bridge, event: String| {
        let host = bridge.host()?;
        Ok(Plugins::running(&host).is_none_or(|plugins| may_emit(&plugins.loaded(), &event)))
    });
    methods.now("loader.browserHalf", |_, (name, file): (String, PathBuf)| Ok(browser_half(&name, &file)));
    methods.now("loader.imports", |_, module: String| Ok(requests_of(&module)));
}
