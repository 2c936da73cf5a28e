//! Watching, stopping and resuming workflow runs in the page.

use crate::support::*;

const ID: &[&str] = &["--run-id", "r"];

/// A run that has returned with one failure, and whose children will not answer again. Asking creates `asked`.
fn partial_run() -> World {
    let world = World::new();
    world.model.answers(|request| if request.prompt() == "fix" { status(400, "no luck") } else { done() });
    let script = "await agent('fix'); await agent('check 1'); await agent('check 2'); return 'KEPT'";
    world.workflow(script, ID).exits(3);
    let asked = world.path("asked");
    world.model.answers(move |_| {
        std::fs::write(&asked, "").unwrap();
        done().silent()
    });
    world
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn children_that_outlast_the_look_show_their_time_tokens_transcript_and_retries() {
    let world = World::new();
    let (work, overloaded) = (world.path("work"), world.path("overloaded"));
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        (_, 0) => read("flow.js").usage(77_000, 0, 10),
        ("child 1", 1) => {
            wait_until("its transcript is open", || work.exists());
            bash("echo LATER")
        }
        ("child 2", _) => {
            wait_until("the rest has been seen", || overloaded.exists());
            status(503, "try me later").retry_after(50)
        }
        _ => done().silent(),
    });
    world
        .file("flow.js", "return parallel(Array.from({ length: 100 }, (_, n) => () => agent(`child ${n}`)))");
    let mut running = world.spawn(&["workflow", "run", "flow.js", "--run-id", "r", "--concurrency", "100"]);
    play(&world, "live-runs", "watch");
    assert!(!running.has_exited());
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_retry_is_explained_outlasts_a_double_click_and_keeps_the_result_when_stopped() {
    let world = partial_run();
    play(&world, "live-runs", "retry");
    assert_eq!(world.model.count(), 4);
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_run_at_a_limit_suggests_a_higher_one() {
    let world = World::new();
    world
        .workflow("return [await agent('a'), await agent('b')]", &[ID, &["--max-agents", "1"]].concat())
        .exits(1);
    play(&world, "live-runs", "limit");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn causes_add_up_and_labels_are_readable_in_a_small_window() {
    let world = World::new();
    world.model.answers(|request| {
        let others = ["red", "red", "ash", "elm", "fir", "oak", "yew", "box", "bay", "fig"];
        match request.prompt().parse::<usize>().unwrap() {
            n @ ..14 => status(400, &format!("cannot parse src/item{n}.rs at line {}", n * 7)),
            n => status(400, others[n - 14]),
        }
    });
    let script = "return parallel(Array.from({ length: 24 }, (_, n) => () => agent(`${n}`, { label: `src/parser/item${n}.rs`, phase: 'Parse' })))";
    world.workflow(script, ID).exits(3);
    world.file("run.html", &world.run(&["workflow", "show", "r", "--html"]).stdout);
    play(&world, "live-runs", "causes");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn the_log_follows_its_end_until_the_reader_scrolls_up() {
    let world = World::new();
    let script = "for (const name of ['one', 'two', 'three']) {
        for (let line = 0; line < 60; line++) log(`\x1b[32m${name}\x1b[0m ${line}`)
        await agent({ run: `until [ -e ${name} ]; do sleep 0.05; done` })
    }";
    world.file("flow.js", script);
    let _running = world.spawn(&["workflow", "run", "flow.js", "--run-id", "r"]);
    play(&world, "live-runs", "log");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn the_list_of_runs_says_when_the_server_has_ended() {
    // A run that the server had resumed would end with it, and the page might learn of that first.
    let world = partial_run();
    let _running = world.spawn(&["workflow", "resume", "r"]);
    wait_until("the child asks again", || world.exists("asked"));
    play(&world, "live-runs", "serverEnds");
}
