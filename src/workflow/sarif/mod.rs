//! A run's findings as a SARIF 2.1.0 log, the format that code scanning services read.

mod fingerprints;
mod location;

use std::path::Path;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::{Value, json};

use self::fingerprints::fingerprints;
use self::location::Location;
use super::Outcome;
use super::findings::{Finding, Severity};
use super::journal::Ending;
use crate::base::os;

const SCHEMA: &str =
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json";
/// Services identify an alert by its rule too, so the rule depends on nothing that a model says.
const RULE: &str = "finding";

/// `findings` is the reason if there are none to read. The log then has no `results`, since an empty list
/// would say that the code is clean.
pub(crate) fn log(outcome: &Outcome, findings: Result<&[Finding], &str>, workspace: &Path) -> Value {
    let (summary, is_partial) = (&outcome.summary, outcome.ending() == Ending::Partial);
    let errors: Vec<_> = (findings.err().map(str::to_owned).into_iter())
        .chain(
            is_partial
                .then(|| format!("the run is partial, so findings may be missing: {}", summary.counts())),
        )
        .chain(summary.failed.iter().map(|failed| format!("failed: {}: {}", failed.label, failed.cause)))
        .chain(summary.throws.failures().map(|group| format!("failed: {group}")))
        .map(|text| json!({ "level": "error", "message": message(&text) }))
        .collect();
    let driver = json!({ "name": "qdsh", "version": env!("CARGO_PKG_VERSION"), "rules": [{ "id": RULE }] });
    let mut run = json!({
        "tool": { "driver": driver },
        "invocations": [{ "executionSuccessful": errors.is_empty(), "toolExecutionNotifications": errors }],
    });
    if let Ok(findings) = findings {
        run["results"] = results(findings, workspace).into();
    }
    json!({ "$schema": SCHEMA, "version": "2.1.0", "runs": [run] })
}

fn results(findings: &[Finding], workspace: &Path) -> Vec<Value> {
    let root = workspace.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(workspace);
    let locate = |file: &String| Location::of(&workspace.join(&*os::with_drive(file)), root);
    let located: Vec<_> =
        findings.iter().map(|finding| (finding, finding.file.as_ref().map(locate))).collect();
    let fingerprinted = located.iter().zip(fingerprints(&located));
    fingerprinted
        .map(|((finding, location), fingerprint)| result(finding, location.as_ref(), &fingerprint))
        .collect()
}

fn result(finding: &Finding, location: Option<&Location>, fingerprint: &str) -> Value {
    let level = match finding.severity {
        Severity::Low => "note",
        Severity::Medium => "warning",
        Severity::High => "error",
    };
    json!({
        "ruleId": RULE,
        "level": level,
        "message": message(&finding.summary),
        "locations": Vec::from_iter(location.map(|location| location.to_json(finding.line))),
        "partialFingerprints": { "qdsh/v1": fingerprint },
    })
}

/// Even in plain text, SARIF reads `[text](target)` as a link and `{0}` as a placeholder.
fn message(text: &str) -> Value {
    static PLACEHOLDER: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\{[0-9]+\}").expect("the pattern is valid"));
    json!({ "text": PLACEHOLDER.replace_all(text, "{${0}}").replace("](", "] (") })
}
