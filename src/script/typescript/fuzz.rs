//! The fuzz check for the lines of compiled TypeScript.

use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::Program;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use oxc::transformer::{TransformOptions, Transformer};

use super::{line_at, strip_types};
use crate::script::Nesting;

/// Checks that moving line breaks changes no meaning, that each call stays on its line, and that an error names a line
/// that exists.
pub(crate) fn typescript(bytes: &[u8]) -> bool {
    let (path, source) = (Path::new("input.ts"), String::from_utf8_lossy(bytes));
    let Ok(nesting) = Nesting::measure(path, &source) else { return false };
    nesting.with_stack(|| match strip_types(path, &source, true) {
        Ok(stripped) => compare(path, &source, &stripped),
        Err(fault) => {
            assert!((1..=source.split('\n').count()).contains(&(fault.line.unwrap() as usize)));
            false
        }
    })
}

fn compare(path: &Path, source: &str, stripped: &str) -> bool {
    let allocator = Allocator::default();
    let mut program = Parser::new(&allocator, source, SourceType::ts().with_module(true)).parse().program;
    let written = names(&program, false);
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&program).semantic.into_scoping();
    let _ = Transformer::new(&allocator, path, &TransformOptions::default())
        .build_with_scoping(scoping, &mut program);
    program.hashbang = None;
    let plain = print(&program);
    // oxc lets some mistakes through, which QuickJS then reports.
    let Some(expected) = parse(&allocator, &plain) else { return false };
    let actual = parse(&allocator, stripped).unwrap_or_else(|| panic!("this does not parse: {stripped}"));
    assert_eq!(print(&actual), print(&expected));
    // Editors do not agree on whether these end a line.
    if !source.replace("\r\n", "\n").contains(['\r', '\u{2028}', '\u{2029}']) {
        // `import a = require('b')` gains a call.
        for call in names(&actual, true).iter().filter(|(name, _)| name != "require") {
            assert!(written.contains(call), "{call:?} has moved: {stripped}");
        }
    }
    true
}

fn parse<'a>(allocator: &'a Allocator, code: &'a str) -> Option<Program<'a>> {
    let parsed = Parser::new(allocator, code, SourceType::mjs()).parse();
    let is_valid = parsed.diagnostics.errors().next().is_none();
    is_valid.then_some(parsed.program)
}

fn print(program: &Program) -> String {
    let options = CodegenOptions { comments: CommentOptions::disabled(), ..CodegenOptions::default() };
    Codegen::new().with_options(options).build(program).code
}

/// Each use of a variable, with its line. Calls in a field without a value do not count, since its line is not kept.
fn names(program: &Program, only_in_calls: bool) -> Vec<(String, usize)> {
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(program).semantic;
    let nodes = semantic.nodes();
    let is_bare_field = |kind| matches!(kind, AstKind::PropertyDefinition(field) if field.value.is_none());
    let uses = nodes.iter().filter_map(|node| {
        let AstKind::IdentifierReference(name) = node.kind() else { return None };
        let parent = nodes.parent_kind(node.id());
        let is_called = matches!(parent, AstKind::CallExpression(call) if call.span.start == name.span.start);
        let counts = !only_in_calls || (is_called && !nodes.ancestor_kinds(node.id()).any(is_bare_field));
        counts.then(|| (name.name.to_string(), line_at(program.source_text, name.span.start as usize)))
    });
    uses.collect()
}
