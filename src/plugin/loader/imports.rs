//! Records the import graph and finds import lines, because QuickJS reports neither when an import fails.

use std::cell::RefCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use indexmap::IndexSet;
use oxc::allocator::Allocator;
use oxc::parser::Parser;
use oxc::span::{SourceType, Span};
use oxc::syntax::module_record::{ExportImportName, ImportImportName};
use serde::Serialize;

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
            let mut named = named_imports(&read_text(file).ok()?).into_iter();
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
        let Ok(source) = read_text(file) else { continue };
        let named = named_imports(&source);
        reached.files.insert(file.to_owned());
        IMPORTS.with_borrow(|imports| {
            for Import { specifier, module, .. } in
                imports.iter().filter(|import| import.importer == importer)
            {
                if is_on_disk(module) {
                    modules.insert(module.clone());
                    continue;
                }
                for Named { name, line, .. } in named.iter().filter(|named| named.specifier == *specifier) {
                    reached.names.push([format!("{}:{line}", file.display()), module.clone(), name.clone()]);
                }
            }
        });
    }
    reached
}

pub(super) fn names_from(file: &Path, specifier: &str) -> Vec<String> {
    let named = named_imports(&read_text(file).unwrap_or_default());
    named.into_iter().filter(|named| named.specifier == specifier).map(|named| named.name).collect()
}

struct Named {
    specifier: String,
    name: String,
    line: usize,
}

fn named_imports(source: &str) -> Vec<Named> {
    let allocator = Allocator::default();
    let record = Parser::new(&allocator, source, SourceType::ts().with_module(true)).parse().module_record;
    let named = |specifier: &str, name: &str, span: Span| Named {
        specifier: specifier.to_owned(),
        name: name.to_owned(),
        line: line_at(source, span.start as usize),
    };
    let imported = record.import_entries.iter().filter_map(|entry| match &entry.import_name {
        ImportImportName::Name(import) => Some(named(&entry.module_request.name, &import.name, import.span)),
        ImportImportName::Default(span) => Some(named(&entry.module_request.name, "default", *span)),
        ImportImportName::NamespaceObject => None,
    });
    let reexports = record.indirect_export_entries.iter().filter_map(|entry| match &entry.import_name {
        ExportImportName::Name(import) => {
            Some(named(&entry.module_request.as_ref()?.name, &import.name, import.span))
        }
        _ => None,
    });
    imported.chain(reexports).collect()
}
