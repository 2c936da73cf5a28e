//! Workflow runs, live and as saved reports.

use crate::support::*;

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_live_run_shows_its_failed_child_and_resumes() {
    let world = World::new();
    let (gate, mended) = (world.path("gate"), world.path("mended"));
    world.model.answers(move |request| match request.prompt() {
        "child 2" if !mended.exists() => status(400, "no luck"),
        "child 3" => {
            wait_until("the page has seen it running", || gate.exists());
            done()
        }
        _ => done(),
    });
    world.file("flow.js", "return pipeline([1, 2, 3], n => agent(`child ${n}`))");
    let running = world.spawn(&["workflow", "run", "flow.js"]);
    play(&world, "runs", "run");
    running.wait().exits(3);
    assert_eq!(world.model.count(), 4);
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_run_on_a_branch_shows_its_commands_checks_diffs_and_queue() {
    let world = World::new();
    world.file("a.txt", "-- old\n");
    for line in ["init -b main", "add .", "-c user.name=Ada -c user.email=ada@example.com commit -m base"] {
        assert!(world.command("git").args(line.split(' ')).output().unwrap().status.success(), "git {line}");
    }
    world.model.answers(|request| match (request.user_text().contains("Break it."), request.step()) {
        (true, 0) => bash("echo BROKEN > b.txt"),
        (true, 2) => bash("echo repaired > b.txt"),
        (false, 0) => bash("echo draft > a.txt"),
        (false, 2) => bash("echo '<img src=/bait> final' > a.txt"),
        _ => done(),
    });
    let script = r#"
        await agent({ run: 'echo "<img src=/bait> $((6 * 7))"; exit 4' }, { label: 'lister' })
        await agent('Mend it.', { label: 'mender', check: 'grep -q final a.txt || { echo NEEDS-$((40 + 2)); false; }' })
        await agent('Break it.', { label: 'repairer' })
        await agent('Break it.', { label: 'breaker', tries: 1 })"#;
    world.workflow(script, &["--run-id", "r", "--branch", "out", "--check", "! grep BROKEN *.txt"]).exits(3);
    world.file("run.html", &world.run(&["workflow", "show", "r", "--html"]).stdout);
    play(&world, "runs", "branch");
}
