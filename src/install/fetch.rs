//! Gets one package from its source.

use std::path::Path;

use super::download::shown;
use super::files::{Files, MAX_BYTES};
use super::package::{Body, MANIFEST, Manifest, Package, resolve};
use super::registry::Registry;
use super::source::{Placement, Source};
use super::{archive, cannot, git};
use crate::base::{Environment, Problem, os, read_at_most};

const NO_INSTALL_NEEDED: &str =
    "only a package is installed; name a plugin's file in a row of a patch, or a preset's folder in --preset";

pub(super) struct Fetcher<'a> {
    pub env: &'a Environment,
    registry: Registry,
}

impl<'a> Fetcher<'a> {
    pub(super) fn new(env: &'a Environment, profile: &Path) -> Result<Self, Problem> {
        Ok(Self { env, registry: Registry::new(env, profile)? })
    }

    pub(super) async fn fetch(&self, source: &Source) -> Result<Package, Problem> {
        match source {
            Source::Path(path, placement) => {
                let path = os::canonicalize(path).map_err(cannot("read", path))?;
                let fetched = if path.is_dir() { self.folder(&path, *placement) } else { tarball(&path) };
                fetched
                    .map_err(|problem| if is_loose(&path) { problem.fix(NO_INSTALL_NEEDED) } else { problem })
            }
            Source::Tarball(url) => unpack(&shown(url), &self.registry.download(url).await?, url.to_string()),
            Source::Git(repository) => {
                let bytes = git::archive(self.env, repository).await?;
                unpack(&git::shown(repository), &bytes, repository.spec.clone())
            }
            Source::Registry { name, selector } => {
                let release = self.registry.release(name, selector).await?;
                let package = unpack(name, &release.tarball, release.range)?;
                if package.manifest.name != *name {
                    return Err(Problem::new(format!("the registry sent {} for {name}", package.manifest)));
                }
                Ok(package)
            }
        }
    }

    fn folder(&self, dir: &Path, placement: Placement) -> Result<Package, Problem> {
        let manifest = Manifest::read(dir)?;
        let lacking: Vec<_> =
            manifest.dependencies().into_keys().filter(|name| resolve(dir, name).is_none()).collect();
        let lacks = format!("{} has no node_modules for {}", dir.display(), lacking.join(", "));
        let is_linked = match placement {
            Placement::Copy => false,
            _ if lacking.is_empty() => true,
            Placement::Link => {
                self.env.warnings.warn(format!("{lacks}; install them there"));
                true
            }
            Placement::LinkIfComplete => {
                self.env
                    .warnings
                    .warn(format!("{lacks}, so it is copied, not linked; add it again after an edit"));
                false
            }
        };
        for peer in manifest.peers().into_keys().filter(|name| is_linked && resolve(dir, name).is_none()) {
            let fix = format!("install it there, or add a copy as file:{}", os::slashed(dir));
            self.env.warnings.warn(format!("{manifest} lacks its peer dependency {peer}; {fix}"));
        }
        let (scheme, body) = if is_linked {
            ("link", Body::Link(dir.to_owned()))
        } else {
            ("file", Body::Files(Files::of_folder(dir).map_err(cannot("copy", dir))?))
        };
        Ok(Package {
            manifest,
            body,
            spec: format!("{scheme}:{}", os::slashed(dir)),
            folder: Some(dir.into()),
        })
    }
}

/// Whether `path` is a script, or a folder that is no package.
fn is_loose(path: &Path) -> bool {
    let is_script =
        path.extension().is_some_and(|it| ["js", "mjs", "cjs", "ts"].iter().any(|known| it == *known));
    if path.is_dir() { !path.join(MANIFEST).exists() } else { is_script }
}

fn tarball(path: &Path) -> Result<Package, Problem> {
    let bytes = match path.is_file() {
        true => read_at_most(path, MAX_BYTES),
        false => Err(std::io::Error::other("it is neither a folder nor a file")),
    };
    let name = path.display().to_string();
    unpack(&name, &bytes.map_err(cannot("read", path))?, format!("file:{}", os::slashed(path)))
}

fn unpack(origin: &str, bytes: &[u8], spec: String) -> Result<Package, Problem> {
    let body = Body::Files(archive::unpack(bytes).map_err(cannot("unpack", Path::new(origin)))?);
    let manifest = Manifest::parse(&body.text(origin, MANIFEST)?)?;
    Ok(Package { manifest, body, spec, folder: None })
}
