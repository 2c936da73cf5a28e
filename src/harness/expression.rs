//! Evaluates the `!!js` expressions in config. They run once, when their row mounts, in the order written.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::agent::{Host, Scope};
use crate::base::os::{SYSTEM, System};
use crate::base::{Environment, Problem};
use crate::config::{Kind, Node, Row};
use crate::plugin::{Plugins, ProfileRows};

/// The value of `node`, or `None` if it is an expression that gives `undefined`.
pub(super) async fn compute(
    host: &Arc<Host>,
    scope: &Scope,
    base: &Path,
    node: &Node,
    subject: &str,
) -> Result<Option<Value>, Problem> {
    let mut expressions = Vec::new();
    node.to_json(&mut |expression| {
        expressions.push(expression.clone());
        Ok::<_, Problem>(None)
    })?;
    let mut values = Vec::new();
    for Node { kind, at } in expressions {
        let Kind::Js(source) = kind else { continue };
        if let Some(holds) = platform_test(&source) {
            values.push(Some(holds.into()));
            continue;
        }
        let value = Plugins::of(host).evaluate(&source, scope, base).await;
        values.push(value.map_err(|failure| {
            Problem::new(format!("{subject}: !!js failed: {}", failure.message)).at(&at)
        })?);
    }
    let mut values = values.into_iter();
    node.to_json(&mut |_| Ok(values.next().flatten()))
}

/// The source of each expression in `node`, in the order written.
pub(super) fn sources(node: &Node) -> Vec<&str> {
    match &node.kind {
        Kind::Js(source) => vec![source.trim()],
        Kind::List(items) => items.iter().flat_map(sources).collect(),
        Kind::Map(entries) => entries.iter().flat_map(|entry| sources(&entry.value)).collect(),
        Kind::Scalar(_) => Vec::new(),
    }
}

/// Whether an expression in `node` has `service` as a whole identifier, as in `ctx.NAME` or `ctx.get('NAME')`.
pub(super) fn reads_service(node: &Node, service: &str) -> bool {
    let is_identifier = |c: char| c.is_alphanumeric() || c == '_' || c == '$';
    sources(node).into_iter().any(|source| {
        source.match_indices(service).any(|(at, _)| {
            !source[..at].ends_with(is_identifier) && !source[at + service.len()..].starts_with(is_identifier)
        })
    })
}

/// JavaScript's truthiness, since `disabled: !!js process.env.CI` is a natural thing to write.
pub(super) fn is_truthy(value: &Value) -> bool {
    !(value.is_null() || *value == false || *value == "" || value.as_f64() == Some(0.0))
}

/// Whether the row is disabled, or has an expression that could disable it. This runs no JavaScript.
pub(super) fn may_be_disabled(row: &Row) -> bool {
    row.disabled.as_ref().is_some_and(|flag| match &flag.kind {
        Kind::Scalar(value) => is_truthy(value),
        Kind::Js(source) => platform_test(source).unwrap_or(true),
        Kind::List(_) | Kind::Map(_) => true,
    })
}

/// The value of an expression such as `process.platform === 'win32'`. The built-in rows choose a shell with these,
/// so they must not start the JavaScript thread.
fn platform_test(source: &str) -> Option<bool> {
    let (is_equal, name) = match source.trim().strip_prefix("process.platform ")?.split_once(' ')? {
        ("===", name) => (true, name),
        ("!==", name) => (false, name),
        _ => return None,
    };
    let system = match name {
        "'linux'" => System::Linux,
        "'darwin'" => System::MacOs,
        "'win32'" => System::Windows,
        _ => return None,
    };
    Some((system == SYSTEM) == is_equal)
}

/// Evaluates one expression on its own, to explain it.
pub(super) async fn evaluate(
    env: &Arc<Environment>,
    rows: &ProfileRows,
    base: &Path,
    expression: &Node,
) -> Result<Option<Value>, Problem> {
    let host = Host::new(env.clone());
    host.scope.add(rows.clone());
    compute(&host, &host.scope, base, expression, "the expression").await
}
