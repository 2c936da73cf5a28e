//! Finds what would stop a package from loading, before it is in the profile.

use serde_json::Value;

use super::package::Package;
use crate::base::{Problem, Warnings};

const BUILD_SCRIPTS: [&str; 4] = ["build", "prepare", "prepack", "prepublishOnly"];
const INSTALL_SCRIPTS: [&str; 3] = ["preinstall", "install", "postinstall"];
const CONDITIONS: [&str; 5] = [".", "node", "import", "require", "default"];
const ENDINGS: [&str; 5] = ["", ".js", ".json", "/index.js", "/index.json"];

pub(super) fn usable(package: &Package, warnings: &Warnings) -> Result<(), Problem> {
    let Package { manifest, body, .. } = package;
    if let Some(entry) = missing_entry(package) {
        // `npm init` writes this entry into packages that have no code at all.
        if entry != "index.js" || script(package, &BUILD_SCRIPTS).is_some() {
            return Err(unbuilt(package, entry));
        }
        warnings.warn(format!("{manifest} lacks its entry {entry}, so no row can name it"));
    }
    for patch in manifest.patch().into_iter().flat_map(one_or_many) {
        let path = patch.as_str().ok_or_else(|| {
            Problem::new(format!("`dsh.bundle.patch` of {manifest} must be a path or a list of paths"))
        })?;
        if !body.has(path) {
            return Err(Problem::new(format!("{manifest} lacks its patch {path}"))
                .fix("correct `dsh.bundle.patch` in its package.json, and list the patch in `files`"));
        }
        body.text(&manifest.name, path)?.parse_list()?.list("a patch")?;
    }
    note_install_script(package, warnings);
    Ok(())
}

/// Only warnings: a dependency that cannot load may never be imported.
pub(super) fn dependency(package: &Package, warnings: &Warnings) {
    if let Some(entry) = missing_entry(package).filter(|entry| *entry != "index.js") {
        warnings.warn(unbuilt(package, entry).cause);
    }
    note_install_script(package, warnings);
}

fn note_install_script(package: &Package, warnings: &Warnings) {
    if let Some(script) = script(package, &INSTALL_SCRIPTS) {
        warnings.warn(format!("the {script} script of {} was not run", package.manifest));
    }
}

fn unbuilt(package: &Package, entry: &str) -> Problem {
    Problem::new(format!("{} is not built: its entry {entry} is missing", package.manifest)).fix(
        "qdsh runs no build script; add a published version, or build it and add the folder or its tarball",
    )
}

fn script(package: &Package, names: &[&'static str]) -> Option<&'static str> {
    names.iter().copied().find(|name| package.manifest.json["scripts"][name].is_string())
}

fn missing_entry(package: &Package) -> Option<&str> {
    let json = &package.manifest.json;
    let entry = json.get("exports").map_or(json["main"].as_str(), exported)?;
    let is_there = ENDINGS.iter().any(|ending| package.body.has(&format!("{entry}{ending}")));
    (!is_there && !entry.is_empty()).then_some(entry)
}

fn exported(exports: &Value) -> Option<&str> {
    match exports {
        Value::Object(cases) => cases
            .iter()
            .filter(|(key, _)| CONDITIONS.contains(&key.as_str()))
            .find_map(|(_, case)| exported(case)),
        Value::Array(choices) => choices.iter().find_map(exported),
        path => path.as_str(),
    }
}

fn one_or_many(value: &Value) -> &[Value] {
    value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice)
}
