//! A full disk, a file that a kill left empty, a home folder that is read-only or shared, and a closed output pipe.

use super::*;

#[cfg(unix)]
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

#[cfg(unix)]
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

#[cfg(unix)]
#[test]
fn a_preset_or_a_profile_that_cannot_be_written_leaves_its_name_free() {
    let world = World::new();
    let profile = ["--profile", "mine", "--from-default-profile", "headless", "--dump-config"];
    for args in [&["preset", "new", "mine"][..], &profile] {
        world.spawn_after("ulimit -f 0", args).wait().exits(2);
        world.run(args).ok();
    }
}

#[test]
fn a_journal_or_a_log_that_a_kill_left_empty_counts_as_missing() {
    let world = World::new();
    world.file("flow.js", fan_out(1));
    world.file("../dsh/qdsh/runs/r/journal.jsonl", "");
    world.file("../dsh/qdsh/sessions/s/session.jsonl", "");
    for list in [["workflow", "runs"], ["session", "list"]] {
        world.run(&list).ok().stderr.lacks("warning");
    }
    world.run(&RESUME).fails().stderr.has("there is no run `r`");
    world.run(&["session", "show", "s"]).fails().stderr.has("there is no session `s`");

    world.model.answers(|_| done().silent());
    let running = world.spawn(&RUN);
    wait_until("the child asks", || world.model.count() == 1);
    running.signal(Signal::KILL);
    drop(running.wait());
    let report = world.run(&["workflow", "show", "r", "--json"]).json();
    let log = report["agents"][0]["transcript"].as_str().unwrap();
    fs::write(log, "").unwrap();

    world.model.answers(answer);
    assert_eq!(world.run(&RESUME).ok().json(), answers(1));
    world.run(&["session", "show", log]).ok().stdout.has("answer 0");
}

#[cfg(unix)]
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
    let world = World::native();
    world.file("flow.js", fan_out(1));
    set_mode(world.path("../dsh"), 0o500);
    // Root and Windows ignore that mode, so this puts a file where the folder must go.
    let _ = fs::write(world.path("../dsh/qdsh"), "");
    for run in [world.headless(), world.run(&RUN)] {
        run.exits(1).stderr.has("error: cannot create").has_path("dsh/qdsh/").lacks("warning");
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn work_is_finished_and_stored_when_nobody_reads_the_output() {
    let world = World::new();
    world.file("flow.js", fan_out(2));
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

#[cfg(unix)]
#[test]
fn two_runs_and_a_chat_share_a_home() {
    let world = World::new();
    world.file("flow.js", fan_out(20));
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
