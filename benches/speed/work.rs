//! The work that is measured: what is in the workspace, and what the model does.

use serde_json::{Value, json};

use crate::measure::{Cost, Program};
use crate::support::*;

const FILES: usize = 1000;

/// Each child reads a file and gives a structured result.
pub const FAN_OUT: &str = "
    const schema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
    const results = await pipeline(Array.from({ length: args.count }, (_, n) => n), n => agent(`Child #${n}#`, { schema }))
    return `${results.filter((result, n) => result?.n === n).length} good`";

/// A workspace of small source files, with a fake model that counts requests but does not store them.
pub fn workspace() -> World {
    let world = World::new();
    for file in 0..FILES {
        world.file(
            &format!("{file}.js"),
            format!("export const value{file} = compute({file}) // a line of source\n").repeat(40),
        );
    }
    world.model.only_count();
    world
}

pub fn read_file(n: usize) -> Reply {
    read(&format!("{}.js", n % FILES))
}

/// The reply to `request`, if it comes from a child of [`FAN_OUT`].
pub fn child_reply(request: &Request) -> Option<Reply> {
    let n: usize = request.user_text().split_once("Child #")?.1.split_once('#')?.0.parse().ok()?;
    Some(if request.step() == 0 { read_file(n) } else { call("structured_output", json!({ "n": n })) })
}

fn plugin_row(world: &World, source: &str) -> Value {
    json!({ "insert": [{ "id": "measured", "name": world.file("../plugin.mjs", source) }] })
}

fn headless(
    program: &Program,
    world: &World,
    mut rows: Vec<Value>,
    plugin: Option<&str>,
    expected: &str,
) -> Cost {
    rows.extend(plugin.map(|source| plugin_row(world, source)));
    let patch = world.file("../patch.yml", json!(rows).to_string());
    program.run(world, &["--profile", "headless", "--patch", patch.to_str().unwrap(), "Work."], expected)
}

/// One turn of `count` steps, with a tool call in each.
pub fn steps(
    program: &Program,
    world: &World,
    count: usize,
    plugin: Option<&str>,
    step: impl Fn(usize) -> Reply + Send + Sync + 'static,
) -> Cost {
    world.model.answers(move |request| {
        // dsh also asks for a title, without tools.
        if request.tool_names().is_empty() {
            return text("A title");
        }
        match (request.step(), request.last_result()) {
            (_, failure) if failure.starts_with("Error") => text(failure),
            (done, _) if done >= count => text("all done"),
            (done, _) => step(done),
        }
    });
    headless(program, world, Vec::new(), plugin, "all done")
}

#[derive(Clone, Copy, Default)]
pub struct FanOut {
    pub count: usize,
    pub width: usize,
    pub latency_ms: u64,
    pub plugin: Option<&'static str>,
}

impl FanOut {
    /// The model calls the `workflow` tool, which both programs have.
    pub fn run(self, program: &Program) -> Cost {
        let (Self { count, width, latency_ms, plugin }, world) = (self, workspace());
        let meta = json!({ "name": "measured", "description": "Fan out" });
        let start = call("workflow", json!({ "meta": meta, "script": FAN_OUT, "args": { "count": count } }));
        world.model.answers(move |request| match child_reply(request) {
            Some(reply) => reply.delay_ms(latency_ms),
            None if request.step() == 0 && !request.tool_names().is_empty() => start.clone(),
            None => text(format!("Result: {}", request.last_result())),
        });
        let limits = json!({ "provider": "spawn", "maxConcurrentAgents": width, "maxTotalAgents": count, "maxItemsPerCall": count });
        let mut rows = vec![json!({ "id": "workflow-ptc", "config": limits })];
        if program.name == "dsh" {
            rows.push(json!({ "id": "subagent", "config": { "maxActiveSubagents": 2 * width } }));
            rows.push(json!({ "id": "ptc-runtime", "config": { "maxPendingCalls": 4 * width + 128 } }));
        }
        headless(program, &world, rows, plugin, &format!("{count} good"))
    }
}
