//! Evaluates the `!!js` expressions in config. They run once, when their row mounts, in the order written.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::agent::{Host, Scope};
use crate::base::{Environment, Problem};
use crate::config::{Kind, Node};
use crate::plugin::Plugins;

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
        let value = Plugins::of(host).evaluate(&source, scope, base).await;
        values.push(value.map_err(|failure| {
            Problem::new(format!("{subject}: !!js failed: {}", failure.message)).at(&at)
        })?);
    }
    let mut values = values.into_iter();
    node.to_json(&mut |_| Ok(values.next().flatten()))
}

/// Evaluates one expression on its own, to explain it.
pub(crate) async fn evaluate(
    env: &Arc<Environment>,
    base: &Path,
    expression: &Node,
) -> Result<Option<Value>, Problem> {
    let host = Host::new(env.clone());
    compute(&host, &host.scope, base, expression, "the expression").await
}
