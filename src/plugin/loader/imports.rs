//! Records the import graph and finds import lines, because QuickJS reports neither when an import fails.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::{IndexMap, IndexSet};
use serde::Serialize;

use super::dsh;
use super::outline::{Named, Outline};
use super::resolve::{file_of, is_on_disk};
use crate::base::read_text;
use crate::script::line_at;

#[derive(PartialEq, Eq, Hash)]
struct Import {
    importer: String,
    specifier: String,
    module: String,
}

thread_local! {
    /// The thread has one runtime, and its modules are never unloaded.
    static IMPORTS: RefCell<IndexSet<Import>> = RefCell::default();
}

pub(super) fn record(importer: &str, specifier: &str, module: &str) {
    let [importer, specifier, module] = [importer, specifier, module].map(str::to_owned);
    IMPORTS.with_borrow_mut(|imports| imports.insert(Import { importer, specifier, module }));
}

/// Whether `module` is one of `targets`, or imports one by way of any others.
pub(super) fn imports_any(module: &str, targets: &HashSet<String>) -> bool {
    IMPORTS.with_borrow(|imports| {
        let (mut reached, mut next) = (IndexSet::from([module]), 0);
        while let Some(&importer) = reached.get_index(next) {
            reached.extend(
                imports.iter().filter(|import| import.importer == importer).map(|import| &*import.module),
            );
            next += 1;
        }
        reached.iter().any(|module| targets.contains(*module))
    })
}

/// `module`, and the modules that have imported it so far, directly or indirectly.
pub(super) fn importers_of(module: &str) -> IndexSet<String> {
    IMPORTS.with_borrow(|imports| {
        let (mut reached, mut next) = (IndexSet::from([module.to_owned()]), 0);
        while let Some(module) = reached.get_index(next).cloned() {
            let importing = imports.iter().filter(|import| import.module == module);
            reached.extend(importing.map(|import| import.importer.clone()));
            next += 1;
        }
        reached
    })
}

/// The first line of `file` that has `specifier` in quotes.
pub(super) fn line_of_specifier(file: &Path, specifier: &str) -> Option<usize> {
    let source = read_text(file).ok()?;
    let offsets = ['\'', '"', '`'].map(|quote| source.find(&format!("{quote}{specifier}{quote}")));
    Some(line_at(&source, offsets.into_iter().flatten().min()?))
}

/// The `path:line` and the specifier of the latest import of `name` from a module.
/// QuickJS cuts long names short in its messages, so only the start of the module's name is known.
pub(super) fn find_named(name: String, module_start: String) -> Option<Vec<String>> {
    IMPORTS.with_borrow(|imports| {
        imports.iter().rev().filter(|import| import.module.starts_with(&module_start)).find_map(|import| {
            let file = file_of(&import.importer);
            let outline = Outline::of(&import.importer);
            let mut named = outline.imports.iter();
            let line = named.find(|named| named.specifier == import.specifier && named.name == name)?.line;
            Some(vec![format!("{}:{line}", file.display()), import.specifier.clone()])
        })
    })
}

#[derive(Default, Serialize)]
pub(super) struct Reached {
    files: IndexSet<PathBuf>,
    /// The `path:line`, module and name of each import from a built-in module.
    names: Vec<[String; 3]>,
}

/// The modules that `entry` has imported so far, directly or indirectly.
pub(super) fn reached_from(entry: String) -> Reached {
    let (mut modules, mut reached) = (IndexSet::from([entry]), Reached::default());
    let mut next = 0;
    while let Some(importer) = modules.get_index(next).cloned() {
        next += 1;
        let file = file_of(&importer);
        if !file.is_file() {
            continue;
        }
        reached.files.insert(file.to_owned());
        let outline = Outline::of(&importer);
        for (specifier, module) in targets_of(&importer, &outline) {
            if is_on_disk(&module) {
                modules.insert(module);
                continue;
            }
            let named = outline.imports.iter().chain(&outline.members).filter(|it| it.specifier == specifier);
            let mut lines: IndexMap<String, usize> = IndexMap::new();
            for Named { name, line, .. } in named {
                lines.entry(name.clone()).or_insert(*line);
            }
            for name in dsh::stub_names(&module) {
                lines.entry(name).or_insert_with(|| line_of_specifier(file, &specifier).unwrap_or(1));
            }
            let place = |line: usize| format!("{}:{line}", file.display());
            reached.names.extend(lines.into_iter().map(|(name, line)| [place(line), module.clone(), name]));
        }
    }
    reached
}

/// The specifier and the module of each import so far, and of each `import()` of dsh's modules that may run later.
fn targets_of(importer: &str, outline: &Outline) -> IndexSet<(String, String)> {
    let mut targets: IndexSet<_> = IMPORTS.with_borrow(|imports| {
        let own = imports.iter().filter(|import| import.importer == importer);
        own.map(|import| (import.specifier.clone(), import.module.clone())).collect()
    });
    for specifier in &outline.dynamic {
        targets.extend(dsh::link(specifier, importer, "import").map(|module| (specifier.clone(), module)));
    }
    targets
}

pub(super) fn names_from(importer: &str, specifier: &str) -> Vec<String> {
    let outline = Outline::of(importer);
    outline
        .imports
        .iter()
        .filter(|named| named.specifier == specifier)
        .map(|named| named.name.clone())
        .collect()
}
