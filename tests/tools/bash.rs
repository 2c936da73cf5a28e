//! The `bash` tool and the process trees that it starts.

use crate::support::*;

/// A shell with a background child and, where `setsid` exists, an orphan in a session of its own.
const TREE: &str = "echo $$ > shell.pid
sleep 100 & echo $! > child.pid
($(command -v setsid) sh -c 'echo $$ > orphan.pid; exec sleep 100' &)
wait";
const PID_FILES: [&str; 3] = ["shell.pid", "child.pid", "orphan.pid"];

#[test]
fn both_streams_and_the_exit_code_are_reported() {
    let [result] = World::new().calls([bash("echo plain; echo alarm >&2; exit 42")]);
    result.has("plain").has("alarm").has("[exit code: 42]");
}

#[test]
fn a_command_gets_the_environment_without_the_key() {
    let [result] = World::new().env("FAVOURITE", "plum").calls([bash("env")]);
    result.has("FAVOURITE=plum").lacks(API_KEY);
}

#[test]
fn long_output_is_bounded_and_keeps_its_end() {
    let [result] = World::new().calls([bash("seq 400000")]);
    assert!(result.len() < 150_000, "{} bytes", result.len());
    result.has("400000").has("truncated");
}

#[test]
fn a_timeout_ends_the_whole_tree() {
    let world = World::new();
    // On a slow machine the time may run out before the tree has grown, so the model tries again with more.
    let files = PID_FILES.map(|name| world.path(name));
    world.model.answers(move |request| {
        let has_grown = files.iter().all(|file| std::fs::read(file).is_ok_and(|pid| pid.ends_with(b"\n")));
        if has_grown { done() } else { bash(TREE).with("timeoutMs", 500 << request.step()) }
    });
    world.headless().ok();
    world.results().last().unwrap().has("[timed out");
    for name in PID_FILES {
        world.wait_gone(name);
    }
}

#[test]
fn the_tree_does_not_outlive_a_killed_qdsh() {
    let world = World::new();
    world.model.steps([bash(TREE)]);
    let running = world.spawn(&["headless", "Go."]);
    world.pid("orphan.pid");
    running.signal(Signal::KILL);
    for name in PID_FILES {
        world.wait_gone(name);
    }
}

#[test]
fn a_spill_file_holds_all_of_a_long_output() {
    let world = World::new();
    let [result] = world.calls([bash("seq -f %.0f 300000")]);
    let (path, _) = result.split_once("stored at: ").unwrap().1.split_once(" (use").unwrap();
    assert!(world.text(path) == (1..=300_000).map(|n| format!("{n}\n")).collect::<String>());
}

#[test]
#[cfg(target_os = "linux")]
fn a_spare_launcher_is_replaced_if_it_dies_and_ends_with_qdsh() {
    let find = r#"qdsh=$(cut -d' ' -f4 /proc/$PPID/stat)
        until grep -ls "^PPid:.$qdsh$" /proc/[0-9]*/status | cut -d/ -f3 | grep -vx $PPID > spare; do :; done"#;
    let kill = "kill -9 $(cat spare); until grep -q ') Z ' /proc/$(cat spare)/stat; do :; done";
    let world = World::new().env("DSH_PERMISSION_MODE", "danger-full-access");
    let [_, next] = world.calls([bash(&format!("{find}\n{kill}")), bash(&format!("{find}\necho ran"))]);
    next.has("ran");
    world.wait_gone("spare");
}
