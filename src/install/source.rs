//! The ways to name a package, on the command line and in `dependencies`.

use std::path::{Path, PathBuf, is_separator};

use nodejs_semver::Range;
use url::Url;

use crate::base::{Problem, os};

const BUILT_IN_SCOPE: &str = "@deepseek-ai/";
const GIT_HOSTS: [(&str, &str); 3] =
    [("github", "github.com"), ("gitlab", "gitlab.com"), ("bitbucket", "bitbucket.org")];

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Source {
    /// A folder or a tarball on this machine.
    Path(PathBuf, Placement),
    Tarball(Url),
    Git(Repository),
    /// `selector` is a version, a range or a tag.
    Registry {
        name: String,
        selector: String,
    },
}

/// How a folder gets into the profile.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Placement {
    Link,
    Copy,
    /// A link, unless the folder lacks dependencies: those can be added only to a copy.
    LinkIfComplete,
}

#[derive(Clone, Debug, PartialEq)]
pub(super) struct Repository {
    /// As it was written, for `dependencies`.
    pub spec: String,
    pub url: String,
    pub reference: String,
    /// Where the package is in the repository.
    pub folder: String,
}

/// One argument of `add`.
#[derive(Debug, PartialEq)]
pub(crate) struct PackageRequest {
    /// The name to install it under, if the argument gives one.
    pub(super) name: Option<String>,
    pub(super) source: Source,
}

impl PackageRequest {
    pub(crate) fn parse(text: &str, cwd: &Path) -> Result<Self, Problem> {
        let text = text.trim();
        let at = text.match_indices('@').map(|(at, _)| at).find(|&at| at > 0);
        let (name, spec) = at.map_or((text, ""), |at| (&text[..at], &text[at + 1..]));
        let is_path = is_tarball_name(text) && cwd.join(text).is_file();
        if is_name(name) && !is_path && !is_tarball_name(name) && !is_scp_address(text) {
            check_installable(name)?;
            return Ok(Self { name: Some(name.to_owned()), source: Source::parse(name, spec, cwd)? });
        }
        let source = Source::located(text, cwd)?.ok_or_else(|| {
            Problem::new(format!("`{text}` is not a package"))
                .fix("give ./FOLDER, ./FILE.tgz, a git URL, github:OWNER/REPO or NAME[@VERSION]")
        })?;
        Ok(Self { name: None, source })
    }
}

impl Source {
    /// What `"name": "spec"` asks for. Paths are relative to `base`.
    pub(super) fn parse(name: &str, spec: &str, base: &Path) -> Result<Self, Problem> {
        let spec = spec.trim();
        let (name, selector) = match spec.strip_prefix("npm:") {
            Some(alias) => alias.rsplit_once('@').filter(|(name, _)| !name.is_empty()).unwrap_or((alias, "")),
            None => match Self::located(spec, base)? {
                Some(source) => return Ok(source),
                None => (name, spec),
            },
        };
        check_installable(name)?;
        if selector.contains([':', '/']) {
            return Err(Problem::new(format!("cannot install {name} from `{spec}`"))
                .fix("use a published version, or a tarball made by `pnpm pack`"));
        }
        Ok(Self::Registry { name: name.to_owned(), selector: selector.to_owned() })
    }

    /// The source, if `spec` is a path, a URL or a git repository.
    fn located(spec: &str, base: &Path) -> Result<Option<Self>, Problem> {
        let path = |path: &str, placement| {
            // `file:///C:/a` has slashes before its drive.
            let bare = path.trim_start_matches('/');
            let path = os::with_drive(if Path::new(bare).is_absolute() { bare } else { path });
            let home = in_home(&path).and_then(|rest| Some(os::home_dir()?.join(rest)));
            Self::Path(home.unwrap_or_else(|| base.join(&*path).components().collect()), placement)
        };
        let (address, fragment) = spec.split_once('#').unwrap_or((spec, ""));
        let git = |url: &str| Repository::new(spec, url, fragment).map(Self::Git);
        let hosted =
            |host: &str, repo: &str| git(&format!("https://{host}/{}.git", repo.trim_end_matches(".git")));
        let (scheme, rest) = spec.split_once(':').filter(|_| address.contains(':')).unwrap_or(("", spec));
        let is_local = spec.starts_with(|c| c == '.' || is_separator(c))
            || in_home(spec).is_some()
            || Path::new(spec).is_absolute();
        Ok(Some(match scheme {
            _ if is_local => path(spec, Placement::LinkIfComplete),
            "link" => path(rest, Placement::Link),
            "file" if address.ends_with(".git") => git(address)?,
            "file" => path(rest, Placement::Copy),
            "git" | "ssh" => git(address)?,
            "git+file" | "git+http" | "git+https" | "git+ssh" => git(&address["git+".len()..])?,
            "http" | "https" => {
                let url = Url::parse(address).map_err(|error| Problem::new(format!("bad URL: {error}")))?;
                let is_project_page = GIT_HOSTS.iter().any(|(_, host)| url.host_str() == Some(host))
                    && url.path().trim_matches('/').split('/').count() == 2;
                if is_project_page || address.ends_with(".git") { git(address)? } else { Self::Tarball(url) }
            }
            _ if is_scp_address(spec) => git(address)?,
            "" if is_tarball_name(spec) || (spec.contains(is_separator) && base.join(spec).exists()) => {
                path(spec, Placement::LinkIfComplete)
            }
            "" if address.split_once('/').is_some_and(|(owner, repo)| is_word(owner) && is_word(repo)) => {
                hosted(GIT_HOSTS[0].1, address)?
            }
            _ => match (GIT_HOSTS.iter().find(|(short, _)| *short == scheme), address.split_once(':')) {
                (Some((_, host)), Some((_, repo))) => hosted(host, repo)?,
                _ => return Ok(None),
            },
        }))
    }

