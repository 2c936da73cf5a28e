//! Lays out a package's dependencies as Node looks for them.
//!
//! They all go inside the package's own folder, so adding or removing one package never changes another.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fmt, fs, io};

use futures_util::{StreamExt, TryStreamExt, stream};
use nodejs_semver::Version;

use super::check;
use super::fetch::Fetcher;
use super::package::{Body, MANIFEST, MODULES, Package};
use super::source::{Placement, Source, check_name};
use crate::base::{Problem, os};

const MAX_PACKAGES: usize = 2000;
const MAX_TOTAL_BYTES: u64 = 1 << 30;
/// A dependency cycle between conflicting versions would nest for ever.
const MAX_NESTING: usize = 16;
const PARALLEL_FETCHES: usize = 8;

/// A package and all that it needs, in memory.
pub(crate) struct PackageTree {
    /// Its folder in the profile's `node_modules`.
    pub name: String,
    /// The package itself is first.
    nodes: Vec<Node>,
    /// Each folder that holds a package, relative to the profile, and its node unless it came bundled.
    taken: BTreeMap<PathBuf, Option<usize>>,
    bytes: u64,
}

struct Node {
    dir: PathBuf,
    source: Option<Source>,
    package: Package,
}

struct Need {
    name: String,
    source: Source,
    dir: PathBuf,
}

impl PackageTree {
    pub(super) async fn resolve(
        fetcher: &Fetcher<'_>,
        name: String,
        package: Package,
    ) -> Result<Self, Problem> {
        let dir = Path::new(MODULES).join(&name);
        let mut tree = Self { name, nodes: Vec::new(), taken: BTreeMap::new(), bytes: 0 };
        tree.place(Node { dir, source: None, package })?;
        // Breadth first, so that a package's `node_modules` is complete before nested packages resolve against it.
        let mut next = 0;
        while let Some(node) = tree.nodes.get(next) {
            let owner = node.package.manifest.to_string();
            let blame =
                |problem: Problem| Problem { cause: format!("{owner} needs {}", problem.cause), ..problem };
            let mut fetched = stream::iter(tree.needs(node).map_err(blame)?)
                .map(async |Need { name, source, dir }| {
                    let package = fetcher.fetch(&source).await.map_err(|problem| about(&name, problem))?;
                    Ok(Node { dir, source: Some(source), package })
                })
                .buffered(PARALLEL_FETCHES);
            while let Some(node) = fetched.try_next().await.map_err(blame)? {
                check::dependency(&node.package, &fetcher.env.warnings);
                tree.place(node)?;
            }
            tree.add_peers(fetcher, next).await?;
            next += 1;
        }
        Ok(tree)
    }

    /// Adds the peers that a package cannot find. A copy of any version serves, since a peer is meant to be shared.
    /// One that cannot be fetched is only a warning: it may be a program's name, or be needed only for types.
    async fn add_peers(&mut self, fetcher: &Fetcher<'_>, index: usize) -> Result<(), Problem> {
        let Node { dir, package, .. } = &self.nodes[index];
        let Package { manifest, body: Body::Files(_), folder, .. } = package else { return Ok(()) };
        let mut peers = Vec::new();
        for (name, spec) in manifest.peers() {
            if dir.ancestors().any(|above| self.taken.contains_key(&above.join(MODULES).join(name))) {
                continue;
            }
            let fetched = async {
                let source = source_of(name, spec, folder.as_deref())?;
                let package = fetcher.fetch(&source).await?;
                let dir = self.nodes[0].dir.join(MODULES).join(name);
                Ok::<_, Problem>(Node { dir, source: Some(source), package })
            };
            match fetched.await {
                Ok(node) => peers.push(node),
                Err(Problem { cause, .. }) => {
                    fetcher
                        .env
                        .warnings
                        .warn(format!("{manifest} lacks its peer dependency {name}: {cause}"));
                }
            }
        }
        for node in peers {
            check::dependency(&node.package, &fetcher.env.warnings);
            self.place(node)?;
        }
        Ok(())
    }

