//! The limit on open files, and a reader of stderr that falls behind.

use std::io::Read;
use std::process::Stdio;

use super::*;

#[cfg(unix)]
#[test]
fn a_run_is_narrowed_to_fit_the_limit_on_open_files() {
    let world = World::new();
    world.file("flow.js", fan_out(40));
    world.model.steps([bash("echo hi"), echo()]);
    let run = world.spawn_after("ulimit -n 96", &[&RUN[..], &["--concurrency", "40"]].concat()).wait();
    assert_eq!(run.ok().json(), json!(vec!["hi"; 40]));
    run.stderr.has("allows 4 children at once, not 40").has("`ulimit -n` to 384");
}

#[cfg(unix)]
#[test]
fn a_soft_limit_binds_commands_and_not_the_run() {
    let world = World::new();
    world.file("flow.js", fan_out(1));
    world.model.steps([bash("ulimit -Sn"), echo()]);
    let run = world.spawn_after("ulimit -Sn 96", &RUN).wait();
    assert_eq!(run.ok().json(), json!(["96"]));
    run.stderr.lacks("warning");
}

/// Lowers the limit of a running qdsh, while its one child waits for the reply that makes `first_call`.
#[cfg(target_os = "linux")]
fn runs_out_of_files_at(first_call: Reply) {
    use rustix::process::{Pid, Resource, Rlimit, prlimit};

    let world = World::new();
    world.file("flow.js", fan_out(1));
    world.file("a.txt", "text");
    let (pid_file, calls) = (world.path("qdsh.pid"), first_call.and(write("later", "")));
    world.model.answers(move |_| {
        let pid = Pid::from_raw(fs::read_to_string(&pid_file).unwrap().trim().parse().unwrap());
        prlimit(pid, Resource::Nofile, Rlimit { current: Some(3), maximum: Some(3) }).unwrap();
        calls.clone()
    });
    let run = world.spawn_after("echo $$ > qdsh.pid", &RUN).wait();
    run.exits(1).stderr.has("limit on open files").has("ulimit -n").has("qdsh workflow resume r");
    assert!(world.model.count() == 1 && !world.exists("later"));
    world.model.answers(answer);
    assert_eq!(world.run(&RESUME).ok().json(), answers(1));
    world.model.requests().last().unwrap().body.to_string().lacks("open files");
}

#[cfg(target_os = "linux")]
#[test]
fn running_out_of_open_files_stops_a_run_and_is_no_result() {
    runs_out_of_files_at(bash("true"));
    runs_out_of_files_at(read("a.txt"));
}

#[test]
fn a_run_goes_on_while_stderr_is_not_read_and_no_line_is_lost() {
    let world = World::new();
    world.file(
        "flow.js",
        "for (let n = 0; n < 500; n++) log('x'.repeat(1000)); await agent('0'); throw 'last words'",
    );
    world.model.answers(answer);
    let mut command = world.command(env!("CARGO_BIN_EXE_qdsh"));
    let mut child = command.args(RUN).stdin(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
    wait_until("the child asks", || world.model.count() == 1);
    wait_until("the run ends", || world.run(&["workflow", "runs"]).ok().stdout.contains("failed"));
    let mut stderr = String::new();
    child.stderr.take().unwrap().read_to_string(&mut stderr).unwrap();
    assert_eq!((child.wait().unwrap().code(), stderr.matches(&"x".repeat(1000)).count()), (Some(1), 500));
    stderr.has("error: ").has("last words");
}
