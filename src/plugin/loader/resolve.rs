//! Resolves a specifier to a module name: the file's real path, plus the specifier's query string.

use std::path::{Path, is_separator};

use oxc_resolver::{Resolution, ResolveError, ResolveOptions};
use url::{Position, Url};

use super::Problem;
use crate::base::os;
use crate::plugin::embedded::DSH_SCOPE;

const NOT_FOUND: &str = "ERR_MODULE_NOT_FOUND";

/// The file behind a module's name. A folder may have `?` or `#` in its own name.
pub(super) fn file_of(name: &str) -> &Path {
    let ends = name.rmatch_indices(['?', '#']).map(|(end, _)| end);
    let mut paths = [name.len()].into_iter().chain(ends).map(|end| Path::new(&name[..end]));
    paths.find(|path| path.exists()).unwrap_or(Path::new(name))
}

pub(super) fn url_of(name: &str) -> Option<Url> {
    let file = file_of(name);
    Url::from_file_path(file).ok()?.join(&name[file.as_os_str().len()..]).ok()
}

/// Whether a module's name is that of a file, and not of a module inside qdsh.
pub(crate) fn is_on_disk(name: &str) -> bool {
    Path::new(name).is_absolute()
}

fn is_path(specifier: &str) -> bool {
    specifier.starts_with('.') || Path::new(specifier).has_root()
}

/// `importer` is a module's name, or a folder with a final separator. `condition` is `import` or `require`.
pub(super) fn find(specifier: &str, importer: &str, condition: &str) -> Result<String, Problem> {
    // A drive letter would pass for a URL's scheme.
    if !is_path(specifier)
        && let Ok(url) = Url::parse(specifier)
    {
        return find_url(&url);
    }
    let file = file_of(importer);
    let folder = file.parent().filter(|_| !importer.ends_with(is_separator)).unwrap_or(file);
    let strings = |items: &[&str]| items.iter().map(|&item| item.to_owned()).collect::<Vec<_>>();
    let options = ResolveOptions {
        condition_names: strings(&["node", condition]),
        extensions: strings(&[".js", ".mjs", ".cjs", ".json", ".ts", ".mts", ".node"]),
        // TypeScript names a file by the extension that it would have once compiled.
        extension_alias: vec![
            (".js".to_owned(), strings(&[".js", ".ts"])),
            (".mjs".to_owned(), strings(&[".mjs", ".mts"])),
        ],
        ..ResolveOptions::default()
    };
    // The `?` of a `\\?\` prefix would start a query.
    let plain = os::plain(Path::new(specifier));
    match oxc_resolver::Resolver::new(options).resolve(folder, &plain.to_string_lossy()) {
        Ok(found) => Ok(name_of(&found)),
        Err(ResolveError::NotFound(_) | ResolveError::ExtensionAlias(..)) => Err(missing(specifier, folder)),
        Err(error @ ResolveError::PackagePathNotExported { .. }) => {
            Err(Problem::new("ERR_PACKAGE_PATH_NOT_EXPORTED", error))
        }
        Err(error) => Err(Problem::new(NOT_FOUND, format!("cannot import '{specifier}': {error}"))),
    }
}

/// Where a file system ignores letter case, the disk's own spelling makes one module of each file.
fn name_of(found: &Resolution) -> String {
    let spelled = (os::SYSTEM != os::System::Linux).then(|| os::canonicalize(found.path()).ok()).flatten();
    let path = spelled.as_deref().unwrap_or(found.path()).display();
    format!("{path}{}{}", found.query().unwrap_or_default(), found.fragment().unwrap_or_default())
}

fn find_url(url: &Url) -> Result<String, Problem> {
    if url.scheme() == "node" {
        return Err(Problem::new("ERR_UNKNOWN_BUILTIN_MODULE", format!("Node has no module '{url}'")));
    }
    let Some(path) = url.to_file_path().ok().filter(|_| url.scheme() == "file") else {
        let message = format!("cannot import '{url}': only local files and node: modules can be imported");
        return Err(Problem::new("ERR_UNSUPPORTED_ESM_URL_SCHEME", message));
    };
    match os::canonicalize(&path) {
        Ok(path) => Ok(format!("{}{}", path.display(), &url[Position::AfterPath..])),
        Err(error) => Err(Problem::new(NOT_FOUND, format!("cannot find {}: {error}", path.display()))),
    }
}

pub(super) fn package_of(specifier: &str) -> String {
    let parts = if specifier.starts_with('@') { 2 } else { 1 };
    specifier.split('/').take(parts).collect::<Vec<_>>().join("/")
}

fn missing(specifier: &str, folder: &Path) -> Problem {
    let package = package_of(specifier);
    let is_installed = || folder.ancestors().any(|above| above.join("node_modules").join(&package).is_dir());
    let is_beside = !is_path(specifier) && folder.join(specifier).is_file();
    let folder = folder.display();
    let message = if specifier.ends_with(".node") {
        format!("cannot load '{specifier}': native addons are not supported by qdsh")
    } else if specifier.starts_with(DSH_SCOPE) && !is_installed() {
        format!("qdsh does not have dsh's module '{specifier}'")
    } else if is_beside {
        format!("'{specifier}' names a package; for the file in {folder}, write './{specifier}'")
    } else if is_path(specifier) || is_installed() {
        format!("cannot find '{specifier}' from {folder}; check the path")
    } else {
        format!(
            "the package '{package}' is not installed; put it in a node_modules folder in or above {folder}"
        )
    };
    Problem::new(NOT_FOUND, message)
}
