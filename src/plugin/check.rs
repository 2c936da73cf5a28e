//! Compiles a plugin and the modules that it imports, without running any of them.

use std::path::Path;

use rquickjs::loader::Resolver as _;
use rquickjs::{Context, Ctx, Runtime};
use tokio::sync::oneshot;

use super::embedded;
use super::loader::{Loader, Resolver};
use super::rows::{ProfileRows, importers};
use crate::agent::Scope;
use crate::config::Row;
use crate::script::{STACK_SIZE, Thrown, describe_exception, spawn_js_thread};

/// Why the row's module cannot be imported: a file or a package is missing, or has a syntax error.
pub(crate) async fn check_module(row: &Row, scope: &Scope, base: &Path) -> Result<(), String> {
    let (name, importers) = (row.name.clone(), importers(row, base, ProfileRows::folder(scope).as_deref()));
    let (sender, receiver) = oneshot::channel();
    // A runtime never reads a module twice, so the one of the running plugins would miss an edit.
    spawn_js_thread("check", move || drop(sender.send(compile(&name, &importers))))
        .map_err(|error| error.to_string())?;
    receiver.await.map_err(|_| "the check ended early".to_owned())?
}

fn compile(name: &str, importers: &[String]) -> Result<(), String> {
    let runtime = Runtime::new().map_err(|error| error.to_string())?;
    runtime.set_max_stack_size(STACK_SIZE);
    runtime.set_loader(Resolver, Loader::default());
    Context::full(&runtime).map_err(|error| error.to_string())?.with(|ctx| {
        // `qdsh:native` is declared by the plugin thread, and is no file.
        let native = rquickjs::Object::new(ctx.clone()).map_err(|_| thrown(&ctx))?;
        embedded::provide_native(&ctx, native).map_err(|_| thrown(&ctx))?;
        let found = importers.iter().map(|importer| {
            Resolver.resolve(&ctx, importer, name, None).map_err(|_| describe_exception(&ctx).message)
        });
        let file = found.reduce(|first, next| first.or_else(|error| next.or(Err(error))));
        let file = file.expect("a row has an importer")?;
        embedded::link(&ctx, &file).map(drop).map_err(|_| thrown(&ctx))
    })
}

fn thrown(ctx: &Ctx<'_>) -> String {
    let Thrown { message, frames } = describe_exception(ctx);
    let place = frames.first().map(|frame| format!("{}:{}: ", frame.file, frame.line));
    place.unwrap_or_default() + &message
}
