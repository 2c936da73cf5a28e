//! Mounts rows into a scope, and reports every one that fails.

use serde_json::json;

use crate::builtin::{Config, Mount, ROWS};
use crate::config::{Kind, Node, Problem, Problems, Row, current_name};

/// The name of a service that some row has provided.
#[derive(Clone, PartialEq)]
struct Provided(&'static str);

pub(super) async fn mount_all(rows: &[&Row], at: &Mount<'_>) -> Result<(), Problems> {
    let (mut problems, mut needs) = (Problems::default(), Vec::new());
    for row in rows {
        match mount(row, at).await {
            Ok(injects) => needs.extend(injects.into_iter().map(|service| (row, service))),
            Err(problem) => problems.0.push(problem),
        }
    }
    let provided = at.scope.all::<Provided>();
    for (row, service) in
        needs.into_iter().filter(|(_, service)| provided.iter().all(|known| known.0 != *service))
    {
        let cause =
            format!("the row `{}` waits for the service `{service}`, which no row provides", row.label());
        problems
            .0
            .push(Problem::new(cause).at(&row.at).fix("enable a row that provides it, or disable this one"));
    }
    problems.into_result()
}

/// Gives the services that the row needs.
async fn mount<'a>(row: &'a Row, at: &Mount<'_>) -> Result<Vec<&'a str>, Problem> {
    let subject = format!("the row `{}`", row.label());
    if row.disabled.as_ref().map(|flag| flag.read::<Option<bool>>(&subject)).transpose()?.flatten()
        == Some(true)
    {
        return Ok(Vec::new());
    }
    let kind = ROWS.iter().find(|kind| kind.name == current_name(&row.name)).ok_or_else(|| {
        Problem::new(format!("{subject}: qdsh has no row named {}", row.name))
            .at(&row.at)
            .suggesting(&row.name, ROWS.iter().map(|kind| kind.name))
    })?;
    let empty = Node { kind: Kind::Map(Vec::new()), at: row.at.clone() };
    let written = row.config.as_ref().unwrap_or(&empty);
    let value = written.read::<Option<_>>(&subject)?.unwrap_or(json!({}));
    (kind.mount)(Config { written, value, subject: &subject }, at).await?;
    for service in kind.provides {
        at.scope.home_of(Some(service)).add(Provided(service));
    }
    Ok(kind.injects.iter().copied().chain(row.inject.iter().map(String::as_str)).collect())
}
