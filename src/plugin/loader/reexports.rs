//! Follows `export *`, to find which of dsh's names a plugin imports through a file of its own.

use std::collections::BTreeSet;

use indexmap::IndexSet;

use super::outline::Outline;
use super::{dsh, imports, resolve};
use crate::plugin::embedded::{self, DSH_SCOPE};

/// An `export *` from one of dsh's modules.
struct Star {
    exporter: String,
    specifier: String,
    is_supplied: bool,
}

/// Whether `module` exports `name`, leaving stubs aside.
pub(super) fn has(module: &str, name: &str) -> bool {
    Outline::of(module).exports.contains(name) || name != "default" && stars_lacking(module, name).is_none()
}

/// The lacking names that other files expect from the `export *` of `specifier` in `exporter`.
pub(super) fn lacking_behind(exporter: &str, specifier: &str) -> BTreeSet<String> {
    // A file that is not loaded yet may import from the exporter too, so search all of the plugin's files.
    let (mut files, mut names, mut next) = (imports::importers_of(exporter), BTreeSet::new(), 0);
    while let Some(file) = files.get_index(next).cloned() {
        next += 1;
        let outline = Outline::of(&file);
        let locate = |request: &str| resolve::find(request, &file, "import").ok();
        let own = outline.requests.iter().chain(&outline.dynamic).filter(|request| request.starts_with('.'));
        files.extend(own.filter_map(|request| locate(request)));
        for named in outline.imports.iter().filter(|named| named.name != "default") {
            let stars = locate(&named.specifier).and_then(|target| stars_lacking(&target, &named.name));
            // Two stubs of one name would be ambiguous. The name most likely belongs to a module that qdsh lacks.
            let chosen = stars.into_iter().flatten().min_by_key(|star| star.is_supplied);
            if chosen.is_some_and(|star| star.exporter == exporter && star.specifier == specifier) {
                names.insert(named.name.clone());
            }
        }
    }
    names
}

/// The stars that might have given `module` the export `name` on dsh. `None` if it has the export.
fn stars_lacking(module: &str, name: &str) -> Option<Vec<Star>> {
    let (mut modules, mut stars, mut next) = (IndexSet::from([module.to_owned()]), Vec::new(), 0);
    while let Some(exporter) = modules.get_index(next).cloned() {
        next += 1;
        let outline = Outline::of(&exporter);
        if outline.exports.contains(name) {
            return None;
        }
        for specifier in &outline.stars {
            let built_in = embedded::resolve(&exporter, specifier);
            if specifier.starts_with(DSH_SCOPE) && !dsh::is_installed(specifier, &exporter, "import") {
                let is_supplied = built_in.is_some();
                stars.push(Star { exporter: exporter.clone(), specifier: specifier.clone(), is_supplied });
                modules.extend(built_in);
            } else {
                modules.extend(built_in.or_else(|| resolve::find(specifier, &exporter, "import").ok()));
            }
        }
    }
    Some(stars)
}
