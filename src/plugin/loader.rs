//! Finds and loads modules. A module on disk is named by its real path, with the query that it was asked for by.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use oxc_resolver::ResolveOptions;
use parking_lot::Mutex;
use rquickjs::loader::ImportAttributes;
use rquickjs::{Ctx, Exception, Function, Module, Object};
use url::Url;

use super::embedded;
use crate::config::read_text;

/// `condition` is `import` or `require`.
fn find(specifier: &str, importer: &Path, condition: &str) -> Result<PathBuf, String> {
    let options = ResolveOptions {
        condition_names: ["node", condition].map(str::to_owned).into(),
        extensions: [".js", ".mjs", ".cjs", ".json", ".ts", ".mts"].map(str::to_owned).into(),
        ..ResolveOptions::default()
    };
    let is_folder = importer.as_os_str().as_encoded_bytes().ends_with(b"/");
    let folder = importer.parent().filter(|_| !is_folder).unwrap_or(importer);
    let found = oxc_resolver::Resolver::new(options).resolve(folder, specifier);
    found
        .map(|found| found.full_path())
        .map_err(|error| format!("{error} (imported from {})", importer.display()))
}

fn not_found(ctx: &Ctx<'_>, message: &str) -> rquickjs::Error {
    match Exception::from_message(ctx.clone(), message) {
        Ok(error) => error.set("code", "MODULE_NOT_FOUND").err().unwrap_or_else(|| error.throw()),
        Err(error) => error,
    }
}

fn resolve(ctx: &Ctx<'_>, specifier: &str, importer: &str, condition: &str) -> rquickjs::Result<String> {
    if let Some(name) = embedded::resolve(importer, specifier) {
        return Ok(name);
    }
    let importer = if importer.starts_with('/') { importer } else { "./" };
    let found =
        find(specifier, Path::new(importer), condition).map_err(|message| not_found(ctx, &message))?;
    Ok(found.to_string_lossy().into_owned())
}

pub(super) fn install<'js>(native: &Object<'js>) -> rquickjs::Result<()> {
    let ctx = native.ctx();
    let find = |ctx: Ctx<'js>, specifier: String, importer: String, condition: String| {
        resolve(&ctx, &specifier, &importer, &condition)
    };
    native.set("resolve", Function::new(ctx.clone(), find)?)?;
    native.set("builtinNames", Function::new(ctx.clone(), embedded::builtin_names)?)?;
    native.set(
        "load",
        Function::new(ctx.clone(), |ctx: Ctx<'js>, specifier: String| embedded::load(&ctx, &specifier))?,
    )
}

pub(super) struct Resolver;

impl rquickjs::loader::Resolver for Resolver {
    fn resolve<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        importer: &str,
        specifier: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<String> {
        resolve(ctx, specifier, importer, "import")
    }
}

/// Every file that the loader has read.
pub(super) type Loaded = Arc<Mutex<Vec<PathBuf>>>;

pub(super) struct Loader(pub Loaded);

impl rquickjs::loader::Loader for Loader {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        _: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<Module<'js>> {
        if let Some(source) = embedded::source(name) {
            return Module::declare(ctx.clone(), name, source);
        }
        let path = Path::new(
            name.rsplit_once('?').filter(|_| !Path::new(name).exists()).map_or(name, |(path, _)| path),
        );
        self.0.lock().push(path.to_owned());
        let source = read_text(path)
            .map_err(|error| not_found(ctx, &format!("cannot read {}: {error}", path.display())))?;
        let module = Module::declare(ctx.clone(), name, source)?;
        module.meta()?.set("url", Url::from_file_path(path).map(String::from).unwrap_or_default())?;
        Ok(module)
    }
}
