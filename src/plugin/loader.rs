//! Finds and loads modules. A module on disk is named by its real path plus the specifier's query string.

mod commonjs;
mod dsh;
mod imports;
mod outline;
mod problem;
mod reexports;
mod resolve;
mod source;

use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use indexmap::IndexSet;
use parking_lot::Mutex;
use rquickjs::convert::List;
use rquickjs::loader::ImportAttributes;
use rquickjs::{Ctx, Function, Module, Object};

use self::outline::Outline;
use self::problem::Problem;
pub(super) use self::resolve::is_on_disk;
use self::resolve::{file_of, url_of};
use self::source::Source;
use super::embedded;
use super::port::to_json;
use super::runtime::Shared;

/// How far up the stack `require` looks for a cycle.
const MAX_CALLERS: isize = 1000;

/// `condition` is `import` or `require`.
fn resolve(ctx: &Ctx<'_>, specifier: &str, importer: &str, condition: &str) -> rquickjs::Result<String> {
    let is_on_disk = is_on_disk(importer);
    let name = match embedded::resolve(importer, specifier) {
        Some(name) => name,
        None => resolve::find(specifier, if is_on_disk { importer } else { "./" }, condition).map_err(
            |problem| {
                let file = file_of(importer);
                let problem = problem.with_imported_names(&imports::names_from(importer, specifier));
                match imports::line_of_specifier(file, specifier) {
                    Some(line) => problem.at(file, line).throw(ctx),
                    None => problem.throw(ctx),
                }
            },
        )?,
    };
    if is_on_disk {
        imports::record(importer, specifier, &name);
    }
    Ok(name)
}

/// For `import` and `require` alone. A row or `require.resolve` that names a lacking module must fail instead.
fn link_dsh_module(specifier: &str, importer: &str, condition: &str) -> Option<String> {
    dsh::link(specifier, importer, condition).inspect(|name| imports::record(importer, specifier, name))
}

fn fill_meta<'js>(meta: &Object<'js>, name: &str) -> rquickjs::Result<()> {
    let (file, url, importer) = (file_of(name), url_of(name), name.to_owned());
    meta.set("url", url.as_ref().map(url::Url::as_str))?;
    meta.set("filename", file.to_str())?;
    meta.set("dirname", file.parent().and_then(|folder| folder.to_str()))?;
    let resolve_to_url = move |ctx: Ctx<'js>, specifier: String| {
        // As in Node, a path need not exist.
        let joined = url
            .as_ref()
            .filter(|_| specifier.starts_with(['.', '/']))
            .and_then(|url| url.join(&specifier).ok());
        match joined {
            Some(url) => Ok(String::from(url)),
            None => resolve(&ctx, &specifier, &importer, "import")
                .map(|name| url_of(&name).map_or(name, String::from)),
        }
    };
    meta.set("resolve", Function::new(meta.ctx().clone(), resolve_to_url)?)
}

/// Loads an ES module from disk synchronously, and returns its namespace.
fn require_module<'js>(ctx: Ctx<'js>, name: String) -> rquickjs::Result<Object<'js>> {
    let specifier = url_of(&name).map_or_else(|| name.clone(), String::from);
    let link = embedded::link(&ctx, &specifier)?;
    // QuickJS aborts the process if it links a module that is still being evaluated. Any such module imports, directly
    // or not, a module on the call stack, so check for that.
    let callers = (0..MAX_CALLERS).filter_map(|level| ctx.script_or_module_name(level)?.to_string().ok());
    if imports::imports_any(&name, &callers.collect()) {
        let message = format!("cannot require {name}: it imports the module that requires it; use import()");
        return Err(Problem::new("ERR_REQUIRE_CYCLE_MODULE", message).throw(&ctx));
    }
    embedded::evaluate(&ctx, link, &name)
}

pub(super) fn install<'js>(
    native: &Object<'js>,
    loaded: Loaded,
    shared: &Rc<Shared>,
) -> rquickjs::Result<()> {
    let (ctx, thread) = (native.ctx(), shared.clone());
    let read = move |ctx: Ctx<'js>, path: String| {
        let _paused = thread.watchdog.pause();
        loaded.lock().insert(path.clone().into());
        rquickjs::Result::Ok(
            match Source::read(Path::new(&path), None).map_err(|problem| problem.throw(&ctx))? {
                Source::Module(_) => List(("module", String::new())),
                Source::CommonJs(text) => List(("commonjs", text)),
                Source::Json(text) => List(("json", text)),
            },
        )
    };
    native.set("readModule", Function::new(ctx.clone(), read)?)?;
    native.set("requireModule", Function::new(ctx.clone(), require_module)?)?;
    let find = |ctx: Ctx<'js>, specifier: String, importer: String, condition: String| {
        resolve(&ctx, &specifier, &importer, &condition)
    };
    native.set("resolve", Function::new(ctx.clone(), find)?)?;
    let link = |specifier: String, importer: String| link_dsh_module(&specifier, &importer, "require");
    native.set("linkDshModule", Function::new(ctx.clone(), link)?)?;
    native.set("findImport", Function::new(ctx.clone(), imports::find_named)?)?;
    let thread = shared.clone();
    let imported_from = move |ctx: Ctx<'js>, entry: String| {
        let _paused = thread.watchdog.pause();
        ctx.json_parse(to_json(&imports::reached_from(entry)))
    };
    native.set("importedFrom", Function::new(ctx.clone(), imported_from)?)?;
    native.set("builtinNames", Function::new(ctx.clone(), embedded::builtin_names)?)?;
    native.set(
        "load",
        Function::new(ctx.clone(), |ctx: Ctx<'js>, specifier: String| embedded::load(&ctx, &specifier))?,
    )
}

/// The specifiers that an ES module imports statically, in alphabetical order.
pub(super) fn requests_of(module: &str) -> Vec<String> {
    let mut requests: Vec<_> = outline::Outline::of(module).requests.iter().cloned().collect();
    requests.sort_unstable();
    requests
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
        link_dsh_module(specifier, importer, "import")
            .map_or_else(|| resolve(ctx, specifier, importer, "import"), Ok)
    }
}

/// Every file that the loader has read.
pub(super) type Loaded = Arc<Mutex<IndexSet<PathBuf>>>;

#[derive(Default)]
pub(super) struct Loader {
    pub loaded: Loaded,
    /// Reading and parsing always end, so their time is not held against the plugin, however large its modules are.
    pub thread: Option<Rc<Shared>>,
}

impl rquickjs::loader::Loader for Loader {
    fn load<'js>(
        &mut self,
        ctx: &Ctx<'js>,
        name: &str,
        attributes: Option<ImportAttributes<'js>>,
    ) -> rquickjs::Result<Module<'js>> {
        if let Some(source) = embedded::source(name).or_else(|| dsh::source(name)) {
            return Module::declare(ctx.clone(), name, source);
        }
        let path = file_of(name);
        let _paused = self.thread.as_ref().map(|thread| thread.watchdog.pause());
        self.loaded.lock().insert(path.to_owned());
        let declared_type = attributes.map(|attributes| attributes.get_type()).transpose()?.flatten();
        let source = Source::read(path, declared_type.as_deref()).map_err(|problem| problem.throw(ctx))?;
        let text = source.into_module(path);
        Outline::refresh(name, &text);
        let module = Module::declare(ctx.clone(), name, text)?;
        fill_meta(&module.meta()?, name)?;
        Ok(module)
    }
}
