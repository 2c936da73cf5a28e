//! Links imports of dsh's modules. A module or a name that qdsh lacks becomes a stub, which throws when it is used.
//!
//! dsh's exports differ from release to release, so no table lists them as one does Node's. Each importer that needs
//! stubs gets a facade with the names that its own source asks for.

use std::collections::BTreeSet;
use std::fmt::Write;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::outline::{Named, Outline};
use super::reexports;
use super::resolve::{self, file_of, is_on_disk, package_of};
use crate::base::read_text;
use crate::plugin::embedded::{self, DSH_SCOPE};
use crate::plugin::port::to_json;

/// A facade's module name is this, followed by the facade as JSON.
const PREFIX: &str = "qdsh:facade:";
const REPOSITORY: &str = "deepseek-ai/deepseek-harness";
/// What dsh's packages depend on that is known to need neither a native addon nor WebAssembly.
const PURE_DEPENDENCIES: [&str; 4] = ["zod", "yaml", "js-yaml", "@standard-schema/spec"];

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
enum Access {
    Static,
    /// By `export *`. A name that nobody asked for could clash with one from another `export *`.
    Star,
    Dynamic,
    Require,
}

#[derive(Serialize, Deserialize)]
struct Facade {
    specifier: String,
    importer: String,
    access: Access,
    /// Lacking names that are imported.
    imported: BTreeSet<String>,
    /// Lacking names that are read from the namespace. They stay undefined if the importer tests for them.
    read: BTreeSet<String>,
}

/// The module that a file gets for one of dsh's specifiers. `None` leaves it to the usual resolution.
pub(super) fn link(specifier: &str, importer: &str, condition: &str) -> Option<String> {
    let is_module = specifier.starts_with(DSH_SCOPE) && !specifier.ends_with(".json");
    if !is_module || !is_on_disk(importer) || is_installed(specifier, importer, condition) {
        return None;
    }
    let supplied = embedded::resolve(importer, specifier);
    let outline = if condition == "require" { Default::default() } else { Outline::of(importer) };
    let is_listed = |specifiers: &[String]| specifiers.iter().any(|listed| listed == specifier);
    let access = match condition {
        "require" => Access::Require,
        _ if is_listed(&outline.stars) => Access::Star,
        _ if is_listed(&outline.dynamic) || !outline.requests.contains(specifier) => Access::Dynamic,
        _ => Access::Static,
    };
    let lacking = |names: &[Named]| -> BTreeSet<String> {
        let names = names.iter().filter(|named| named.specifier == specifier).map(|named| &named.name);
        names
            .filter(|name| !supplied.as_ref().is_some_and(|ours| reexports::has(ours, name)))
            .cloned()
            .collect()
    };
    let mut imported = lacking(&outline.imports);
    if access == Access::Star {
        imported.extend(reexports::lacking_behind(importer, specifier));
    }
    let read = &lacking(&outline.members) - &imported;
    let is_complete =
        imported.is_empty() && read.is_empty() && matches!(access, Access::Static | Access::Star);
    supplied.filter(|_| is_complete).or_else(|| {
        let importer = file_of(importer).display().to_string();
        let facade = Facade { specifier: specifier.to_owned(), importer, access, imported, read };
        Some(format!("{PREFIX}{}", to_json(&facade)))
    })
}

/// Whether an installed copy is to be loaded. A package that qdsh supplies never is, since its classes and its state
/// must be the ones that qdsh uses. Another of dsh's own is loaded if it can run without Node, and a third party's always.
pub(super) fn is_installed(specifier: &str, importer: &str, condition: &str) -> bool {
    let package = package_of(specifier);
    if embedded::resolve(importer, &package).is_some() {
        return false;
    }
    let is_found = || resolve::find(specifier, importer, condition).is_ok();
    let mut manifests = (file_of(importer).ancestors())
        .map(|folder| folder.join("node_modules").join(&package).join("package.json"));
    let manifest = manifests.find_map(|path| serde_json::from_str::<Value>(&read_text(&path).ok()?).ok());
    // A linked package may import itself by name.
    let Some(manifest) = manifest else { return is_found() };
    let mut dependencies = manifest["dependencies"].as_object().into_iter().flatten().map(|(name, _)| name);
    let is_pure = |name: &String| {
        PURE_DEPENDENCIES.contains(&name.as_str())
            || name.starts_with(DSH_SCOPE) && !name.contains("/node-addon-")
    };
    !manifest["repository"].to_string().contains(REPOSITORY) || dependencies.all(is_pure) && is_found()
}

impl Facade {
    fn parse(module: &str) -> Option<Self> {
        serde_json::from_str(module.strip_prefix(PREFIX)?).ok()
    }

    fn supplied(&self) -> Option<String> {
        embedded::resolve(&self.importer, &self.specifier)
    }
}

/// The names of a facade's stubs. The stub for a whole module is its `default`.
pub(super) fn stub_names(module: &str) -> Vec<String> {
    let Some(facade) = Facade::parse(module) else { return Vec::new() };
    let names: Vec<_> = facade.imported.union(&facade.read).cloned().collect();
    if names.is_empty() && facade.supplied().is_none() { vec!["default".to_owned()] } else { names }
}

/// The source of a facade.
pub(super) fn source(module: &str) -> Option<String> {
    let mut facade = Facade::parse(module)?;
    let supplied = facade.supplied();
    let mut code = "import { required, stub, viewOf } from 'qdsh:packages/internal/facade.js'\n".to_owned();
    let _ = match supplied.as_ref().map(to_json) {
        Some(ours) => writeln!(code, "import * as ours from {ours}; export * from {ours}"),
        None => writeln!(code, "const ours = undefined"),
    };
    let (specifier, importer) = (to_json(&facade.specifier), to_json(&facade.importer));
    let _ = writeln!(code, "const specifier = {specifier}, view = viewOf(ours, specifier, {importer})");
    match (facade.access, &supplied) {
        (Access::Require, _) => code += "export default required(view, specifier)\n",
        (_, Some(ours)) if reexports::has(ours, "default") => code += "export default ours.default\n",
        (_, Some(_)) => {}
        (Access::Star, None) => facade.imported.extend(["default".to_owned()]),
        // With `apply`, the namespace names the module when it is started as a plugin.
        (_, None) => facade.imported.extend(["default", "apply"].map(str::to_owned)),
    }
    if facade.access == Access::Dynamic {
        // A promise adopts a value that has `then`, so `import()` gives the view, which has every name.
        code += "export const then = resolve => resolve(view)\n";
    }
    for (index, name) in facade.imported.union(&facade.read).enumerate() {
        let key = to_json(name);
        let is_imported = facade.imported.contains(name);
        let value = if is_imported { format!("stub(specifier, {key})") } else { format!("view[{key}]") };
        let _ = writeln!(code, "const _{index} = {value}; export {{ _{index} as {key} }}");
    }
    Some(code)
}
