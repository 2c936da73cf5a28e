//! The routes of `qdsh web`. `browser/` drives the page itself.

use serde_json::{Value, json};

use crate::support::*;

/// Starts a session, and gives its route.
fn begin(page: &Page, text: &str) -> String {
    format!("/api/sessions/{}", page.call("POST /api/sessions", json!({ "text": text })).as_str().unwrap())
}

/// Everything that a session streams to the page until it is idle.
fn finish(page: &Page, session: &str) -> String {
    json!(page.until(session, |line| line["state"]["status"] == "idle")).to_string()
}

#[test]
fn requests_from_anything_but_its_own_page_are_refused() {
    let page = Page::start(&World::new());
    let (host, token) = (format!("host: {}", page.host), format!("authorization: Bearer {}", page.token));
    let head = |line: &str, headers: &[&str]| page.raw(line, &headers.join("\r\n"), "\"guess\"").0;
    head("GET /", &[&host]).has(" 200 ").has("default-src 'none'");
    head("GET /api/sessions", &[&host, &token]).has(" 200 ");
    for line in [
        "GET /api/sessions",
        "GET /api/runs/a/stream",
        "PUT /api/keys/A",
        "POST /api/ticket",
        "POST /api/polls/a",
    ] {
        head(line, &[&host, "authorization: Bearer guess"]).has(" 401 ");
    }
    head("GET /api/sessions", &["host: elsewhere.example", &token]).has(" 403 ");
    head("GET /api/sessions", &[&host, &token, "origin: http://127.0.0.1:1"]).has(" 403 ");
    head("GET /app/..%2Fnode%2Ffs.js", &[&host]).has(" 404 ");
}

#[test]
fn a_port_in_use_is_named() {
    let world = World::new();
    let page = Page::start(&world);
    let port = page.host.split_once(':').unwrap().1;
    world.run(&["web", "--port", port, "--no-open"]).exits(2).stderr.has("in use").has("--port");
}

#[test]
fn an_approval_waits_for_whichever_page_connects() {
    let world = World::new().confined();
    let wider = bash("touch ../home/made")
        .with("sandbox_permissions", "danger-full-access")
        .with("justification", "Needs home");
    world.model.steps([wider, text("All **done**.")]);
    let page = Page::start(&world);
    let session = begin(&page, "Go.");
    let asked = || {
        page.until(&session, |line| line["asks"][0]["kind"] == "approval").pop().unwrap()["asks"][0]["id"]
            .take()
    };
    let (ask, act) = (asked(), format!("POST {session}"));
    assert_eq!(asked(), ask);
    page.try_call(
        &act,
        json!({ "answer": { "ask": ask, "response": { "kind": "answers", "answers": [] } } }),
    )
    .unwrap_err();
    page.call(&act, json!({ "answer": { "ask": ask, "response": { "kind": "allow" } } }));
    finish(&page, &session).has("All <strong>done</strong>.");
    assert!(world.exists("../home/made"));
}

#[test]
fn sessions_of_the_command_line_can_be_found_forked_and_continued() {
    let world = World::new();
    world.turn([text("The \"Ünicorn\" is here.")]).ok();
    let page = Page::start(&world);
    let found = |words: &str| page.get(&format!("/api/sessions?q={words}"))["sessions"].take();
    assert_eq!(found("Sandbox"), json!([]));
    let id = found("%22%C3%BCnicorn")[0]["id"].take();
    let fork = page.call(&format!("POST /api/sessions/{}/fork", id.as_str().unwrap()), Value::Null);
    let session = format!("/api/sessions/{}", fork.as_str().unwrap());
    world.model.answers(|request| {
        text(format!("step {} on {}", request.step(), request.body["model"].as_str().unwrap()))
    });
    page.call(&format!("POST {session}"), json!({ "model": "other" }));
    page.call(&format!("POST {session}"), json!({ "send": "More." }));
    finish(&page, &session).has("nicorn").has("step 1 on other");
}

#[test]
fn a_session_that_another_process_has_can_be_read() {
    let world = World::new();
    world.model.steps([bash("echo $$ > began; sleep 600")]);
    let _running = world.spawn(&["headless", "Wait."]);
    world.pid("began");
    let page = Page::start(&world);
    let id = page.get("/api/sessions")["sessions"][0]["id"].take();
    json!(page.until(&format!("/api/sessions/{}", id.as_str().unwrap()), |_| true))
        .to_string()
        .has("is in use")
        .has("sleep 600");
}

