//! The page of `qdsh web` in Chromium. Each test sets the model up, and `fixtures/browser/page.mjs` plays the user.

use serde_json::json;

use crate::support::*;

fn run_in_browser(world: &World, scene: &str) {
    let (page, script) =
        (Page::start(world), concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/browser/page.mjs"));
    let output = world.command("node").args([script, scene, &page.address]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_first_run_goes_from_the_key_to_an_answer() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.model.steps([write("a.txt", "one\n").reasoning("Quietly."), text("It is **written**.")]);
    run_in_browser(&world, "firstRun");
    assert_eq!(world.model.requests()[0].headers["authorization"], "Bearer sk-from-the-page");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn approvals_questions_and_plans_are_dialogs() {
    let world = World::new();
    let question = json!({ "id": "q", "question": "Which colour?", "options": [{ "label": "Red" }, { "label": "Blue" }] });
    world.model.steps([
        call("ask_user_question", json!({ "questions": [question] })),
        call("exit_plan_mode", json!({ "plan": "# Paint it\n\n1. Prime" })),
        bash("touch ../home/made")
            .with("sandbox_permissions", "danger-full-access")
            .with("justification", "Needs home"),
        text("Painted."),
    ]);
    run_in_browser(&world, "dialogs");
    world.results().join("\n").has("Blue").has("Plan approved");
    assert!(world.exists("../home/made"));
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_reload_in_mid_stream_loses_nothing() {
    let world = World::new();
    world.model.steps([text("Half a thought").silent()]);
    run_in_browser(&world, "reload");
    assert_eq!(world.model.count(), 1);
}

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
    run_in_browser(&world, "run");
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
        (true, 0) => write("b.txt", "BROKEN\n"),
        (false, 0) => bash("echo draft > a.txt"),
        (false, 2) => bash("echo '<img src=/bait> final' > a.txt"),
        _ => done(),
    });
    let script = r#"
        await agent({ run: 'echo "<img src=/bait> $((6 * 7))"; exit 4' }, { label: 'lister' })
        await agent('Mend it.', { label: 'mender', check: 'grep -q final a.txt || { echo NEEDS-$((40 + 2)); false; }' })
        await agent('Break it.', { label: 'breaker', tries: 1 })"#;
    world.workflow(script, &["--run-id", "r", "--branch", "out", "--check", "! grep BROKEN *.txt"]).exits(3);
    world.file("run.html", &world.run(&["workflow", "show", "r", "--html"]).stdout);
    run_in_browser(&world, "branch");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn hostile_text_stays_text() {
    let world = World::new();
    let markup = "<img src=/bait onerror=alert(1)><script>alert(2)</script>";
    world.model.steps([
        write("<b>name.txt", markup).reasoning(markup),
        call("todo_write", json!({ "todos": [{ "content": markup, "status": "pending" }] })),
        text(format!(
            "{markup}\n\n![pixel]({}/bait) [link](javascript:alert(3)) The end.",
            world.model.url()
        )),
    ]);
    run_in_browser(&world, "hostile");
}
