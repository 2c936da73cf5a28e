//! Sessions and their transcripts.

use serde_json::json;

use super::escalated;
use crate::support::*;

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_first_run_goes_from_the_key_to_an_answer() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.model.steps([write("a.txt", "one\n").reasoning("Quietly."), text("It is **written**.")]);
    play(&world, "sessions", "firstRun");
    assert_eq!(world.model.requests()[0].headers["authorization"], "Bearer sk-from-the-page");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_reload_in_mid_stream_loses_nothing() {
    let world = World::new();
    world.model.steps([text("Half a thought").silent()]);
    play(&world, "sessions", "reload");
    assert_eq!(world.model.count(), 1);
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
    play(&world, "sessions", "hostile");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn ten_tabs_all_follow_a_session_and_any_of_them_can_answer() {
    let world = World::new();
    world.model.steps([escalated("touch ../home/made"), text("Made it.")]);
    play(&world, "sessions", "manyTabs");
    assert!(world.exists("../home/made"));
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn calls_show_their_output_failure_diff_presentation_and_run() {
    let world = World::new();
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./deploy.mjs }]");
    world.file(
        "../dsh/deploy.mjs",
        "export const inject = ['tools']
         export const apply = ctx => ctx.tools.register({
           name: 'deploy', execute: () => 'for the model',
           presentCall: () => ({ card: 'generic', title: 'Going to staging' }),
           presentResult: () => ({ card: 'generic', content: [{ type: 'text', text: 'for the user' }] }),
         })",
    );
    let flow = json!({ "meta": { "name": "tally", "description": "Counts" }, "script": "return 6 * 7" });
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("Program.", 0) => call(
            "run_code",
            json!({ "code": "await tools.write({ file_path: 'a.txt', content: 'from code' })" }),
        ),
        ("Go.", 0) => bash(
            r"printf '\033[31mred %s\033[0m\n' $((1 + 1)); until [ -e gate ]; do sleep 0.05; done; exit 3",
        ),
        ("Go.", 1) => call("deploy", json!({})),
        ("Go.", 2) => call("workflow", flow.clone()),
        _ => text("Finished.").usage(100_000, 0, 1000),
    });
    play(&world, "sessions", "calls");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_session_is_renamed_forked_once_found_and_deleted() {
    let world = World::new();
    world.model.steps([text("The heron ate a small fish.")]);
    play(&world, "sessions", "manage");
    world.session_log();
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_growing_reply_keeps_the_selection_and_the_end_in_view() {
    let world = World::new();
    world
        .model
        .answers(|request| text(format!("{}End of reply {}.", "A line.\n\n".repeat(60), request.step())));
    play(&world, "sessions", "following");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_subagent_s_transcript_follows_its_work() {
    let world = World::new();
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("Go.", 0) => {
            call("subagent", json!({ "description": "Scout", "prompt": "Look.", "run_in_background": true }))
        }
        ("Look.", 0) => bash("until [ -e gate ]; do sleep 0.05; done"),
        ("Look.", _) => text("Seen at last."),
        _ => done(),
    });
    play(&world, "sessions", "subagent");
}
