//! Builds a [`Node`] tree from YAML events. serde_yaml will not do: it drops `!!js` and has no positions.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use granit_parser::{ErrorKind, Event, Marker, Parser, ScalarStyle, Span, Tag};
use serde_json::{Number, Value};

use super::{Entry, Kind, Node};
use crate::base::{Position, Problem, SourceFile};

/// The tree takes many times the memory of its text.
const MAX_BYTES: usize = 8 << 20;
const MAX_DEPTH: usize = 64;
/// How much aliases may copy in one file, counting a node as its text plus [`NODE_WEIGHT`].
const ALIAS_BUDGET: usize = 16 << 20;
const NODE_WEIGHT: usize = 128;

impl SourceFile {
    /// The file's one document; null when it has none.
    pub(crate) fn parse(self: &Arc<Self>) -> Result<Node, Problem> {
        if self.text.len() > MAX_BYTES {
            let cause = format!("{} is larger than the limit of {} MiB for YAML", self.name, MAX_BYTES >> 20);
            return Err(Problem::new(cause));
        }
        let events = Parser::new_from_str(&self.text).map(|event| {
            event.map_err(|error| {
                let at = position(self, error.marker());
                match error.kind() {
                    ErrorKind::RecursionLimitExceeded => too_deep(&at),
                    _ => invalid(error.info(), &at),
                }
            })
        });
        let mut builder = Builder { file: self, events, anchors: HashMap::new(), copied: 0 };
        let mut documents = Vec::new();
        while let Some(built) = builder.next_node(0)? {
            documents.extend(Some(built.node).filter(|node| !node.is_null()));
        }
        if let Some(second) = documents.get(1) {
            let problem = Problem::new("the file holds more than one YAML document").at(&second.at);
            return Err(problem.fix("remove the `---` line above this one"));
        }
        Ok(documents
            .pop()
            .unwrap_or(Node { kind: Kind::Scalar(Value::Null), at: Position::line_of(self, 1) }))
    }

    /// For a file that holds a list. One that is blank, or all comments, holds an empty list.
    pub(crate) fn parse_list(self: &Arc<Self>) -> Result<Node, Problem> {
        self.parse()
            .map(|node| if node.is_null() { Node { kind: Kind::List(Vec::new()), ..node } } else { node })
    }
}

fn position(file: &Arc<SourceFile>, marker: &Marker) -> Position {
    Position { file: file.clone(), line: marker.line(), column: marker.col() }
}

#[derive(Clone)]
struct Built {
    node: Node,
    weight: usize,
    height: usize,
}

struct Builder<'a, I> {
    file: &'a Arc<SourceFile>,
    events: I,
    anchors: HashMap<usize, Built>,
    copied: usize,
}

impl<'a, I: Iterator<Item = Result<(Event<'a>, Span), Problem>>> Builder<'a, I> {
    /// The next node, or `None` at the end of the enclosing collection or of the file.
    fn next_node(&mut self, depth: usize) -> Result<Option<Built>, Problem> {
        let (event, span) = loop {
            match self.events.next().transpose()? {
                Some((event, span)) if event.is_node() => break (event, span),
                None | Some((Event::SequenceEnd { .. } | Event::MappingEnd { .. }, _)) => return Ok(None),
                Some(_) => {}
            }
        };
        let at = position(self.file, &span.tag_start().unwrap_or(span.start));
        check_depth(depth, &at)?;
        let built = if let Some(anchor) = event.alias_id() {
            let built = self.copy(anchor, &at)?;
            check_depth(depth + built.height, &at)?;
            built
        } else if let Some((text, style)) = event.scalar() {
            let kind = scalar(text, style, event.tag(), &at)?;
            Built { node: Node { kind, at }, weight: NODE_WEIGHT + text.len(), height: 0 }
        } else {
            self.collection(&event, at, depth)?
        };
        if let Some(anchor) = event.anchor_id() {
            self.charge(&built, &built.node.at)?;
            self.anchors.insert(anchor, built.clone());
        }
        Ok(Some(built))
    }

    fn collection(&mut self, start: &Event<'_>, at: Position, depth: usize) -> Result<Built, Problem> {
        let is_map = matches!(start, Event::MappingStart { .. });
        if let Some(tag) =
            start.tag().filter(|tag| !tag.is_yaml_core_schema_tag(if is_map { "map" } else { "seq" }))
        {
            let problem = Problem::new(format!("the tag {} cannot go on a list or a map", tag.original()));
            return Err(problem.at(&at).fix("quote an expression that starts with [ or {"));
        }
        let (mut items, mut weight, mut height) = (Vec::new(), NODE_WEIGHT, 0);
        while let Some(item) = self.next_node(depth + 1)? {
            weight += item.weight;
            height = height.max(item.height + 1);
            items.push(item.node);
        }
        let kind = if is_map { Kind::Map(pair(items)?) } else { Kind::List(items) };
        Ok(Built { node: Node { kind, at }, weight, height })
    }

    fn copy(&mut self, anchor: usize, at: &Position) -> Result<Built, Problem> {
        let inside = || Problem::new("an alias cannot stand inside the value that it names").at(at);
        let built = self.anchors.get(&anchor).ok_or_else(inside)?.clone();
        self.charge(&built, at)?;
        Ok(built)
    }

    fn charge(&mut self, built: &Built, at: &Position) -> Result<(), Problem> {
        self.copied += built.weight;
        if self.copied > ALIAS_BUDGET {
            let cause = format!("aliases expand this file past the limit of {} MiB", ALIAS_BUDGET >> 20);
            return Err(Problem::new(cause).at(at).fix("use fewer aliases of aliases"));
        }
        Ok(())
    }
}

