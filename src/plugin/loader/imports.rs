//! Who imported what, and on which line. QuickJS tells neither when an import fails.

use std::cell::RefCell;
use std::path::Path;

use indexmap::IndexSet;
use oxc::allocator::Allocator;
use oxc::parser::Parser;
use oxc::span::SourceType;
use oxc::syntax::module_record::{ExportImportName, ImportImportName};

use super::resolve::file_of;
use crate::config::read_text;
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
            let line = line_of_name(&read_text(file).ok()?, &import.specifier, &name)?;
            Some(vec![format!("{}:{line}", file.display()), import.specifier.clone()])
        })
    })
}

fn line_of_name(source: &str, specifier: &str, name: &str) -> Option<usize> {
    let allocator = Allocator::default();
    let record = Parser::new(&allocator, source, SourceType::ts().with_module(true)).parse().module_record;
    let imports = record.import_entries.iter().filter(|entry| entry.module_request.name == specifier);
    let imported = imports.filter_map(|entry| match &entry.import_name {
        ImportImportName::Name(imported) if imported.name == name => Some(imported.span),
        ImportImportName::Default(span) if name == "default" => Some(*span),
        _ => None,
    });
    let passed_on = record.indirect_export_entries.iter().filter_map(|entry| match &entry.import_name {
        ExportImportName::Name(imported) if imported.name == name => {
            entry.module_request.as_ref().filter(|request| request.name == specifier).map(|_| imported.span)
        }
        _ => None,
    });
    imported.chain(passed_on).next().map(|span| line_at(source, span.start as usize))
}
