//! A script's text and description, checked before anything runs.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::header::Header;
use super::line_at;

const MAX_SOURCE_BYTES: usize = 4 << 20;

/// What a workflow is called and what it does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Meta {
    /// A short kebab-case name.
    pub name: String,
    /// What the workflow does, in one line.
    pub description: String,
    /// When it is the right choice.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub when_to_use: Option<String>,
    /// The phases that the script enters with phase().
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub phases: Vec<PhaseInfo>,
}

/// One phase of a workflow.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct PhaseInfo {
    /// The title given to phase().
    pub title: String,
    /// What happens in it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
    /// The provider it is expected to use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub provider: Option<String>,
    /// The model it is expected to use.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub model: Option<String>,
}

impl Meta {
    fn check(&self) -> Result<(), String> {
        let blank = if self.name.trim().is_empty() {
            "name".to_owned()
        } else if self.description.trim().is_empty() {
            "description".to_owned()
        } else if let Some(index) = self.phases.iter().position(|phase| phase.title.trim().is_empty()) {
            format!("phases[{index}].title")
        } else {
            return Ok(());
        };
        Err(format!("meta.{blank} is empty; give it some text"))
    }
}

/// Why a script was refused or stopped, and where.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, thiserror::Error)]
#[error("{file}{}: {message}", line.map(|line| format!(":{line}")).unwrap_or_default())]
pub(crate) struct Fault {
    pub message: String,
    pub file: String,
    pub line: Option<u32>,
}

/// A script that is ready for a worker.
#[derive(Clone, Debug)]
pub(crate) struct Script {
    /// The file name shown in errors.
    pub name: String,
    /// The body of an async function, with the line numbers of the original text.
    pub source: String,
    pub meta: Option<Meta>,
}

impl Script {
    /// Accepts a script file, which may open with `export const meta = {...}`.
    pub(crate) fn from_file(name: &str, text: String) -> Result<Self, Fault> {
        let mut script = Self::new(name, text)?;
        if let Some(header) = Header::find(&script.source) {
            let literal =
                header.value(&script.source).map_err(|e| script.fault(Some(e.offset), e.message))?;
            let meta = read_meta(literal).map_err(|message| script.fault(Some(header.start), message))?;
            script.meta = Some(meta);
            header.make_local(&mut script.source);
        }
        Ok(script)
    }

    /// Accepts the arguments of the `workflow` tool.
    pub(crate) fn from_tool(meta: Meta, body: String) -> Result<Self, Fault> {
        let script = Self::new("script", body)?;
        if let Some(header) = Header::find(&script.source) {
            let message =
                "remove `export const meta` from the script, and pass `meta` as the tool's argument";
            return Err(script.fault(Some(header.start), message));
        }
        meta.check().map_err(|message| script.fault(None, message))?;
        Ok(Self { meta: Some(meta), ..script })
    }

    fn new(name: &str, mut source: String) -> Result<Self, Fault> {
        if source.starts_with('\u{feff}') {
            source.remove(0);
        }
        if source.starts_with("#!") {
            source.replace_range(..2, "//");
        }
        let script = Self { name: name.to_owned(), source, meta: None };
        if script.source.len() > MAX_SOURCE_BYTES {
            let message = format!("the script is over {} MiB; pass data in `args`", MAX_SOURCE_BYTES >> 20);
            return Err(script.fault(None, message));
        }
        match script.source.find('\0') {
            Some(offset) => Err(script.fault(Some(offset), "the script holds a NUL byte; write it as \\0")),
            None => Ok(script),
        }
    }

    fn fault(&self, offset: Option<usize>, message: impl Into<String>) -> Fault {
        let line = offset.map(|offset| line_at(&self.source, offset) as u32);
        Fault { message: message.into(), file: self.name.clone(), line }
    }
}

fn read_meta(literal: serde_json::Value) -> Result<Meta, String> {
    let meta: Meta = serde_path_to_error::deserialize(literal).map_err(|e| format!("invalid meta: {e}"))?;
    meta.check()?;
    Ok(meta)
}

#[cfg(test)]
mod tests {
    use super::*;

    const HEADER: &str = "export const meta = { name: 'a', description: 'b' }";

    fn load(text: &str) -> Result<Script, Fault> {
        Script::from_file("flow.js", text.to_owned())
    }

    #[test]
    fn a_header_stays_usable_on_its_own_line() {
        let script = load(&format!("\u{feff}#!/bin/qdsh\r\n/* é */\r\n{HEADER};\r\nreturn meta")).unwrap();
        assert_eq!(script.meta.unwrap().name, "a");
        assert!(script.source.lines().nth(2).unwrap().trim_start().starts_with("const meta"));
    }

    #[test]
    fn a_header_is_optional() {
        assert_eq!(load("exported = 1").unwrap().meta, None);
    }

    #[test]
    fn a_computed_header_is_refused_at_its_line() {
        let fault = load("export const meta = {\n  name: NAME }").unwrap_err();
        assert!(fault.to_string().starts_with("flow.js:2: "), "{fault}");
        assert!(load(&format!("{HEADER} || other")).is_err());
    }

    #[test]
    fn a_bad_field_is_named() {
        assert!(load("export const meta = { name: 'a' }").unwrap_err().message.contains("description"));
        assert!(load(&HEADER.replace("'a'", "''")).unwrap_err().message.contains("meta.name"));
    }

    #[test]
    fn the_tool_refuses_a_header() {
        let meta = load(HEADER).unwrap().meta.unwrap();
        assert!(Script::from_tool(meta, HEADER.to_owned()).unwrap_err().message.contains("argument"));
    }

    #[test]
    fn an_oversized_script_is_refused() {
        assert!(load(&" ".repeat(MAX_SOURCE_BYTES + 1)).unwrap_err().message.contains("4 MiB"));
    }
}
