//! What a run is given: its script and its `args`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use crate::base::{Position, Problem, SourceFile, parse_json};
use crate::cli::App;
use crate::script::{Fault, Meta, Script};
use crate::workflow::Source;
use crate::workflow::files::matching_files;

/// `meta` is given for a script that the `workflow` tool wrote, which has no header.
pub(super) fn source(file: &Arc<SourceFile>, meta: Option<Meta>) -> Result<Source, Problem> {
    let script = match meta {
        Some(meta) => Script::from_tool(meta, file.text.clone()),
        None => Script::from_file(&file.name, file.text.clone()),
    };
    Ok(Source {
        script: script.map_err(|fault| quoted(file, fault))?,
        text: file.text.clone(),
        path: file.path.clone(),
    })
}

pub(super) fn quoted(file: &Arc<SourceFile>, fault: Fault) -> Problem {
    match fault.line {
        Some(line) => Problem::new(fault.message).at(&Position::line_of(file, line as usize)),
        None => Problem::new(fault.to_string()),
    }
}

pub(super) fn script_args(app: &App, given: Option<&str>, patterns: &[String]) -> Result<Value, Problem> {
    let mut args = match given.map(|text| (text, text.strip_prefix('@'))) {
        None => json!({}),
        Some((_, Some(path))) => {
            let file = SourceFile::read(Path::new(path))?;
            let invalid = |error: serde_json::Error| {
                Problem::new(format!("--args: {error}")).at(&Position::line_of(&file, error.line().max(1)))
            };
            parse_json(&file.text).map_err(invalid)?
        }
        Some((text, None)) => parse_json(text).map_err(|error| {
            if error.is_data() {
                return Problem::new(format!("--args: {error}"));
            }
            Problem::new(format!("--args is not JSON: {error}"))
                .fix(r#"quote it as in --args '{"depth": 2}', or give a file as --args @args.json"#)
        })?,
    };
    if !patterns.is_empty() {
        let clash =
            || Problem::new("--files sets `args.files`, so --args must be an object without that key");
        let fields = args.as_object_mut().filter(|fields| !fields.contains_key("files")).ok_or_else(clash)?;
        fields.insert("files".to_owned(), matching_files(&app.env.cwd, patterns, &app.env.warnings)?.into());
    }
    Ok(args)
}
