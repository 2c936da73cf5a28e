//! Installs packages into a profile, with no Node and without running any of their code.
//!
//! Everything is fetched and checked in memory first. Only then is the profile touched, in one step.

mod archive;
mod check;
mod download;
mod fetch;
mod files;
#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;
mod git;
mod npmrc;
mod package;
mod profile;
mod registry;
mod source;
mod transaction;
mod tree;
mod why;

use std::fmt::Display;
use std::path::Path;

use fetch::Fetcher;
pub(crate) use profile::TargetProfile;
pub(crate) use source::PackageRequest;
pub(crate) use tree::PackageTree;
pub(crate) use why::why;

use crate::base::{Environment, Problem};

/// Fetches each package and what it depends on.
pub(crate) async fn fetch(
    env: &Environment,
    target: &TargetProfile,
    all: &[PackageRequest],
) -> Result<Vec<PackageTree>, Problem> {
    let fetcher = Fetcher::new(env, &target.dir)?;
    let mut trees: Vec<PackageTree> = Vec::new();
    for wanted in all {
        let mut package = fetcher.fetch(&wanted.source).await?;
        let name = wanted.name.clone().unwrap_or_else(|| package.manifest.name.clone());
        // Some third-party bundles use dsh's npm scope. dsh's own packages, from the registry, were refused earlier.
        if package.manifest.patch().is_some() {
            source::check_name(&name)?;
        } else {
            source::check_installable(&name)?;
        }
        if trees.iter().any(|tree| tree.name == name) {
            return Err(Problem::new(format!("two of the sources are {name}")).fix("give one of them"));
        }
        if matches!(wanted.source, source::Source::Registry { .. }) && name != package.manifest.name {
            package.spec = format!("npm:{}@{}", package.manifest.name, package.spec);
        }
        check::usable(&package, &env.warnings)?;
        trees.push(PackageTree::resolve(&fetcher, name, package).await?);
    }
    Ok(trees)
}

fn cannot<E: Display>(verb: &str, path: &Path) -> impl Fn(E) -> Problem + use<E> {
    let what = format!("cannot {verb} {}", path.display());
    move |error| Problem::new(format!("{what}: {error}"))
}