    /// The dependencies that `node` cannot find yet, and where each goes.
    fn needs(&self, node: &Node) -> Result<Vec<Need>, Problem> {
        let Package { manifest, body: Body::Files(_), folder, .. } = &node.package else {
            return Ok(Vec::new());
        };
        let mut needs = Vec::new();
        for (name, spec) in manifest.dependencies() {
            let own = node.dir.join(MODULES).join(name);
            if self.taken.contains_key(&own) {
                continue;
            }
            let source = source_of(name, spec, folder.as_deref()).map_err(|problem| about(name, problem))?;
            let dir = match node.dir.ancestors().find_map(|dir| self.taken.get(&dir.join(MODULES).join(name)))
            {
                Some(&Some(found)) if self.nodes[found].satisfies(&source) => continue,
                Some(_) => own,
                None => self.nodes[0].dir.join(MODULES).join(name),
            };
            needs.push(Need { name: name.to_owned(), source, dir });
        }
        Ok(needs)
    }

    fn place(&mut self, node: Node) -> Result<(), Problem> {
        if let Body::Files(files) = &node.package.body {
            self.bytes += files.size();
            let bundled = files.paths().filter(|path| path.starts_with(MODULES) && path.ends_with(MANIFEST));
            self.taken.extend(bundled.filter_map(Path::parent).map(|dir| (node.dir.join(dir), None)));
        }
        let limit = if self.nodes.len() >= MAX_PACKAGES {
            format!("{MAX_PACKAGES} packages")
        } else if self.bytes > MAX_TOTAL_BYTES {
            format!("{} GiB", MAX_TOTAL_BYTES >> 30)
        } else if node.dir.iter().filter(|part| *part == MODULES).count() > MAX_NESTING {
            format!("{MAX_NESTING} levels of nesting")
        } else {
            self.taken.insert(node.dir.clone(), Some(self.nodes.len()));
            self.nodes.push(node);
            return Ok(());
        };
        Err(Problem::new(format!("the dependencies of {} exceed the limit of {limit}", self.name)))
    }

    /// Writes `node_modules/NAME` under `root`.
    pub(super) fn write(&self, root: &Path) -> io::Result<()> {
        self.nodes.iter().try_for_each(|node| {
            let dir = root.join(&node.dir);
            fs::create_dir_all(dir.parent().unwrap_or(root))?;
            match &node.package.body {
                Body::Files(files) => files.write(&dir),
                Body::Link(target) => os::link_folder(target, &dir).map_err(|error| {
                    let fix = format!("add a copy of it, as file:{}", os::slashed(target));
                    io::Error::new(error.kind(), format!("{error}\n  fix: {fix}"))
                }),
            }
        })
    }

    pub(super) fn package(&self) -> &Package {
        &self.nodes[0].package
    }

    pub(crate) fn is_bundle(&self) -> bool {
        self.package().manifest.patch().is_some()
    }
}

impl fmt::Display for PackageTree {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Package { manifest, body, .. } = self.package();
        write!(f, "{manifest}")?;
        if manifest.name != self.name {
            write!(f, " as {}", self.name)?;
        }
        match (body, self.nodes.len() - 1) {
            (Body::Link(dir), _) => write!(f, " (a link to {})", dir.display()),
            (_, 0) => Ok(()),
            (_, 1) => write!(f, " (with 1 dependency)"),
            (_, count) => write!(f, " (with {count} dependencies)"),
        }
    }
}

impl Node {
    fn satisfies(&self, source: &Source) -> bool {
        let manifest = &self.package.manifest;
        self.source.as_ref() == Some(source)
            || source.range().is_some_and(|(name, range)| {
                name == manifest.name
                    && Version::parse(&manifest.version).is_ok_and(|own| range.satisfies(&own))
            })
    }
}

/// Only a package installed from a local folder may depend on local paths.
fn source_of(name: &str, spec: &str, folder: Option<&Path>) -> Result<Source, Problem> {
    check_name(name)?;
    match Source::parse(name, spec, folder.unwrap_or(Path::new(MODULES)))? {
        source if source.is_on_this_machine() && folder.is_none() => Err(Problem::new(format!(
            "`{spec}` is a path on this machine, which only a folder may depend on"
        ))),
        Source::Path(path, _) => {
            Ok(Source::Path(os::canonicalize(&path).map_err(super::cannot("read", &path))?, Placement::Copy))
        }
        source => Ok(source),
    }
}

fn about(name: &str, problem: Problem) -> Problem {
    Problem { cause: format!("{name}: {}", problem.cause), ..problem }
}
