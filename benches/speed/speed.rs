//! Everyday workloads, compared with dsh or ripgrep where they can do the same.

use std::path::PathBuf;

use serde_json::json;

use crate::Case;
use crate::measure::{Cost, Program};
use crate::support::*;
use crate::work::{FanOut, read_file, steps, workspace};

pub const CASES: &[Case] = &[
    ("start", || both("One turn", |program| steps(program, &workspace(), 0, None, read_file))),
    ("steps", || both("200 steps", |program| steps(program, &workspace(), 200, None, read_file))),
    ("commands", || {
        both("100 sandboxed commands", |program| {
            steps(program, &workspace(), 100, None, |n| bash(&format!("echo {n}")))
        })
    }),
    ("children", || {
        both("500 children", |program| FanOut { count: 500, width: 16, ..FanOut::default() }.run(program))
    }),
    ("wide", wide),
    ("hooks", hooks),
    ("grep", grep),
];

const HOOKS: &str = "export function apply(ctx) {
    ctx.on('tools/pre-execute', (exec, next) => (exec.name === 'write' ? { kind: 'deny' } : next()))
    ctx.on('agent/turn-stopping', ({ agent }) => void agent.session.events.some(event => event.type === 'tool/call'))
    ctx.on('system-prompt/assemble', async (_assembly, _context, next) => {
        const { tools, ...rest } = await next()
        return { ...rest, tools: tools.filter(tool => tool.name !== 'edit') }
    })
}";

fn both(work: &str, once: impl Fn(&Program) -> Cost) {
    [Program::qdsh()].into_iter().chain(Program::dsh()).for_each(|program| program.report(work, &once));
}

fn wide() {
    for (count, width, latency_ms) in [(320, 16, 200), (1024, 256, 1000)] {
        let floor = (count / width * 2) as u64 * latency_ms / 1000;
        let work = format!("{count} children, {width} wide, {floor} s of model time");
        Program::qdsh()
            .report(&work, |program| FanOut { count, width, latency_ms, plugin: None }.run(program));
    }
}

fn hooks() {
    for (work, plugin) in [("1000 children, no hooks", None), ("1000 children, three hooks", Some(HOOKS))] {
        Program::qdsh()
            .report(work, |program| FanOut { count: 1000, width: 16, latency_ms: 0, plugin }.run(program));
    }
}

/// Searches the sources of the crates that cargo has fetched.
fn grep() {
    const SEARCHES: usize = 20;
    let tree = PathBuf::from(env!("CARGO_HOME")).join("registry/src").to_str().unwrap().to_owned();
    let (work, pattern) = (format!("{SEARCHES} searches"), |n| format!("pub trait AsyncReadExt|nowhere{n}"));
    Program::qdsh().report(&work, |program| {
        let tree = tree.clone();
        steps(program, &workspace(), SEARCHES, None, move |n| {
            call("grep", json!({ "pattern": pattern(n), "path": tree }))
        })
    });
    let Some(ripgrep) = Program::ripgrep() else { return };
    ripgrep.report(&work, |program| {
        let world = World::new();
        let costs = (0..SEARCHES).map(|n| program.run(&world, &["-n", &pattern(n), &tree], "AsyncReadExt"));
        costs.fold([0.0; 4], |sum, cost| [sum[0] + cost[0], sum[1] + cost[1], sum[2].max(cost[2]), 0.0])
    });
}
