//! What a run is given: its script and its `args`.

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};

use super::files::{FileFlags, Selection};
use crate::base::blocking::off_thread;
use crate::base::{Position, Problem, SourceFile, parse_json};
use crate::cli::{App, Error};
use crate::script::{Fault, Meta, Script};
use crate::workflow::Source;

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

pub(super) fn is_stdin(path: &Path) -> bool {
    ["-", "/dev/stdin"].iter().any(|name| path.as_os_str() == *name)
}

/// Reads a file or stdin. Either may be a pipe that stays open, so an interrupt does not wait for it.
pub(super) async fn read_input(app: &App, path: &Path) -> Result<Arc<SourceFile>, Error> {
    let path = path.to_owned();
    let read = move || if is_stdin(&path) { SourceFile::read_stdin() } else { SourceFile::read(&path) };
    Ok(app.unless_interrupted(off_thread(read)).await??)
}

/// The script's `args`, with the files that the flags select.
pub(super) async fn script_args(
    app: &App,
    given: Option<&str>,
    flags: &FileFlags,
) -> Result<(Value, Option<Selection>), Error> {
    let mut args = match given.map(|text| (text, text.strip_prefix('@').map(Path::new))) {
        None => json!({}),
        Some((_, Some(path))) if is_stdin(path) && flags.reads_stdin() => {
            let problem = Problem::new("--args and --files-from cannot both read stdin");
            return Err(problem.fix("give one of them a file").into());
        }
        Some((_, Some(path))) => {
            let file = read_input(app, path).await?;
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
    let selection = flags.select(app).await?;
    if let Some(Selection { files, since, .. }) = &selection {
        set_field(&mut args, "files", json!(files), "--files, --files-from or --since")?;
        since.iter().try_for_each(|base| set_field(&mut args, "since", json!(base), "--since"))?;
    }
    Ok((args, selection))
}

fn set_field(args: &mut Value, key: &str, value: Value, flag: &str) -> Result<(), Problem> {
    let clash =
        || Problem::new(format!("{flag} sets `args.{key}`, so --args must be an object without that key"));
    let fields = args.as_object_mut().filter(|fields| !fields.contains_key(key)).ok_or_else(clash)?;
    fields.insert(key.to_owned(), value);
    Ok(())
}
