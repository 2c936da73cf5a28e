//! The modules inside the binary, and the names by which plugins import them.

use std::collections::HashMap;
use std::fmt::Write;
use std::sync::LazyLock;

use include_dir::{Dir, include_dir};
use rquickjs::{Ctx, Module, Object};

use super::port::to_json;

static JS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/js");
static PRESETS: Dir<'_> = include_dir!("$CARGO_MANIFEST_DIR/presets");

/// The export names of each of Node's modules. Imports link statically, so one missing name would stop a plugin.
static NODE_EXPORTS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    serde_json::from_str(include_str!("../../js/node/exports.json")).expect("the table is valid")
});

const NATIVE: &str = "qdsh:native";

pub(super) const DSH_SCOPE: &str = "@deepseek-ai/";
/// Subpaths by which dsh's packages offer a part of their main module.
const DSH_SUBPATHS: [&str; 6] = ["brand", "checkpoint", "error", "message", "surface", "types"];

/// The full name of the built-in module that `specifier` means, if it means one.
pub(super) fn resolve(importer: &str, specifier: &str) -> Option<String> {
    if specifier.starts_with("qdsh:") {
        return Some(specifier.to_owned());
    }
    if let (Some(importer), true) = (importer.strip_prefix("qdsh:"), specifier.starts_with('.')) {
        let url = url::Url::parse(&format!("qdsh:/{importer}")).and_then(|base| base.join(specifier)).ok()?;
        return Some(format!("qdsh:{}", &url.path()[1..]));
    }
    if let Some(package) = specifier.strip_prefix(DSH_SCOPE) {
        let package = match package.split_once('/') {
            Some((package, subpath)) => DSH_SUBPATHS.contains(&subpath).then_some(package)?,
            None => package,
        };
        let path = format!("packages/{package}.js");
        return JS.contains(&path).then(|| format!("qdsh:{path}"));
    }
    let name = specifier.strip_prefix("node:").unwrap_or(specifier);
    NODE_EXPORTS.contains_key(name).then(|| format!("node:{name}"))
}

pub(super) fn builtin_names() -> Vec<&'static str> {
    let mut names: Vec<_> = NODE_EXPORTS.keys().copied().collect();
    names.sort_unstable();
    names
}

pub(super) fn source(name: &str) -> Option<String> {
    let file = |path: &str| {
        path.strip_prefix("presets/")
            .map_or_else(|| JS.get_file(path), |path| PRESETS.get_file(path))?
            .contents_utf8()
    };
    let Some(module) = name.strip_prefix("node:") else {
        return file(name.strip_prefix("qdsh:")?).map(str::to_owned);
    };
    let names = NODE_EXPORTS.get(module)?;
    let path = format!("node/{module}.js");
    let import = if file(&path).is_some() {
        format!("import ours from 'qdsh:{path}'")
    } else {
        "const ours = {}".to_owned()
    };
    let mut facade = format!("{import}\nimport {{ complete }} from 'qdsh:host/unsupported.js'\n");
    let _ = writeln!(facade, "export default complete(ours, '{name}', {})", to_json(names));
    for (index, name) in names.iter().enumerate().filter(|(_, name)| **name != "default") {
        let _ = writeln!(facade, "const _{index} = ours['{name}']; export {{ _{index} as '{name}' }}");
    }
    Some(facade)
}

/// Makes `native` the default export of `qdsh:native`.
pub(super) fn provide_native<'js>(ctx: &Ctx<'js>, native: Object<'js>) -> rquickjs::Result<()> {
    let module = Module::declare(ctx.clone(), NATIVE, "export default import.meta.native")?;
    module.meta()?.set("native", native)?;
    module.eval().map(drop)
}

/// Loads a module synchronously, and returns its namespace. It must have no top-level `await`.
pub(super) fn load<'js>(ctx: &Ctx<'js>, specifier: &str) -> rquickjs::Result<Object<'js>> {
    evaluate(ctx, link(ctx, specifier)?, specifier)
}

/// Declares a module that imports `specifier`. Its dependencies are loaded but not evaluated.
pub(super) fn link<'js>(ctx: &Ctx<'js>, specifier: &str) -> rquickjs::Result<Module<'js>> {
    let source = format!("export * as loaded from {}", to_json(&specifier));
    Module::declare(ctx.clone(), format!("qdsh:load({specifier})"), source)
}

/// Runs what [`link`] gave.
pub(super) fn evaluate<'js>(
    ctx: &Ctx<'js>,
    link: Module<'js>,
    specifier: &str,
) -> rquickjs::Result<Object<'js>> {
    let (module, evaluated) = link.eval()?;
    match evaluated.result::<()>() {
        Some(result) => result.and_then(|()| module.get("loaded")),
        None => Err(rquickjs::Exception::throw_message(
            ctx,
            &format!("{specifier} uses top-level await, so it needs import()"),
        )),
    }
}
