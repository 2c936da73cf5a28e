//! Each format of file as the source of an ES module.

use std::path::Path;

use serde::de::IgnoredAny;

use super::Problem;
use crate::config::read_text;
use crate::script::strip_types;

/// `declared_type` is the `type` attribute of the import.
pub(super) fn read(path: &Path, declared_type: Option<&str>) -> Result<String, Problem> {
    let refuse = |why: &str| {
        Err(Problem::new("ERR_NOT_SUPPORTED", format!("cannot import {}: {why}", path.display())))
    };
    let text = || {
        read_text(path).map_err(|error| {
            Problem::new("ERR_MODULE_NOT_FOUND", format!("cannot read {}: {error}", path.display()))
        })
    };
    let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
    match (extension.as_str(), declared_type) {
        ("json", None | Some("json")) => json_module(path, &text()?),
        (_, Some(declared)) => {
            refuse(&format!("it is not of the type '{declared}'; only .json files take a type, 'json'"))
        }
        ("ts" | "mts", _) => strip_types(path, &text()?, true)
            .map_err(|fault| Problem::syntax(fault.message).at(path, fault.line.unwrap_or(1) as usize)),
        ("cjs" | "cts", _) => refuse("CommonJS is not supported by qdsh; make it an ES module"),
        ("node", _) => refuse("native addons are not supported by qdsh"),
        _ => text(),
    }
}

fn json_module(path: &Path, text: &str) -> Result<String, Problem> {
    serde_json::from_str::<IgnoredAny>(text)
        .map_err(|error| Problem::syntax(&error).at(path, error.line()))?;
    Ok(format!("export default JSON.parse({})", serde_json::Value::from(text)))
}
