//! The test files of a preset, as docs/presets.md describes them.

use std::path::{Component, Path, PathBuf};

use indexmap::IndexMap;
use serde::Deserialize;
use serde_json::Value;

use crate::base::{Position, Problem};
use crate::config::Node;
use crate::harness::presets::files;
use crate::services::shell::Dialect;

/// Stands for `pwsh` on Windows, and for `bash` elsewhere.
const SHELL_TOOL: &str = "$shell";

pub(super) struct Test {
    pub setup: Setup,
    pub at: Position,
    pub steps: Vec<(Step, Position)>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub(super) struct Setup {
    pub name: String,
    #[serde(default)]
    pub workspace: IndexMap<WorkspacePath, String>,
    pub permission: Option<String>,
    /// A variable with no value is unset.
    #[serde(default)]
    pub env: IndexMap<VariableName, Option<VariableValue>>,
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, default)]
pub(super) struct Step {
    pub user: Option<String>,
    pub call: Option<String>,
    pub with: Option<Value>,
    pub say: Option<String>,

    // Assertions on the model request that this step answers.
    pub offered: Vec<String>,
    pub hidden: Vec<String>,
    pub prompt: Option<Pattern>,
    pub told: Option<Pattern>,
    pub model: Option<Pattern>,

    // Assertions on the outcome of the step.
    pub result: Option<Pattern>,
    pub denied: Expected,
    pub fails: Expected,
    pub steered: Expected,
    pub files: IndexMap<WorkspacePath, Expected>,
}

/// What a text must contain, or must not.
#[derive(Deserialize)]
#[serde(untagged, deny_unknown_fields, expecting = "expected a text, `{ not: TEXT }`, or a list of those")]
pub(super) enum Pattern {
    Has(String),
    All(Vec<Pattern>),
    Lacks { not: String },
}

impl Pattern {
    /// The first expectation that `text` fails, worded to follow "it should".
    pub(super) fn unmet_by(&self, text: &str) -> Option<String> {
        self.unmet("contain", &|part| text.contains(part))
    }

    /// Like [`unmet_by`](Self::unmet_by), where `holds` says whether `verb` is true of a text of the pattern.
    pub(super) fn unmet(&self, verb: &str, holds: &dyn Fn(&str) -> bool) -> Option<String> {
        match self {
            Self::Has(part) => (!holds(part)).then(|| format!("{verb} {part:?}")),
            Self::Lacks { not } => holds(not).then(|| format!("not {verb} {not:?}")),
            Self::All(patterns) => patterns.iter().find_map(|pattern| pattern.unmet(verb, holds)),
        }
    }
}

/// Whether something happens, and if so with what text.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected true, false, a text, `{ not: TEXT }`, or a list of texts")]
pub(super) enum Expected {
    Whether(bool),
    With(Pattern),
}

impl Default for Expected {
    fn default() -> Self {
        Self::Whether(false)
    }
}

impl Expected {
    pub(super) fn pattern(&self) -> Option<&Pattern> {
        if let Self::With(pattern) = self { Some(pattern) } else { None }
    }

    pub(super) fn happens(&self) -> bool {
        !matches!(self, Self::Whether(false))
    }
}

/// A path that stays in the scratch workspace.
#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(try_from = "PathBuf")]
pub(super) struct WorkspacePath(pub PathBuf);

impl TryFrom<PathBuf> for WorkspacePath {
    type Error = &'static str;

    fn try_from(path: PathBuf) -> Result<Self, Self::Error> {
        let stays = path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        stays.then_some(Self(path)).ok_or("the path must be relative, without `..`")
    }
}

#[derive(Deserialize, PartialEq, Eq, Hash)]
#[serde(try_from = "String")]
pub(super) struct VariableName(pub String);

impl TryFrom<String> for VariableName {
    type Error = &'static str;

    fn try_from(name: String) -> Result<Self, Self::Error> {
        match name.as_str() {
            "DSH_HOME" => Err("each test has a temporary DSH_HOME of its own"),
            name if name.is_empty() || name.contains(['=', '\0']) => {
                Err("write each variable as `NAME: value`")
            }
            _ => Ok(Self(name)),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "Value")]
pub(super) struct VariableValue(pub String);

impl TryFrom<Value> for VariableValue {
    type Error = &'static str;

    fn try_from(value: Value) -> Result<Self, Self::Error> {
        match value {
            Value::String(text) => Ok(Self(text)),
            Value::Bool(_) | Value::Number(_) => Ok(Self(value.to_string())),
            _ => Err("a variable holds text; put the value in quotes"),
        }
    }
}

/// Every test in `folder`, by file name and then as written.
pub(super) fn read_all(folder: &Path) -> Result<Vec<Test>, Problem> {
    let mut tests = Vec::new();
    for path in files::entries(folder)? {
        let extension = path.extension().unwrap_or_default().to_ascii_lowercase();
        if extension == "yml" || extension == "yaml" {
            for test in files::read(&path)?.parse_list()?.list("a test file")? {
                tests.push(read_test(test)?);
            }
        }
    }
    Ok(tests)
}

fn read_test(node: &Node) -> Result<Test, Problem> {
    let setup = node.without("steps").read("a test")?;
    let steps = node.get("steps").map(|steps| steps.list("`steps`")).transpose()?.unwrap_or_default();
    if steps.is_empty() {
        return Err(Problem::new("a test needs `steps`").at(&node.at));
    }
    let steps = steps.iter().map(|step| Ok((read_step(step)?, step.at.clone())));
    Ok(Test { setup, at: node.at.clone(), steps: steps.collect::<Result<_, Problem>>()? })
}

fn read_step(node: &Node) -> Result<Step, Problem> {
    let mut step: Step = node.read("a step")?;
    for name in step.call.iter_mut().chain(&mut step.offered).chain(&mut step.hidden) {
        if *name == SHELL_TOOL {
            Dialect::PLATFORM.tool().clone_into(name);
        }
    }
    let (action, own): (_, &[_]) = match (&step.user, &step.call, &step.say) {
        (Some(_), None, None) => ("user", &[]),
        (None, Some(_), None) => ("call", &["with", "result", "denied", "fails"]),
        (None, None, Some(_)) => ("say", &["steered"]),
        _ => return Err(Problem::new("a step needs exactly one of `user`, `call` and `say`").at(&node.at)),
    };
    let of_model = ["offered", "hidden", "prompt", "told", "model"];
    let fits = |key: &str| {
        [action, "files"].contains(&key)
            || own.contains(&key)
            || (action != "user" && of_model.contains(&key))
    };
    // A key with no value would read as one that is absent, and the test would assert nothing.
    match node.entries().iter().find(|entry| !fits(&entry.key) || entry.value.is_null()) {
        Some(entry) if fits(&entry.key) => {
            Err(Problem::new(format!("`{}` has no value", entry.key)).at(&entry.at))
        }
        Some(entry) => {
            Err(Problem::new(format!("a `{action}` step cannot have `{}`", entry.key)).at(&entry.at))
        }
        None => Ok(step),
    }
}
