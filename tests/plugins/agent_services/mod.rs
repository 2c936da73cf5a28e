//! The services through which plugins reach skills, commands, subagents and the rest of an agent's work.

mod chunks;
mod created;
mod models;
mod presets;
mod providers;
mod registries;
mod session;
mod settings;
mod storage;
mod stored_sessions;
mod subagents;
mod user;
mod values;
mod workflows;

use serde_json::{Value, json};

use crate::support::*;

/// `probe(run)` makes the tool that the model calls. `code(run)` gives the code, or the message, of what `run` throws.
const PRELUDE: &str = "const say = text => [{ type: 'text', text }]
const code = async run => { try { await run() } catch (error) { return /^(PLUGIN_ERROR|ERR_|undef)/.test(error.code) ? error.message : error.code } }
export async function apply(ctx) {
const probe = run => ctx.tools.register({ name: 'probe', execute: (_, exec) => run(exec.agent, exec) })
";

/// Adds a host plugin that injects `services`.
fn with_plugin(world: World, services: &str, body: &str) -> World {
    let inject: Vec<_> = services.split(' ').chain(["tools"]).collect();
    let file = world.file("../plugin.mjs", format!("export const inject = {inject:?}\n{PRELUDE}{body}\n}}"));
    world.patch(&format!("- insert:\n  - id: mine\n    name: {}\n", file.display()))
}

fn use_probe() -> Reply {
    call("probe", json!({}))
}

/// Has the model call `probe`, and gives its value. Any other agent answers as `child` does.
#[track_caller]
fn probe_with(world: &World, child: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Value {
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("Do the task.", 0) => use_probe(),
        ("Do the task.", _) => echo(),
        _ => child(request),
    });
    world.headless().ok().json()
}

#[track_caller]
fn probe(services: &str, body: &str) -> Value {
    let world = with_plugin(World::new().confined(), services, body);
    probe_with(&world, |request| text(format!("did {}", request.prompt())))
}