fn check_depth(depth: usize, at: &Position) -> Result<(), Problem> {
    if depth > MAX_DEPTH { Err(too_deep(at)) } else { Ok(()) }
}

fn invalid(cause: impl std::fmt::Display, at: &Position) -> Problem {
    let problem = Problem::new(format!("invalid YAML: {cause}")).at(at);
    if at.file.text.lines().nth(at.line.saturating_sub(1)).is_some_and(|line| line.contains("!!js ")) {
        return problem
            .fix("YAML reads an expression before JavaScript does, so quote it: !!js \"a ? b : c\"");
    }
    problem
}

fn too_deep(at: &Position) -> Problem {
    Problem::new(format!("values are nested past the limit of {MAX_DEPTH} levels")).at(at)
}

fn pair(items: Vec<Node>) -> Result<Vec<Entry>, Problem> {
    let (mut entries, mut seen) = (Vec::<Entry>::new(), HashSet::new());
    let mut items = items.into_iter();
    while let (Some(Node { kind, at }), Some(value)) = (items.next(), items.next()) {
        let key = match kind {
            Kind::Scalar(Value::String(key)) => key,
            Kind::Scalar(other) => other.to_string(),
            _ => {
                return Err(Problem::new("a key must be plain text")
                    .at(&at)
                    .fix("quote a value that holds `: ` or `{{`"));
            }
        };
        if !seen.insert(key.clone()) {
            let mut problem = Problem::new(format!("the key `{key}` is given twice")).at(&at);
            problem
                .places
                .extend(entries.iter().find(|entry| entry.key == key).map(|entry| entry.at.clone()));
            return Err(problem.fix("keep one of them"));
        }
        entries.push(Entry { key, at, value });
    }
    Ok(entries)
}

fn scalar(text: &str, style: ScalarStyle, tag: Option<&Tag>, at: &Position) -> Result<Kind, Problem> {
    let Some(tag) = tag else {
        return Ok(Kind::Scalar(if matches!(style, ScalarStyle::Plain { .. }) {
            plain(text)
        } else {
            text.into()
        }));
    };
    match tag.suffix_in_namespace("tag:yaml.org,2002:").as_deref() {
        Some("js") => Ok(Kind::Js(text.to_owned())),
        Some("str") => Ok(Kind::Scalar(text.into())),
        Some("int" | "float" | "bool" | "null") => Ok(Kind::Scalar(plain(text))),
        _ => Err(Problem::new(format!("unknown tag {}", tag.original())).at(at).fix(
            "an expression is tagged !!js, with two exclamation marks; quote text that starts with one",
        )),
    }
}

/// What an unquoted scalar means. As in dsh, `yes` and dates are strings.
pub(super) fn plain(text: &str) -> Value {
    match text {
        "" | "~" | "null" | "Null" | "NULL" => Value::Null,
        "true" | "True" | "TRUE" => Value::Bool(true),
        "false" | "False" | "FALSE" => Value::Bool(false),
        _ => number(text).map_or_else(|| text.into(), Value::Number),
    }
}

fn number(text: &str) -> Option<Number> {
    let in_radix = |prefix, radix| u64::from_str_radix(text.strip_prefix(prefix)?, radix).ok();
    let integer = in_radix("0x", 16).or_else(|| in_radix("0o", 8)).or_else(|| text.parse().ok());
    let float = || text.parse().ok().and_then(Number::from_f64);
    integer.map(Number::from).or_else(|| text.parse::<i64>().ok().map(Number::from)).or_else(float)
}
