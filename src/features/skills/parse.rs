//! Parses a skill file: YAML front matter between two `---` lines, then the body.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::base::{Problem, SourceFile};
use crate::config::{FrontMatter, Kind, Node};
use crate::services::skills::{LoadedSkill, Resources, Skill};

const OLD_KEYS: [(&str, &str); 3] = [
    ("disableModelInvocation", "write `disable-model-invocation`"),
    ("modelInvocable", "write `disable-model-invocation`, with the opposite value"),
    ("userInvocable", "write `user-invocable`"),
];

pub(super) fn is_skill_file(path: &Path) -> bool {
    path.file_name().is_some_and(|name| name.eq_ignore_ascii_case("SKILL.md"))
}

/// `text` must have LF line endings and no trailing whitespace.
pub(super) fn parse(path: &Path, text: &str, source: &str, rank: u32) -> Result<LoadedSkill, Problem> {
    let file =
        Arc::new(SourceFile { name: path.display().to_string(), path: Some(path.into()), text: text.into() });
    let at_top = |cause: &str| Problem::new(cause).at(&FrontMatter::top(&file));
    let FrontMatter { lines, body } = FrontMatter::split(&file, "skill")?;
    let header = FrontMatter::parse(&file, &lines)?;
    for (key, fix) in OLD_KEYS {
        if let Some(entry) = header.entry(key) {
            return Err(Problem::new(format!("`{key}` is not a key of skills")).at(&entry.at).fix(fix));
        }
    }

    let own_name =
        if is_skill_file(path) { path.parent().and_then(Path::file_name) } else { path.file_stem() };
    let name = words(&header, "name")?.unwrap_or_else(|| own_name.unwrap_or_default().display().to_string());
    let kebab = kebab_case(&name);
    if name.is_empty() || name != kebab {
        let cause = format!("the name `{name}` must be lower-case letters and digits, joined by hyphens");
        let problem =
            header.entry("name").map_or_else(|| at_top(&cause), |entry| Problem::new(&cause).at(&entry.at));
        return Err(
            problem.fix(format!("write `name: {}`", if kebab.is_empty() { "my-skill" } else { &kebab }))
        );
    }
    let skill = Skill {
        name,
        description: words(&header, "description")?.ok_or_else(|| {
            at_top("the skill has no description")
                .fix("add `description:` with what it does and when to use it")
        })?,
        model_invocable: !bool_field(&header, "disable-model-invocation")?.unwrap_or(false),
        user_invocable: bool_field(&header, "user-invocable")?.unwrap_or(true),
        source: source.to_owned(),
        rank,
        path: Some(path.to_owned()),
        resources: path.parent().map(|folder| Resources::Directory { path: folder.to_owned() }),
        details: serde_json::Map::new(),
    };
    Ok(LoadedSkill { skill, body })
}

fn kebab_case(name: &str) -> String {
    let words = name.split(|c: char| !c.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-").to_ascii_lowercase()
}

/// The text under `key`, unless it is missing or blank.
fn words(header: &Node, key: &str) -> Result<Option<String>, Problem> {
    let Some(entry) = header.entry(key).filter(|entry| !entry.value.is_null()) else { return Ok(None) };
    match &entry.value.kind {
        Kind::Scalar(Value::String(text)) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        _ => Err(Problem::new(format!("`{key}` must be text")).at(&entry.at).fix("put the value in quotes")),
    }
}

/// `key` may be written with capitals or underscores. To ignore it then would offer a skill that its author withheld.
fn bool_field(header: &Node, key: &str) -> Result<Option<bool>, Problem> {
    let respelled = || header.entries().iter().find(|entry| kebab_case(&entry.key) == key);
    let Some(entry) = header.entry(key).or_else(respelled) else { return Ok(None) };
    let word = match &entry.value.kind {
        Kind::Scalar(Value::String(word)) => word.to_lowercase(),
        Kind::Scalar(value) => value.to_string(),
        _ => String::new(),
    };
    match word.as_str() {
        "true" | "yes" | "on" | "1" => Ok(Some(true)),
        "false" | "no" | "off" | "0" => Ok(Some(false)),
        _ => Err(Problem::new(format!("`{key}` must be a boolean")).at(&entry.at).fix("write true or false")),
    }
}
