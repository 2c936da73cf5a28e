//! Compiles TypeScript to JavaScript and keeps line numbers, so that stack traces need no source map.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;

use std::iter::Peekable;
use std::path::Path;
use std::vec;

use oxc::allocator::Allocator;
use oxc::ast::AstKind;
use oxc::codegen::{Codegen, CodegenOptions, CommentOptions};
use oxc::diagnostics::Diagnostics;
use oxc::parser::Parser;
use oxc::semantic::SemanticBuilder;
use oxc::span::{SourceType, Span};
use oxc::transformer::{TransformOptions, Transformer};

use super::Fault;

/// A line break after one of these words changes what the code means.
const JOINED_TO_NEXT: [&str; 7] = ["return", "throw", "yield", "async", "break", "continue", "using"];

/// The line, from 1, that holds a byte.
pub(crate) fn line_at(source: &str, offset: usize) -> usize {
    1 + source.bytes().take(offset).filter(|&byte| byte == b'\n').count()
}

pub(crate) fn strip_types(path: &Path, source: &str, is_module: bool) -> Result<String, Fault> {
    let check = |diagnostics: &Diagnostics| {
        let Some(error) = diagnostics.errors().next() else { return Ok(()) };
        let offset = error.labels.iter().map(|label| label.offset()).max().unwrap_or(0);
        let help = error.help.as_ref().map(|help| format!(" ({help})")).unwrap_or_default();
        let line = Some(line_at(source, offset as usize) as u32);
        Err(Fault { message: format!("{}{help}", error.message), file: path.display().to_string(), line })
    };
    let allocator = Allocator::default();
    let kind =
        if is_module { SourceType::ts().with_module(true) } else { SourceType::ts().with_script(true) };
    let mut parsed = Parser::new(&allocator, source, kind).parse();
    check(&parsed.diagnostics)?;
    let scoping = SemanticBuilder::new().with_enum_eval(true).build(&parsed.program).semantic.into_scoping();
    let transformer = Transformer::new(&allocator, path, &TransformOptions::default());
    check(&transformer.build_with_scoping(scoping, &mut parsed.program).diagnostics)?;

    parsed.program.hashbang = None;
    let options = CodegenOptions {
        comments: CommentOptions::disabled(),
        source_map_path: Some(path.to_owned()),
        ..CodegenOptions::default()
    };
    let printed = Codegen::new().with_options(options).build(&parsed.program);
    let tokens = printed.map.iter().flat_map(|map| map.get_tokens());
    let mut origins =
        tokens.map(|token| ((token.get_dst_line(), token.get_dst_col()), token.get_src_line())).peekable();
    Ok(restore_lines(&printed.code, |position| {
        std::iter::from_fn(|| origins.next_if(|(start, _)| *start <= position)).last().map(|(_, line)| line)
    }))
}

/// Drops the printer's line breaks and puts back the author's. `origin` is asked about each line and UTF-16 column
/// in turn, and gives the source line of a token that starts there.
fn restore_lines(code: &str, mut origin: impl FnMut((u32, u32)) -> Option<u32>) -> String {
    let (mut in_template, mut in_bare_field) = template_and_field_spans(code);
    let (mut restored, mut restored_line) = (String::with_capacity(code.len()), 0);
    let (mut line, mut column) = (0, 0);
    for (offset, character) in code.char_indices() {
        let is_text = in_template.covers(offset);
        let wanted = origin((line, column))
            .filter(|_| !is_text && is_word(character) && !in_bare_field.covers(offset));
        if let Some(wanted) = wanted.filter(|&wanted| wanted > restored_line) {
            restored.insert_str(break_point(&restored), &"\n".repeat((wanted - restored_line) as usize));
            restored_line = wanted;
        }
        let ends_line = matches!(character, '\n' | '\u{2028}' | '\u{2029}');
        (line, column) =
            if ends_line { (line + 1, 0) } else { (line, column + character.len_utf16() as u32) };
        restored_line += u32::from(ends_line && is_text);
        restored.push(if character == '\n' && !is_text { ' ' } else { character });
    }
    restored
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || matches!(character, '_' | '$' | '#')
}

/// The last place in `code` where a line may break.
fn break_point(code: &str) -> usize {
    let trimmed = code.trim_end_matches(' ');
    let before_word = trimmed.trim_end_matches(is_word);
    if JOINED_TO_NEXT.contains(&&trimmed[before_word.len()..]) {
        break_point(before_word)
    } else {
        code.len()
    }
}

/// Spans that do not overlap, queried in increasing order of offset.
struct SortedSpans(Peekable<vec::IntoIter<Span>>);

impl SortedSpans {
    fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| span.start);
        Self(spans.into_iter().peekable())
    }

    fn covers(&mut self, offset: usize) -> bool {
        while self.0.next_if(|span| span.end as usize <= offset).is_some() {}
        self.0.peek().is_some_and(|span| span.start as usize <= offset)
    }
}

/// The literal parts of templates, where white space is content, and the fields without a value.
/// Parameter properties become such fields at the top of their class, ahead of code from earlier lines.
fn template_and_field_spans(code: &str) -> (SortedSpans, SortedSpans) {
    let allocator = Allocator::default();
    let program = Parser::new(&allocator, code, SourceType::mjs()).parse().program;
    let semantic = SemanticBuilder::new().with_build_nodes(true).build(&program).semantic;
    let (mut texts, mut fields) = (Vec::new(), Vec::new());
    for node in semantic.nodes().iter() {
        match node.kind() {
            AstKind::TemplateElement(text) => texts.push(text.span),
            AstKind::PropertyDefinition(field) if field.value.is_none() => fields.push(field.span),
            _ => {}
        }
    }
    (SortedSpans::new(texts), SortedSpans::new(fields))
}
