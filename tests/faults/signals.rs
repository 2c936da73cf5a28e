//! Signals to qdsh, and the death of the processes that it starts.

use rustix::process::{Pid, kill_process};

use super::*;

/// A run whose first child finishes, and whose second blocks in a command unless the file `go` exists.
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
fn a_terminal_may_close_while_progress_bars_are_drawn_on_it() {
    let world = stalled().env("TERM", "xterm");
    let [window, terminal] = pty(100);
    let mut qdsh = world.command(env!("CARGO_BIN_EXE_qdsh")).args(RUN).stderr(terminal).spawn().unwrap();
    world.pid("sleep.pid");
    drop(window);
    kill_process(Pid::from_child(&qdsh), Signal::HUP).unwrap();
    assert_eq!(qdsh.wait().unwrap().code(), Some(130));
    leaves_no_process_and_resumes(&world);
}

#[cfg(target_os = "linux")]
#[test]
fn killing_the_launcher_ends_its_command() {
    let world = World::new();
    world.model.steps([bash("echo $PPID > launcher.pid; sleep 100 & echo $! > sleep.pid; wait"), echo()]);
    let running = world.spawn(&["headless", "Go."]);
    world.pid("sleep.pid");
    let launcher = world.pid("launcher.pid");
    // The launcher starts its second thread after it has sent qdsh the command's process id.
    wait_until("the launcher has reported the start", || {
        fs::read_dir(format!("/proc/{launcher}/task")).unwrap().count() > 1
    });
    kill_process(Pid::from_raw(launcher).unwrap(), Signal::KILL).unwrap();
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
        about("status").contains(&parent) && about("cmdline").contains("__script-worker")
    };
    let processes = fs::read_dir("/proc").unwrap().flatten();
    let worker = processes.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).find(is_worker);
    kill_process(worker.and_then(Pid::from_raw).unwrap(), Signal::KILL).unwrap();
    running.wait().exits(1).stderr.has("SIGKILL").has("qdsh workflow resume r");
    leaves_no_process_and_resumes(&world);
}
