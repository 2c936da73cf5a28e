//! What an ES module imports and exports, which QuickJS does not tell.

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};
use std::path::Path;
use std::rc::Rc;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{BindingPattern, Expression, Program};
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::{SourceType, Span};
use oxc::syntax::module_record::{ExportExportName, ExportImportName, ImportImportName};

use super::Source;
use super::resolve::{file_of, is_on_disk};
use crate::plugin::embedded::{self, DSH_SCOPE};
use crate::script::Nesting;

pub(super) struct Named {
    pub specifier: String,
    pub name: String,
    pub line: usize,
}

#[derive(Default)]
pub(super) struct Outline {
    /// The specifiers of its `import` and `export ... from` statements.
    pub requests: HashSet<String>,
    /// The specifiers of its `import()` calls, where they are literals.
    pub dynamic: Vec<String>,
    /// The specifiers of its `export * from` statements.
    pub stars: Vec<String>,
    pub imports: Vec<Named>,
    /// What it reads from an `import * as` of one of dsh's modules.
    pub members: Vec<Named>,
    pub exports: HashSet<String>,
}

thread_local! {
    static OUTLINES: RefCell<HashMap<String, Rc<Outline>>> = RefCell::default();
}

impl Outline {
    /// Empty for anything but a readable ES module.
    pub(super) fn of(module: &str) -> Rc<Self> {
        OUTLINES.with_borrow(|outlines| outlines.get(module).cloned()).unwrap_or_else(|| {
            let source = if is_on_disk(module) {
                Source::read(file_of(module), None).ok()
            } else {
                embedded::source(module).map(Source::Module)
            };
            match source {
                Some(Source::Module(text)) => Self::remember(module, &text),
                _ => Rc::default(),
            }
        })
    }

    /// Notes the text that a module is about to be compiled from. Linking dsh's modules will ask for its outline.
    pub(super) fn refresh(module: &str, text: &str) {
        OUTLINES.with_borrow_mut(|outlines| outlines.remove(module));
        if text.contains(DSH_SCOPE) {
            Self::remember(module, text);
        }
    }

    fn remember(module: &str, text: &str) -> Rc<Self> {
        let nesting = Nesting::measure(Path::new(module), text);
        let outline = Rc::new(nesting.map(|it| it.with_stack(|| Self::parse(text))).unwrap_or_default());
        OUTLINES.with_borrow_mut(|outlines| outlines.insert(module.to_owned(), outline.clone()));
        outline
    }

    fn parse(text: &str) -> Self {
        let allocator = Allocator::default();
        let parsed = Parser::new(&allocator, text, SourceType::mjs()).parse();
        let (record, mut outline) = (&parsed.module_record, Self::default());
        // A bundle has imports all through its megabytes, so counting lines from the start for each would take seconds.
        let line_ends: Vec<usize> = text.match_indices('\n').map(|(at, _)| at).collect();
        let named = |specifier: &str, name: &str, span: Span| Named {
            specifier: specifier.to_owned(),
            name: name.to_owned(),
            line: 1 + line_ends.partition_point(|&end| end < span.start as usize),
        };
        let mut namespaces = HashMap::new();
        for entry in &record.import_entries {
            let specifier = entry.module_request.name.as_str();
            match &entry.import_name {
                ImportImportName::Name(it) => outline.imports.push(named(specifier, &it.name, it.span)),
                ImportImportName::Default(span) => outline.imports.push(named(specifier, "default", *span)),
                ImportImportName::NamespaceObject if specifier.starts_with(DSH_SCOPE) => {
                    namespaces.insert(entry.local_name.span.start, specifier);
                }
                ImportImportName::NamespaceObject => {}
            }
        }
        for entry in record.local_export_entries.iter().chain(record.indirect_export_entries.iter()) {
            if let (Some(from), ExportImportName::Name(it)) = (&entry.module_request, &entry.import_name) {
                outline.imports.push(named(&from.name, &it.name, it.span));
            }
            outline.exports.insert(match &entry.export_name {
                ExportExportName::Name(it) => it.name.to_string(),
                _ => "default".to_owned(),
            });
        }
        outline.requests.extend(record.requested_modules.keys().map(ToString::to_string));
        let stars = record.star_export_entries.iter().filter_map(|entry| entry.module_request.as_ref());
        outline.stars.extend(stars.map(|from| from.name.to_string()));
        let arguments = record.dynamic_imports.iter().map(|call| call.module_request.source_text(text));
        let literals = arguments.filter_map(|code| code.strip_prefix(QUOTES)?.strip_suffix(QUOTES));
        outline.dynamic.extend(literals.filter(|literal| !literal.contains("${")).map(str::to_owned));
        if !namespaces.is_empty() {
            for_each_member(&parsed.program, |declared_at, name, span| {
                let specifier = namespaces.get(&declared_at);
                outline.members.extend(specifier.map(|specifier| named(specifier, name, span)));
            });
        }
        outline
    }
}

const QUOTES: [char; 3] = ['\'', '"', '`'];

/// Reports each `object.name` and `const { name } = object`, with the offset at which `object` is declared.
fn for_each_member<'a>(program: &'a Program<'a>, mut report: impl FnMut(u32, &str, Span)) {
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(program).semantic;
    let scoping = semantic.scoping();
    let declaration_of = |object: &Expression<'_>| {
        let Expression::Identifier(object) = object else { return None };
        Some(scoping.symbol_span(scoping.get_reference(object.reference_id()).symbol_id()?).start)
    };
    for node in semantic.nodes().iter() {
        match node.kind() {
            AstKind::StaticMemberExpression(member) => {
                if let Some(object) = declaration_of(&member.object) {
                    report(object, member.property.name.as_str(), member.span);
                }
            }
            AstKind::VariableDeclarator(variable) => {
                if let BindingPattern::ObjectPattern(pattern) = &variable.id
                    && let Some(object) = variable.init.as_ref().and_then(declaration_of)
                {
                    for name in pattern.properties.iter().filter_map(|property| property.key.static_name()) {
                        report(object, &name, pattern.span);
                    }
                }
            }
            _ => {}
        }
    }
}
