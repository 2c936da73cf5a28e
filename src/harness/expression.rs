//! Evaluates the `!!js` expressions in config. They run once, when their row mounts, in the order written.

use std::path::Path;
use std::sync::Arc;

use serde_json::Value;

use crate::agent::{Host, Scope};
use crate::base::os::{SYSTEM, System};
use crate::base::{Environment, Problem};
use crate::config::{Kind, Node};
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

/// The value of an expression such as `process.platform === 'win32'`. The built-in rows choose a shell with these,
/// so they must not start the JavaScript thread.
pub(super) fn platform_test(source: &str) -> Option<bool> {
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
pub(crate) async fn evaluate(
    env: &Arc<Environment>,
    rows: &ProfileRows,
    base: &Path,
    expression: &Node,
) -> Result<Option<Value>, Problem> {
    let host = Host::new(env.clone());
    host.scope.add(rows.clone());
    compute(&host, &host.scope, base, expression, "the expression").await
}
