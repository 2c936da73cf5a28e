//! Tells CommonJS from ES modules, and finds the names that it exports. `js/node/internal/require.js` runs it.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::fmt::Write;
use std::path::Path;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::ast::ast::{CallExpression, Expression, MemberExpression, ObjectPropertyKind};
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::SourceType;
use serde_json::Value;

use super::{Source, resolve};
use crate::base::read_text;
use crate::plugin::port::to_json;
use crate::script::Nesting;

/// For a `.js` file. Module syntax makes it an ES module whatever `package.json` says, which is more than Node allows.
pub(super) fn is_commonjs(path: &Path, source: &str) -> bool {
    let manifest = path.ancestors().skip(1).take_while(|folder| !folder.ends_with("node_modules"));
    let manifest = manifest.filter_map(|folder| read_text(&folder.join("package.json")).ok()).next();
    if manifest
        .and_then(|text| serde_json::from_str::<Value>(&text).ok())
        .is_some_and(|json| json["type"] == "module")
    {
        return false;
    }
    let allocator = Allocator::default();
    let parse = |kind| Parser::new(&allocator, source, kind).parse();
    let (script, module) = (parse(SourceType::cjs()), || parse(SourceType::mjs()));
    let has_errors = |parsed: &oxc::parser::ParserReturn<'_>| parsed.diagnostics.errors().next().is_some();
    // Source that parses only as a module, such as with top-level `await`, is a module.
    !script.module_record.has_module_syntax && (!has_errors(&script) || has_errors(&module()))
}

/// An ES module that requires the file. Imports link before anything runs, so the names come from the source.
pub(super) fn facade(path: &Path, source: &str) -> String {
    let mut names = BTreeSet::new();
    gather(&path.to_string_lossy(), source, &mut names, &mut HashSet::new());
    let mut facade = format!(
        "import {{ load }} from 'qdsh:node/internal/require.js'; const all = load({}); export default all;",
        to_json(&path.to_string_lossy())
    );
    for (index, name) in names.iter().filter(|name| *name != "default").map(to_json).enumerate() {
        let _ = write!(facade, "const _{index} = all?.[{name}]; export {{ _{index} as {name} }};");
    }
    facade
}

fn gather(file: &str, source: &str, names: &mut BTreeSet<String>, seen: &mut HashSet<String>) {
    let Ok(nesting) = Nesting::measure(Path::new(file), source) else { return };
    let exports = nesting.with_stack(|| Exports::of(source));
    names.extend(exports.names);
    for other in
        exports.reexports.iter().filter_map(|specifier| resolve::find(specifier, file, "require").ok())
    {
        if seen.insert(other.clone())
            && let Ok(Source::CommonJs(source)) = Source::read(Path::new(&other), None)
        {
            gather(&other, &source, names, seen);
        }
    }
}

#[derive(Default)]
struct Exports {
    names: Vec<String>,
    /// The specifiers of the modules that this one re-exports in full.
    reexports: Vec<String>,
    /// The specifier behind each `var name = require(specifier)`.
    required: HashMap<String, String>,
}

impl Exports {
    fn of(source: &str) -> Self {
        let allocator = Allocator::default();
        let program = Parser::new(&allocator, source, SourceType::cjs()).parse().program;
        let mut exports = Self::default();
        for node in SemanticBuilder::new().with_build_nodes(true).build(&program).semantic.nodes().iter() {
            match node.kind() {
                AstKind::AssignmentExpression(assignment) => {
                    if let Some(target) = assignment.left.as_member_expression() {
                        exports.assigned(target, assignment.right.without_parentheses());
                    }
                }
                AstKind::CallExpression(call) => exports.called(call).unwrap_or_default(),
                AstKind::VariableDeclarator(variable) => {
                    let name = variable.id.get_identifier_name().map(|name| name.to_string());
                    exports.required.extend(name.zip(variable.init.as_ref().and_then(specifier_of)));
                }
                _ => {}
            }
        }
        exports
    }

    fn assigned(&mut self, target: &MemberExpression<'_>, value: &Expression<'_>) {
        if is_exports(target.object()) {
            self.names.extend(target.static_property_name().map(str::to_owned));
        } else if target.is_specific_member_access("module", "exports") {
            self.reexports.extend(specifier_of(value));
            let Expression::ObjectExpression(object) = value else { return };
            for property in &object.properties {
                match property {
                    ObjectPropertyKind::ObjectProperty(own) => {
                        self.names.extend(own.key.static_name().map(String::from))
                    }
                    ObjectPropertyKind::SpreadProperty(spread) => {
                        self.reexports.extend(specifier_of(&spread.argument))
                    }
                }
            }
        }
    }

    /// Recognises the export helpers that TypeScript and Babel emit.
    fn called(&mut self, call: &CallExpression<'_>) -> Option<()> {
        let argument = |index: usize| call.arguments.get(index)?.as_expression();
        match (call.callee_name()?, argument(0)?, argument(1)) {
            ("defineProperty", target, Some(Expression::StringLiteral(name))) if is_exports(target) => {
                self.names.push(name.value.to_string());
            }
            ("__exportStar" | "__export", source, _) => self.reexports.extend(specifier_of(source)),
            ("keys", Expression::Identifier(source), _) => {
                self.reexports.push(self.required.get(source.name.as_str())?.clone())
            }
            _ => {}
        }
        Some(())
    }
}

fn is_exports(value: &Expression<'_>) -> bool {
    value.is_specific_id("exports") || value.is_specific_member_access("module", "exports")
}

fn specifier_of(value: &Expression<'_>) -> Option<String> {
    let Expression::CallExpression(call) = value else { return None };
    Some(call.common_js_require()?.value.to_string())
}
