//! The services through which plugins reach files and processes, and plugins that replace them.

mod files;
mod processes;
mod replacements;
mod sandbox;

use serde_json::{Value, json};

use crate::support::*;

const FIXTURES: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/fs_and_shell");

/// A world with the tool `probe`, whose body is `body`. `setup` runs when the plugin starts.
fn with_probe(world: World, setup: &str, body: &str) -> World {
    let plugin = format!(
        "import * as sandboxes from '@deepseek-ai/dsh-sandbox'
         import * as policies from '@deepseek-ai/dsh-sandbox-policy'
         import * as timeouts from '@deepseek-ai/dsh-timeout'
         import {{ FsError }} from '@deepseek-ai/dsh-fs'
         import {{ parseExitStatus }} from '@deepseek-ai/dsh-shell'
         import {{ scrubbedParentEnv }} from '@deepseek-ai/dsh-subprocess'
         import {{ TerminalError }} from '@deepseek-ai/dsh-terminal'
         export const inject = ['tools', 'fs', 'shell', 'subprocess', 'sandboxPolicy', 'sandbox', 'shellEnv']
         export function apply(ctx) {{
           const {{ fs, shell, subprocess, sandboxPolicy, sandbox, shellEnv }} = ctx
           const code = work => Promise.resolve(work).then(() => 'ok', error => error.code ?? error.name)
           const run = (command, more) => shell.run(shell.resolve({{ command, ...more }}))
           const kept = {{ maxBytes: 1000 }}
           const spawn = (argv, stdio, more) => subprocess.spawn({{ argv, cwd: '.', graceMs: 100,
             stdio: {{ stdin: 'ignore', stdout: kept, stderr: kept, ...stdio }}, ...more }})
           {setup}
           ctx.tools.register({{ name: 'probe', async execute(args, exec) {{ {body} }} }})
         }}"
    );
    let file = world.file("../probe.mjs", plugin);
    world.patch(&format!("- insert: [{{ id: probe, name: '{}' }}]", file.display()))
}

fn use_probe() -> Reply {
    call("probe", json!({}))
}

#[track_caller]
fn probe_in(world: World, body: &str) -> (Value, World) {
    let world = with_probe(world, "", body);
    let [result] = world.calls([use_probe()]);
    (serde_json::from_str(&result).unwrap_or_else(|_| panic!("{result}")), world)
}

#[track_caller]
fn probe(body: &str) -> Value {
    probe_in(World::new(), body).0
}