    pub(super) fn is_on_this_machine(&self) -> bool {
        match self {
            Self::Path(..) => true,
            Self::Git(repository) => repository.url.starts_with("file:"),
            Self::Tarball(_) | Self::Registry { .. } => false,
        }
    }

    pub(super) fn range(&self) -> Option<(&str, Range)> {
        let Self::Registry { name, selector } = self else { return None };
        Some((name, if selector.is_empty() { Range::any() } else { Range::parse(selector).ok()? }))
    }
}

impl Repository {
    /// `fragment` is `REF`, `path:FOLDER`, or both with `&` between.
    fn new(spec: &str, url: &str, fragment: &str) -> Result<Self, Problem> {
        let (mut reference, mut folder) = ("HEAD", "");
        for part in fragment.split('&').filter(|part| !part.is_empty()) {
            match part.strip_prefix("path:") {
                Some(path) => folder = path.trim_matches('/'),
                None if part.starts_with(['-', '+']) || part.contains([':', '*']) => {
                    return Err(Problem::new(format!("`{part}` is not a branch, a tag or a commit")));
                }
                None => reference = part,
            }
        }
        // npm also takes `ssh://git@host:owner/repo`, which git knows only without the scheme.
        let scp = url.strip_prefix("ssh://").filter(|rest| Url::parse(url).is_err() && is_scp_address(rest));
        let [spec, url, reference, folder] = [spec, scp.unwrap_or(url), reference, folder].map(str::to_owned);
        Ok(Self { spec, url, reference, folder })
    }
}

pub(super) fn is_built_in(name: &str) -> bool {
    name.starts_with(BUILT_IN_SCOPE)
}

pub(super) fn check_installable(name: &str) -> Result<(), Problem> {
    if is_built_in(name) {
        return Err(Problem::new(format!(
            "{name} cannot be installed: the {BUILT_IN_SCOPE}* packages that qdsh supports are built in"
        ))
        .fix("name it in a row of a patch, and run `qdsh doctor`"));
    }
    check_name(name)
}

/// A name becomes a path under `node_modules`, so it must not lead anywhere else.
pub(super) fn check_name(name: &str) -> Result<(), Problem> {
    match name {
        "" => Err(Problem::new("the package has no name").fix("add `name` to its package.json")),
        _ if is_name(name) => os::check_names(Path::new(name)).map_err(Problem::new),
        _ => Err(Problem::new(format!("`{name}` is not a valid package name"))),
    }
}

fn is_name(name: &str) -> bool {
    match name.strip_prefix('@').and_then(|scoped| scoped.split_once('/')) {
        Some((scope, name)) => is_word(scope) && is_word(name),
        None => is_word(name) && name != "node_modules",
    }
}

fn is_word(word: &str) -> bool {
    (1..=214).contains(&word.len())
        && !word.starts_with('.')
        && word.chars().all(|c| c.is_ascii_alphanumeric() || "-_.~".contains(c))
}

/// What follows `~/`.
fn in_home(path: &str) -> Option<&str> {
    path.strip_prefix('~')?.strip_prefix(is_separator)
}

fn is_tarball_name(name: &str) -> bool {
    [".tgz", ".tar.gz", ".tar"].iter().any(|end| name.to_lowercase().ends_with(end))
}

/// `user@host.domain:path`, or `git@alias:path`.
fn is_scp_address(text: &str) -> bool {
    let login = text.split_once(':').and_then(|(login, _)| login.split_once('@'));
    login.is_some_and(|(user, host)| {
        is_word(user) && !user.starts_with('-') && is_word(host) && (user == "git" || host.contains('.'))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn parsed(text: &str) -> Result<String, Problem> {
        Ok(match PackageRequest::parse(text, Path::new("/cwd"))?.source {
            Source::Path(path, placement) => format!("{placement:?} {}", os::slashed(&path)),
            Source::Tarball(url) => format!("tarball {url}"),
            Source::Git(git) => format!("git {} {} {}", git.url, git.reference, git.folder),
            Source::Registry { name, selector } => format!("registry {name} {selector}"),
        })
    }

    #[test]
    fn each_spelling_names_its_source() {
        for (text, expected) in [
            ("./a@1", "LinkIfComplete /cwd/a@1"),
            ("a-1.0.0.tgz", "LinkIfComplete /cwd/a-1.0.0.tgz"),
            ("link:a", "Link /cwd/a"),
            ("file:///abs", "Copy /abs"),
            ("a", "registry a"),
            ("@s/a@>=1 <3", "registry @s/a >=1 <3"),
            ("a@~1.2", "registry a ~1.2"),
            ("a@npm:@s/b@next", "registry @s/b next"),
            ("github:o/r#v1", "git https://github.com/o/r.git v1"),
            ("o/r#main&path:/p/q", "git https://github.com/o/r.git main p/q"),
            ("https://github.com/o/r", "git https://github.com/o/r HEAD"),
            ("git@host.test:o/r.git", "git git@host.test:o/r.git HEAD"),
            ("git+ssh://git@host.test:o/r.git#x", "git git@host.test:o/r.git x"),
            ("https://host.test/a.tgz", "tarball https://host.test/a.tgz"),
        ] {
            assert_eq!(parsed(text).unwrap().trim_end(), expected);
        }
    }

    #[test]
    fn nonsense_is_refused() {
        for text in
            ["", "@s", "@s/../a", "a b", "a@workspace:*", "github:o/r#--x", "git+ext::x", "a@npm:../b"]
        {
            assert!(parsed(text).is_err(), "{text}");
        }
    }
}
