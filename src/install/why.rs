//! Says why a package is in a profile, from what is installed.

use std::collections::{BTreeSet, VecDeque};
use std::path::PathBuf;

use super::TargetProfile;
use super::package::{Manifest, resolve};
use super::source::{check_name, is_built_in};
use crate::base::Problem;

/// One line for each package that depends on `wanted`, with the shortest dependency chain from the profile.
pub(crate) fn why(target: &TargetProfile, wanted: &str) -> Result<Vec<String>, Problem> {
    let document = target.read()?;
    let is_layer = document.bundles.iter().any(|name| name == wanted);
    let mut lines = Vec::new();
    let mut seen = BTreeSet::<PathBuf>::new();
    let mut names = BTreeSet::new();
    let direct =
        document.dependencies.iter().map(|(name, spec)| (name.clone(), spec.as_str().unwrap_or("").into()));
    let mut queue =
        VecDeque::from([(target.dir.clone(), target.name.clone(), direct.collect::<Vec<(_, String)>>())]);
    while let Some((from, way, dependencies)) = queue.pop_front() {
        for (name, spec) in dependencies.into_iter().filter(|(name, _)| check_name(name).is_ok()) {
            let found = resolve(&from, &name).map(|dir| Manifest::read(&dir).map(|manifest| (dir, manifest)));
            let found = found.transpose()?;
            let version = found.as_ref().map_or("is not installed", |(_, manifest)| &manifest.version);
            let way = format!("{way} > {name} {version}").trim_end().to_owned();
            if name == wanted {
                let role = if is_layer && from == target.dir { ", a bundle" } else { "" };
                lines.push(format!("{way} (wanted as {spec}{role})"));
            }
            names.insert(name);
            if let Some((dir, manifest)) = found.filter(|(dir, _)| seen.insert(dir.clone())) {
                let needed = manifest.dependencies().into_iter().chain(manifest.peers());
                let next = needed.map(|(name, spec)| (name.into(), spec.into()));
                queue.push_back((dir, way, next.collect()));
            }
        }
    }
    if lines.is_empty() && is_layer {
        let note = if is_built_in(wanted) { "built in" } else { "not in `dependencies`" };
        lines.push(format!("{} > {wanted} (a bundle, {note})", target.name));
    }
    if lines.is_empty() {
        return Err(target.lacks(wanted).suggesting(wanted, names.iter().map(String::as_str)));
    }
    Ok(lines)
}