#[test]
fn saving_a_setting_keeps_the_rest_of_the_file_and_rolls_back_an_invalid_value() {
    let world = World::new();
    let original =
        "\u{feff}# Mine\r\nagent-default-model:\r\n  model: old # cheap\r\nlocale: { language: zh }\r\n";
    world.file("../dsh/settings.yaml", original);
    let page = Page::start(&world);
    let save = |path: [&str; 2], value: &str| {
        page.try_call("PATCH /api/settings", json!([{ "path": path, "value": value }]))
    };
    save(["permission", "defaultPreset"], "nowhere").unwrap_err().has("nowhere");
    assert_eq!(world.text("../dsh/settings.yaml"), original);
    save(["agent-default-model", "model"], "new").unwrap();
    assert_eq!(world.text("../dsh/settings.yaml"), original.replace("old", "new"));
    finish(&page, &begin(&page, "Go."));
    assert_eq!(world.model.requests()[0].body["model"], "new");
}

#[test]
fn saving_a_setting_keeps_lines_that_end_in_a_lone_cr() {
    let world = World::new();
    let original = "# Mine\ragent-default-model:\r  model: old\r";
    world.file("../dsh/settings.yaml", original);
    let edits = json!([{ "path": ["agent-default-model", "model"], "value": "new" }]);
    Page::start(&world).try_call("PATCH /api/settings", edits).unwrap();
    assert_eq!(world.text("../dsh/settings.yaml"), original.replace("old", "new"));
}

#[test]
fn a_key_can_be_written_and_not_read() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    let page = Page::start(&world);
    assert_eq!(page.get("/api/menu")["choices"]["missingKey"], "DEEPSEEK_API_KEY");
    page.try_call("POST /api/sessions", json!({ "text": "Go." })).unwrap_err().has("no API key");
    page.try_call("PUT /api/keys/DEEPSEEK_API_KEY", json!("two words")).unwrap_err();
    page.call("PUT /api/keys/DEEPSEEK_API_KEY", json!(" sk-typed-in-4711\n"));
    finish(&page, &begin(&page, "Go."));
    assert_eq!(world.model.requests()[0].headers["authorization"], "Bearer sk-typed-in-4711");
    for route in ["/api/settings", "/api/menu", "/api/inspect"] {
        page.get(route).to_string().lacks("sk-typed-in-4711");
    }
}

#[test]
fn a_broken_edit_is_shown_while_the_last_good_one_serves() {
    let world = World::new();
    let page = Page::start(&world);
    let model_of_a_new_session = || {
        finish(&page, &begin(&page, "Go."));
        world.model.requests().pop().unwrap().body["model"].take()
    };
    world.file("../dsh/cordis.patch.yml", "- id: agent-default-model\n  config: { model: edited }\n");
    assert_eq!(model_of_a_new_session(), "edited");
    page.get("/api/inspect")["rows"][0]["layers"].to_string().has("cordis.patch.yml:1");
    world.file("../dsh/cordis.patch.yml", "- id: agent-default-model\n  config: { modle: typo }\n");
    assert_eq!(model_of_a_new_session(), "edited");
    page.get("/api/menu")["fault"].to_string().has("cordis.patch.yml:2");
}

#[test]
fn a_run_of_the_command_line_can_be_watched_stopped_and_resumed() {
    let world = World::new();
    world
        .model
        .answers(|request| if request.prompt() == "slow" { done().silent() } else { text("quick answer") });
    world.file("flow.js", "return [await agent('quick'), await agent('slow')]");
    let (running, page) =
        (world.spawn(&["workflow", "run", "flow.js", "--run-id", "r"]), Page::start(&world));
    wait_until("both have asked", || world.model.count() == 2);
    let status = |wanted: &str| page.until("/api/runs/r", |line| line["report"]["status"] == wanted);
    let log = status("running")[0]["changed"][0][1]["transcript"].take();
    let child = std::path::Path::new(log.as_str().unwrap()).file_stem().unwrap().display();
    page.get(&format!("/api/runs/r/agents/{child}")).to_string().has("quick answer");
    page.try_call("GET /api/runs/r/agents/..%2Fjournal", Value::Null).unwrap_err().has("not the id");

    page.call("POST /api/runs/r/stop", Value::Null);
    running.wait().exits(130);
    world.model.answers(|_| text("at last"));
    page.call("POST /api/runs/r/resume", json!({}));
    assert_eq!(status("completed").pop().unwrap()["report"]["result"], json!(["quick answer", "at last"]));
}
