//! Reads a module's file, and detects its format.

use std::path::Path;

use serde::de::IgnoredAny;

use super::{Problem, commonjs};
use crate::base::read_text;
use crate::script::{Fault, Nesting, strip_types};

/// A module's source, with TypeScript types stripped.
pub(super) enum Source {
    Module(String),
    CommonJs(String),
    Json(String),
}

impl Source {
    /// `declared_type` is the `type` attribute of the import.
    pub(super) fn read(path: &Path, declared_type: Option<&str>) -> Result<Self, Problem> {
        let refuse = |why: &str| {
            Err(Problem::new("ERR_NOT_SUPPORTED", format!("cannot import {}: {why}", path.display())))
        };
        let text = || {
            read_text(path).map_err(|error| {
                Problem::new("ERR_MODULE_NOT_FOUND", format!("cannot read {}: {error}", path.display()))
            })
        };
        let located =
            |fault: Fault| Problem::syntax(fault.message).at(path, fault.line.unwrap_or(1) as usize);
        let code = || -> Result<(String, Nesting), Problem> {
            let text = text()?;
            let nesting = Nesting::measure(path, &text).map_err(located)?;
            Ok((text, nesting))
        };
        let stripped = |is_module: bool| -> Result<String, Problem> {
            let (text, nesting) = code()?;
            nesting.with_stack(|| strip_types(path, &text, is_module)).map_err(located)
        };
        let extension = path.extension().unwrap_or_default().to_string_lossy().to_lowercase();
        match (extension.as_str(), declared_type) {
            ("json", None | Some("json")) => json(path, text()?),
            (_, Some(declared)) => {
                refuse(&format!("it is not of the type '{declared}'; only .json files take a type, 'json'"))
            }
            ("ts" | "mts", _) => stripped(true).map(Self::Module),
            ("cts", _) => stripped(false).map(Self::CommonJs),
            ("mjs", _) => code().map(|(text, _)| Self::Module(text)),
            ("cjs", _) => code().map(|(text, _)| Self::CommonJs(text)),
            ("node", _) => refuse("native addons are not supported by qdsh"),
            _ => code().map(|(text, nesting)| {
                let is_commonjs = nesting.with_stack(|| commonjs::is_commonjs(path, &text));
                if is_commonjs { Self::CommonJs(text) } else { Self::Module(text) }
            }),
        }
    }

    /// The source of an ES module with the file's exports.
    pub(super) fn into_module(self, path: &Path) -> String {
        match self {
            Self::Module(text) => text,
            Self::CommonJs(text) => commonjs::facade(path, &text),
            Self::Json(text) => format!("export default JSON.parse({})", serde_json::Value::from(text)),
        }
    }
}

fn json(path: &Path, text: String) -> Result<Source, Problem> {
    serde_json::from_str::<IgnoredAny>(&text)
        .map_err(|error| Problem::syntax(&error).at(path, error.line()))?;
    Ok(Source::Json(text))
}
