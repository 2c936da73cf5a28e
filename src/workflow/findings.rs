//! Reads the findings in a run's result: `{ findings: [{ file, line, severity, summary }] }`.

use serde::{Deserialize, Serialize};
use serde_json::Value;
use strum::{Display, EnumString};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, Display, EnumString)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase", ascii_case_insensitive)]
pub(crate) enum Severity {
    Low,
    Medium,
    High,
}

#[derive(Debug)]
pub(crate) struct Finding {
    /// As the script gave it: from the workspace, or absolute. Unset if it is about the whole project.
    pub file: Option<String>,
    /// From 1. Unset if it is about the whole file.
    pub line: Option<u64>,
    pub severity: Severity,
    pub summary: String,
}

/// All the findings, or what is wrong with the first that cannot be read. Skipping one could let a gate pass.
pub(crate) fn read(result: &Value) -> Result<Vec<Finding>, String> {
    let list = result["findings"].as_array().ok_or("the result has no list `findings`")?;
    let items = list.iter().enumerate();
    items.map(|(index, item)| read_one(item).map_err(|cause| format!("findings[{index}]{cause}"))).collect()
}

fn read_one(item: &Value) -> Result<Finding, String> {
    if !item.is_object() {
        let found = item.to_string();
        return Err(format!(" is {found:.60}, and must be an object"));
    }
    let wrong = |key: &str, wanted: &str| {
        let found = item.get(key).map_or_else(|| "missing".to_owned(), Value::to_string);
        format!(".{key} is {found:.60}, and must be {wanted}")
    };
    let severity = item["severity"].as_str().and_then(|word| word.trim().parse().ok());
    let file = match &item["file"] {
        Value::Null => None,
        file => Some(file.as_str().ok_or_else(|| wrong("file", "a path"))?),
    };
    let line: Option<u64> = match &item["line"] {
        Value::Null => Some(0),
        // A script that takes the number from a tool's output has it as text.
        Value::String(digits) => digits.trim().parse().ok(),
        line => line.as_u64(),
    };
    Ok(Finding {
        severity: severity.ok_or_else(|| wrong("severity", "low, medium or high"))?,
        file: file.filter(|file| !file.is_empty()).map(str::to_owned),
        line: Some(line.ok_or_else(|| wrong("line", "a line number"))?).filter(|line| *line > 0),
        summary: item["summary"].as_str().ok_or_else(|| wrong("summary", "a text"))?.to_owned(),
    })
}
