//! What goes wrong around qdsh: the provider, the disk, pipes, signals and other processes.

mod oversized_input;

use std::collections::HashMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use parking_lot::Mutex;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::{Value, json};

use crate::support::*;

const RUN: [&str; 5] = ["workflow", "run", "flow.js", "--run-id", "r"];
const RESUME: [&str; 3] = ["workflow", "resume", "r"];

fn each(count: usize) -> String {
    format!("return pipeline([...Array({count}).keys()], n => agent(String(n)))")
}

fn answers(count: usize) -> Value {
    (0..count).map(|n| format!("answer {n}")).collect()
}

fn answer(request: &Request) -> Reply {
    text(format!("answer {}", request.prompt()))
}

fn times_asked(world: &World, prompt: &str) -> usize {
    world.model.requests().iter().filter(|request| request.prompt() == prompt).count()
}

fn fault(rng: &mut fastrand::Rng) -> Reply {
    let raw = |event: &str| Reply::raw([event.to_owned()]);
    match rng.u8(..20) {
        0 => text("wrong").silent(),
        1..5 => status(429, "slow down"),
        5..9 => status(500, "broken"),
        9..12 => text("wrong").cut(),
        12..14 => write("wrong", "").cut(),
        14..16 => raw(r#"data: {"choices":[{"delta":{"content":"wro"#),
        16..18 => raw(r#"data: {"choices":7}"#),
        _ => raw("<html>Bad gateway</html>"),
    }
}

/// Each child makes two requests. A quarter of all attempts fail, up to three times in a row.
fn children_outlast_a_mix_of_faults(count: usize) {
    let world = World::new().patch(
        "- id: llm-deepseek
  config: { streamIdleTimeoutMs: 150, retryPolicy: { maxRetries: 12, backoff: { initialDelayMs: 1 } } }",
    );
    let attempts = Mutex::new(HashMap::new());
    world.model.only_count();
    world.model.answers(move |request| {
        let key = request.prompt().parse::<u64>().unwrap() * 2 + request.step() as u64;
        let attempt = *attempts.lock().entry(key).and_modify(|count| *count += 1).or_insert(0);
        let mut rng = fastrand::Rng::with_seed(key * 4 + attempt);
        match request.step() {
            _ if attempt < 3 && rng.u8(..4) == 0 => fault(&mut rng),
            0 => read("absent"),
            _ => answer(request),
        }
    });
    assert_eq!(world.workflow(&each(count), &["--concurrency", "64"]).ok().json(), answers(count));
    assert!(world.model.count() > count * 9 / 4 && !world.exists("wrong"));
}

#[test]
fn a_hundred_children_outlast_a_mix_of_faults() {
    children_outlast_a_mix_of_faults(100);
}

#[test]
#[ignore = "takes several seconds"]
fn a_thousand_children_outlast_a_mix_of_faults() {
    children_outlast_a_mix_of_faults(1000);
}

#[test]
fn a_full_disk_stops_a_run_before_the_script_sees_a_null() {
    let world = World::new();
    world.file("flow.js", "return [await agent('0'), await agent('1') ?? await agent('instead')]");
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("1", 0) => read("absent").reasoning(&"long ".repeat(40_000)),
        _ => answer(request),
    });
    let run = world.spawn_after("ulimit -f 128", &RUN).wait();
    run.exits(1).stderr.has("cannot write").has("fix: raise").has("qdsh workflow resume r");
    assert_eq!(world.run(&RESUME).ok().json(), answers(2));
    assert_eq!((times_asked(&world, "0"), times_asked(&world, "instead")), (1, 0));
}

#[test]
fn a_disk_that_is_full_from_the_start_leaves_nothing_damaged() {
    let (world, long) = (World::new(), "x".repeat(5000));
    world.file("flow.js", format!("return '{long}'"));
    for args in [&RUN[..], &["headless", &long]] {
        world.spawn_after("ulimit -f 2", args).wait().exits(1).stderr.has("cannot write").lacks("warning");
    }
    world.run(&["session", "list"]).ok().stderr.lacks("warning");
    world.run(&RUN).ok();
}

#[test]
fn a_file_that_does_not_fit_keeps_its_old_content() {
    let world = World::new();
    let old = "x\n".repeat(300_000);
    world.file("big/file", &old);
    let grow = edit("big/file", "x", "y").with("replace_all", true);
    world.model.steps([read("big/file").with("limit", 1), grow, echo()]);
    world.spawn_after("ulimit -f 256", &["headless", "Go."]).wait().ok().stdout.reports_error();
    assert!(world.text("big/file") == old && fs::read_dir(world.path("big")).unwrap().count() == 1);
}

