//! `--sarif` and `--fail-on`, which act on the findings in a run's result.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::PathBuf;

use clap::builder::{PathBufValueParser, PossibleValuesParser, TypedValueParser};
use serde::{Deserialize, Serialize};

use crate::base::{Problem, counted, json_path, os};
use crate::cli::{App, Error, Exit};
use crate::config::replace_file;
use crate::session::parse_versioned;
use crate::workflow::findings::{self, Finding, Severity};
use crate::workflow::{Folder, Outcome, sarif};

/// In a run's folder, so that no way of resuming it drops a gate.
const RECORD: &str = "gates.json";
const VERSION: u32 = 1;

#[derive(clap::Args, Default, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(super) struct Gates {
    /// Write the result's `findings` to this file, as SARIF 2.1.0
    #[arg(long, value_name = "FILE", value_parser = sarif_parser())]
    sarif: Option<SarifFile>,
    /// Exit with 4 if one of the result's `findings` is this severe, or worse
    #[arg(long, value_name = "SEVERITY", ignore_case = true, value_parser = severity_parser())]
    fail_on: Option<Severity>,
}

fn sarif_parser() -> impl TypedValueParser<Value = SarifFile> {
    PathBufValueParser::new().try_map(|path| std::path::absolute(path).map(SarifFile))
}

fn severity_parser() -> impl TypedValueParser<Value = Severity> {
    PossibleValuesParser::new(["low", "medium", "high"]).try_map(|word| word.parse::<Severity>())
}

impl Gates {
    fn is_empty(&self) -> bool {
        self.sarif.is_none() && self.fail_on.is_none()
    }

    /// The gates of the attempt that is about to start: these, over those of the run's last attempt.
    pub(super) fn prepare(&self, folder: &Folder) -> Result<Self, Error> {
        let path = folder.path.join(RECORD);
        let unusable = |error: io::Error| Error::new(Exit::Failed, format!("{}: {error}", path.display()));
        let recorded: Self = match path.exists() && folder.exists() {
            true => {
                let text = fs::read_to_string(&path).map_err(unusable)?;
                parse_versioned(&path, 1, &text, VERSION, "a record of gates")
                    .map_err(|error| Error::new(Exit::Failed, error.to_string()))?
            }
            false => Self::default(),
        };
        let gates =
            Self { sarif: self.sarif.clone().or(recorded.sarif), fail_on: self.fail_on.or(recorded.fail_on) };
        gates.clear_sarif()?;
        // A start that failed may have left a record under this id.
        if !gates.is_empty() || path.exists() {
            let mut stored = serde_json::json!(gates);
            stored["version"] = VERSION.into();
            replace_file(&path, stored.to_string().as_bytes()).map_err(unusable)?;
        }
        Ok(gates)
    }

    pub(super) fn clear_sarif(&self) -> Result<(), Problem> {
        self.sarif.iter().try_for_each(SarifFile::clear)
    }

    /// Writes the SARIF file, and says how the findings break `--fail-on` if they do.
    pub(super) fn apply(&self, app: &App, outcome: &Outcome) -> Result<Option<String>, Error> {
        if self.is_empty() {
            return Ok(None);
        }
        let findings = outcome.result.as_ref().map_err(ToString::to_string).and_then(findings::read);
        if let Some(file) = &self.sarif {
            let log = sarif::log(outcome, findings.as_deref().map_err(String::as_str), &app.env.cwd);
            file.replace(&format!("{log:#}\n"))
                .map_err(|error| Error::new(Exit::Failed, file.unwritable(&error)))?;
        }
        let findings = findings.map_err(|cause| {
            let fix = format!(
                "have the script return {{ findings: [{{ file, line, severity, summary }}] }}; \
                 `qdsh workflow resume {}` then pays for no answer twice",
                outcome.summary.id
            );
            Error::new(Exit::Failed, Problem::new(format!("cannot read the findings: {cause}")).fix(fix))
        })?;
        Ok(self.fail_on.and_then(|least| breach(&findings, least)))
    }
}

fn breach(findings: &[Finding], least: Severity) -> Option<String> {
    let count = findings.iter().filter(|finding| finding.severity >= least).count();
    (count > 0).then(|| format!("{} reached --fail-on {least}", counted(count, "finding")))
}

/// Absolute, since `resume` enters the run's workspace.
#[derive(Clone, Serialize, Deserialize)]
struct SarifFile(#[serde(with = "json_path")] PathBuf);

impl SarifFile {
    /// Shows that it can be written, and leaves no earlier log to be taken for this run's.
    fn clear(&self) -> Result<(), Problem> {
        os::check_names(&self.0).map_err(Problem::new)?;
        let cleared = match self.0.symlink_metadata() {
            Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not a regular file")),
            _ => self.replace("").and_then(|()| os::remove_link(&self.0)),
        };
        cleared.map_err(|error| {
            self.unwritable(&error).fix("give --sarif a file in a folder that you can write")
        })
    }

    /// Makes a new file, and so follows no link that a child has put in its place.
    fn replace(&self, text: &str) -> io::Result<()> {
        if self.0.symlink_metadata().is_ok() {
            os::remove_link(&self.0)?;
        }
        File::create_new(&self.0)?.write_all(text.as_bytes())
    }

    fn unwritable(&self, error: &io::Error) -> Problem {
        Problem::new(format!("cannot write {}: {error}", self.0.display()))
    }
}
