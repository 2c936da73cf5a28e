//! Computes config. Expressions run once, when their row mounts, in the order written.

use std::path::Path;
use std::sync::{Arc, OnceLock};

use serde_json::Value;

use crate::agent::Host;
use crate::config::{Environment, Kind, Node, Problem};
use crate::plugin::Port;

/// The plugin thread of a host, started on first use.
#[derive(Default)]
struct Thread(OnceLock<Port>);

impl Drop for Thread {
    fn drop(&mut self) {
        self.0.get().into_iter().for_each(Port::close);
    }
}

pub(super) fn port(host: &Host) -> Port {
    host.scope.state::<Thread>().0.get_or_init(|| Port::start(host.env.clone())).clone()
}

/// The value of `node`, or `None` if it is an expression that gives `undefined`.
pub(super) async fn compute(
    host: &Host,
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
        let value = port(host).evaluate(&source, base).await;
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
    compute(&Host::new(env.clone()), base, expression, "the expression").await
}