#[test]
fn a_home_that_cannot_be_written_is_named_before_any_request() {
    let world = World::new();
    world.file("flow.js", each(1));
    // No mode stops root.
    if rustix::process::geteuid().is_root() {
        world.file("../dsh/qdsh", "");
    }
    fs::set_permissions(world.path("../dsh"), Permissions::from_mode(0o500)).unwrap();
    for run in [world.headless(), world.run(&RUN)] {
        run.exits(1).stderr.has("error: cannot create").has("dsh/qdsh/").lacks("warning");
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn work_is_finished_and_stored_when_nobody_reads_the_output() {
    let world = World::new();
    world.file("flow.js", each(2));
    world.model.answers(answer);
    for args in [&RUN[..], &["headless", "--json", "task"]] {
        let (_, closed) = std::io::pipe().unwrap();
        let mut command = world.command(env!("CARGO_BIN_EXE_qdsh"));
        command.args(args).stdout(closed.try_clone().unwrap()).stderr(closed);
        assert!(command.status().unwrap().success());
    }
    assert_eq!(world.run(&["workflow", "show", "r", "--json"]).ok().json()["result"], answers(2));
    json!(world.session_log()).to_string().has("answer task");
}

/// A run whose first child has finished, and whose second is in a command until `go` exists.
fn stalled() -> World {
    let world = World::new();
    world.file("flow.js", "return [await agent('0'), await agent('1')]");
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("1", 0) => bash("test -e go || { sleep 100 & echo $! > sleep.pid; wait; }"),
        _ => answer(request),
    });
    world
}

#[track_caller]
fn leaves_no_process_and_resumes(world: &World) {
    world.wait_gone("sleep.pid");
    world.file("go", "");
    assert_eq!(world.run(&RESUME).ok().json(), answers(2));
    assert_eq!(times_asked(world, "0"), 1);
}

#[test]
fn term_and_hup_end_a_run_as_ctrl_c_does() {
    for signal in [Signal::TERM, Signal::HUP] {
        let world = stalled();
        let running = world.spawn(&RUN);
        world.pid("sleep.pid");
        running.signal(signal);
        running.wait().exits(130).stderr.has("interrupted").has("qdsh workflow resume r");
        leaves_no_process_and_resumes(&world);
    }
}

#[test]
fn a_terminal_may_close_while_bars_are_drawn_on_it() {
    let world = stalled().env("TERM", "xterm");
    let [window, terminal] = pty(100);
    let mut qdsh = world.command(env!("CARGO_BIN_EXE_qdsh")).args(RUN).stderr(terminal).spawn().unwrap();
    world.pid("sleep.pid");
    drop(window);
    kill_process(Pid::from_child(&qdsh), Signal::HUP).unwrap();
    assert_eq!(qdsh.wait().unwrap().code(), Some(130));
    leaves_no_process_and_resumes(&world);
}

#[test]
fn a_killed_launcher_takes_its_command_along() {
    let world = World::new();
    // The pause lets the launcher report that the command has started.
    world
        .model
        .steps([bash("sleep 0.2; echo $PPID > launcher.pid; sleep 100 & echo $! > sleep.pid; wait"), echo()]);
    let running = world.spawn(&["headless", "Go."]);
    world.pid("sleep.pid");
    kill_process(Pid::from_raw(world.pid("launcher.pid")).unwrap(), Signal::KILL).unwrap();
    running.wait().ok().stdout.reports_error().has("SIGKILL");
    world.wait_gone("sleep.pid");
}

#[test]
fn a_signal_ends_a_process_that_is_stuck_on_a_file() {
    let world = World::new();
    let running = world.spawn_after("mkfifo flow.js", &RUN);
    wait_until("the pipe is there", || world.exists("flow.js"));
    // This returns once qdsh has opened the other end.
    let _writer = fs::File::options().write(true).open(world.path("flow.js")).unwrap();
    running.signal(Signal::TERM);
    running.wait().exits(130);
}

#[cfg(target_os = "linux")]
#[test]
fn a_killed_worker_ends_the_run_and_loses_no_answer() {
    let world = stalled();
    let running = world.spawn_after("echo $$ > qdsh.pid", &RUN);
    world.pid("sleep.pid");
    let parent = format!("\nPPid:\t{}\n", world.pid("qdsh.pid"));
    let is_worker = |pid: &i32| {
        let about = |file| fs::read_to_string(format!("/proc/{pid}/{file}")).unwrap_or_default();
        about("status").contains(&parent) && about("cmdline").contains("worker")
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let worker = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).find(is_worker);
    kill_process(worker.and_then(Pid::from_raw).unwrap(), Signal::KILL).unwrap();
    running.wait().exits(1).stderr.has("SIGKILL").has("qdsh workflow resume r");
    leaves_no_process_and_resumes(&world);
}

#[test]
fn two_runs_and_a_chat_share_a_home() {
    let world = World::new();
    world.file("flow.js", each(20));
    let go = world.path("go");
    world.model.answers(move |request| {
        wait_until("all three are asking", || go.exists());
        answer(request)
    });
    let chat = Terminal::open(&world, 100, &[]);
    chat.say("chat");
    let runs =
        [(); 2].map(|()| world.spawn(&["workflow", "run", "flow.js", "--concurrency", "2", "--reuse"]));
    wait_until("all three are asking", || world.model.count() == 5);
    world.file("go", "");
    for run in runs {
        assert_eq!(run.wait().ok().json(), answers(20));
    }
    chat.shows("answer chat");
    assert_eq!(world.run(&["workflow", "runs"]).ok().stdout.matches("completed").count(), 2);
    world.run(&["session", "list"]).ok().stdout.has("chat");
}
