//! Runs each workload at a typical size and at ten times that, to reveal costs that grow faster than linearly.

use std::fs;

use serde_json::json;

use crate::Case;
use crate::measure::{Cost, Program};
use crate::support::*;
use crate::work::{FAN_OUT, FanOut, child_reply, read_file, steps, workspace};

pub const CASES: &[Case] = &[
    ("scale", || {
        tenfold("# children", 1000, |program, count| {
            FanOut { count, width: 64, ..FanOut::default() }.run(program)
        })
    }),
    ("resume", || tenfold("Resume a run of # children", 500, resume)),
    ("reuse", || tenfold("Reuse a run of # children", 500, reuse)),
    ("open", || tenfold("Open a session of # calls", 1000, open)),
    ("list", || tenfold("List # sessions", 1000, list)),
    ("history", || {
        tenfold("# steps", 100, |program, count| steps(program, &workspace(), count, None, small_step));
        tenfold("# steps, a guard reading the history", 100, |program, count| {
            steps(program, &workspace(), count, Some(HISTORY_GUARD), small_step)
        });
    }),
    ("reply", || tenfold("A streamed reply of # MB", 1, reply)),
];

const HISTORY_GUARD: &str = "export function apply(ctx) {
    ctx.on('tools/pre-execute', (exec, next) => (exec.agent.session.events.some(event => event.type === 'never') ? { kind: 'deny' } : next()))
}";

fn tenfold(work: &str, usual: usize, once: fn(&Program, usize) -> Cost) {
    for size in [usual, usual * 10] {
        Program::qdsh().report(&work.replace('#', &size.to_string()), |program| once(program, size));
    }
}

fn small_step(n: usize) -> Reply {
    call("read", json!({ "file_path": format!("{}.js", n % 1000), "limit": 1 }))
}

/// Runs the script, then measures the command that `again` builds, which must send no model request.
fn after_a_run(program: &Program, count: usize, again: impl FnOnce(&[&str]) -> Vec<String>) -> Cost {
    let (world, good) = (workspace(), format!("{count} good"));
    world.file(
        "../flow.js",
        format!("export const meta = {{ name: 'measured', description: 'Fan out' }}\n{FAN_OUT}"),
    );
    world.model.answers(|request| child_reply(request).unwrap());
    let (args, most) = (json!({ "count": count }).to_string(), count.to_string());
    let run = ["workflow", "run", "../flow.js", "--args", &args, "--max-agents", &most];
    program.run(&world, &[&run[..], &["--run-id", "first"]].concat(), &good);
    let again = again(&run);
    let cost = program.run(&world, &again.iter().map(String::as_str).collect::<Vec<_>>(), &good);
    assert_eq!(world.model.count(), 2 * count);
    cost
}

fn resume(program: &Program, count: usize) -> Cost {
    after_a_run(program, count, |_| ["workflow", "resume", "first"].map(String::from).into())
}

fn reuse(program: &Program, count: usize) -> Cost {
    after_a_run(program, count, |run| run.iter().chain(&["--reuse"]).map(|&arg| arg.to_owned()).collect())
}

fn session_id(world: &World) -> String {
    world.session_log()[0]["id"].as_str().unwrap().to_owned()
}

fn open(program: &Program, calls: usize) -> Cost {
    const PER_STEP: usize = 100;
    let world = workspace();
    steps(program, &world, calls / PER_STEP, None, |_| {
        (1..PER_STEP).map(small_step).fold(small_step(0), Reply::and)
    });
    program.run(&world, &["headless", "--session-id", &session_id(&world), "Again."], "all done")
}

fn list(program: &Program, count: usize) -> Cost {
    let world = workspace();
    steps(program, &world, 3, None, read_file);
    let id = session_id(&world);
    let log = fs::read_to_string(world.path(&format!("../dsh/qdsh/sessions/{id}/session.jsonl"))).unwrap();
    for n in 1..count {
        world.file(
            &format!("../dsh/qdsh/sessions/copy-{n}/session.jsonl"),
            log.replace(&id, &format!("copy-{n}")),
        );
    }
    program.run(&world, &["session", "list", "--json"], &id)
}

fn reply(program: &Program, megabytes: usize) -> Cost {
    let world = World::new();
    world.model.steps([text("some words ".repeat(megabytes * 1_000_000 / 11) + "the end")]);
    program.run(&world, &["headless", "Talk."], "the end")
}
