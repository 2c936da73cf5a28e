//! The routes that drive and manage sessions.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

fn create(page: &Page, choices: Value) -> String {
    format!("/api/sessions/{}", page.call("POST /api/sessions", choices).as_str().unwrap())
}

fn snapshot(page: &Page, session: &str) -> Value {
    page.until(session, |_| true).remove(0)
}

#[test]
fn a_waiting_message_outlasts_a_killed_server_and_is_given_back_once() {
    let world = World::new();
    world.model.steps([done().silent()]);
    let page = Page::start(&world);
    let session = create(&page, json!({ "text": "Go." }));
    let act = format!("POST {session}");
    wait_until("the model is asked", || world.model.count() == 1);
    let id = page.call(&act, json!({ "send": "And then this." }))["id"].take();
    assert_eq!(
        snapshot(&page, &session)["pending"],
        json!([{ "id": id, "text": "And then this.", "returned": false }])
    );

    drop(page);
    let page = Page::start(&world);
    assert_eq!(snapshot(&page, &session)["pending"][0]["returned"], true);
    assert_eq!(page.call(&act, json!({ "takeBack": id })), "And then this.");
    assert_eq!(page.call(&act, json!({ "takeBack": id })), Value::Null);
}

#[test]
fn a_refused_line_is_an_error_and_a_failed_command_is_in_the_transcript() {
    let world = World::new();
    let page = Page::start(&world);
    let session = create(&page, json!({}));
    let act = |action| page.try_call(&format!("POST {session}"), action);
    act(json!({ "send": "/compcat" })).unwrap_err().has("did you mean /compact");
    act(json!({ "model": " " })).unwrap_err().has("name a model");
    act(json!({ "send": "/permission nowhere" })).unwrap();
    assert_eq!(snapshot(&page, &session)["items"][1]["failed"], true);
    assert_eq!(world.model.count(), 0);
}

#[test]
fn the_permissions_shown_are_those_in_force() {
    let world = World::new();
    let page = Page::start(&world);
    let choices = &page.get("/api/menu?preset=readonly&permission=danger-full-access")["choices"];
    assert_eq!(
        [&choices["permission"], &choices["permissions"]],
        [&json!("read-only"), &json!(["read-only"])]
    );
    let session = create(&page, json!({ "preset": "readonly" }));
    page.try_call(&format!("POST {session}"), json!({ "permission": "nowhere" })).unwrap_err();
    assert_eq!(snapshot(&page, &session)["state"]["permission"], "read-only");
}

#[test]
fn deleting_a_session_stops_its_work_unless_another_process_has_it() {
    let world = World::new();
    world.model.answers(|request| bash(&format!("echo $$ > {}; sleep 30", request.prompt())));
    let (_running, page) = (world.spawn(&["headless", "theirs"]), Page::start(&world));
    let session = create(&page, json!({ "text": "ours" }));
    world.pid("ours");
    world.pid("theirs");
    let other = page.get("/api/sessions?q=theirs")["sessions"][0]["id"].take();
    page.try_call(&format!("DELETE /api/sessions/{}", other.as_str().unwrap()), Value::Null)
        .unwrap_err()
        .has("in use");
    page.call(&format!("DELETE {session}"), Value::Null);
    world.wait_gone("ours");
    assert_eq!(world.session_log()[0]["id"], other);
}

#[cfg(unix)]
#[test]
fn a_session_with_no_log_yet_outlasts_one_that_can_be_opened_again() {
    let world = World::new();
    let page = Page::start(&world);
    let (blank, stored) = (create(&page, json!({})), create(&page, json!({ "text": "Go." })));
    wait_unlocked(world.path(&stored.replace("/api", "../dsh/qdsh")).join("session.jsonl"));
    page.call(&format!("POST {blank}"), json!({ "send": "At last." }));
}

/// Runs a turn, and saves a setting, which closes every session that is idle. Gives the session's route.
fn turn_then_sweep(page: &Page, choices: Value) -> String {
    let session = create(page, choices);
    page.until(&session, |line| line["state"]["status"] == "idle");
    page.call("PATCH /api/settings", json!([{ "path": ["agent-loop", "maxParallelToolCalls"], "value": 3 }]));
    session
}

#[test]
fn a_session_stays_open_while_a_plugin_of_its_own_runs() {
    let world = World::native();
    let (plugin, code) =
        (json!({ "kind": "new", "idPrefix": "try" }), json!({ "host": "return { apply() {} }" }));
    world.model.steps([
        call(
            "cordis_define",
            json!({ "plugin": plugin, "name": "Trial", "purpose": "To try.", "code": code }),
        ),
        call("cordis_run", json!({ "pluginId": "try-1", "packageId": "pkg-1", "mode": "run" })),
        done(),
    ]);
    let page = Page::start(&world);
    let choices = json!({ "text": "Go.", "preset": "cordis", "permission": "danger-full-access" });
    let session = turn_then_sweep(&page, choices);
    let listed = page.call(&format!("POST {session}"), json!({ "send": "/cordis" }));
    assert_eq!(listed["text"], "try-1 (Trial): running");
}

#[cfg(unix)]
#[test]
fn a_session_stays_open_while_it_has_a_terminal() {
    let world = World::new();
    world.file("../dsh/qdsh/cordis.patch.yml", crate::tools::terminals::rows("", ""));
    let send = call("terminal_send", json!({ "sessionId": "pty-1", "text": "echo typed" }));
    world.model.steps([call("terminal_open", json!({ "type": "shell" })), done(), send, done()]);
    let page = Page::start(&world);
    let session = turn_then_sweep(&page, json!({ "text": "Go." }));
    page.call(&format!("POST {session}"), json!({ "send": "Again." }));
    wait_until("the terminal answers", || world.model.count() == 4);
    let sent = results(&snapshot(&page, &session)).pop().unwrap();
    sent["text"].as_str().unwrap().has("[session: running]");
    sent["tail"].as_str().unwrap().lacks("[session:").lacks("[wait:");
}

fn results(snapshot: &Value) -> Vec<Value> {
    snapshot["items"].as_array().unwrap().iter().filter(|item| item["kind"] == "result").cloned().collect()
}

#[test]
fn the_user_sees_each_reminder_and_refusal_and_can_delete_one() {
    let world = World::native();
    world.file("../dsh/qdsh/cordis.patch.yml", "- { id: schedule, disabled: false }");
    let remind = |at: &str| call("schedule_create", json!({ "prompt": "Check\nthe build.", "at": at }));
    world.model.steps([remind("2999-01-01T00:00:00Z"), remind("2001-01-01T00:00:00Z"), done()]);
    let page = Page::start(&world);
    let session = create(&page, json!({ "text": "Go." }));
    wait_until("both calls have ended", || world.model.count() == 3);
    let line = "schedule-1: once, due 2999-01-01 00:00:00 UTC: Check the build.";
    let shown = results(&snapshot(&page, &session));
    assert_eq!([&shown[0]["tail"], &shown[1]["failed"]], [&json!(line), &json!(true)]);

    let run = |line: &str| page.call(&format!("POST {session}"), json!({ "send": line }))["text"].take();
    assert_eq!(run("/reminders"), line);
    run("/reminders delete schedule-2").as_str().unwrap().has("there is no reminder");
    assert_eq!(run("/reminders delete schedule-1"), "Deleted schedule-1.");
    assert_eq!(run("/reminders"), "This session has no reminders.");
    assert!(fs::read_dir(world.path("../dsh/qdsh/wakeups")).unwrap().next().is_none());
}

#[test]
fn a_reminder_wakes_a_session_that_has_been_closed_and_is_shown_by_its_title() {
    let world = World::native();
    world.file("../dsh/qdsh/cordis.patch.yml", "- { id: schedule, disabled: false }");
    let remind =
        call("schedule_create", json!({ "prompt": "Check it.", "title": "Build", "after_seconds": 2 }));
    world.model.steps([remind, done(), done()]);
    let page = Page::start(&world);
    let session = turn_then_sweep(&page, json!({ "text": "Go." }));
    wait_until("the reminder starts a turn", || world.model.count() == 3);
    snapshot(&page, &session)["items"].to_string().has(r#""summary":"Reminder: Build""#);
}

#[test]
fn a_page_that_opens_during_a_wait_for_the_provider_is_told_why() {
    let world = World::native();
    world.model.answers(|_| status(429, "later").retry_after(30));
    let page = Page::start(&world);
    let session = create(&page, json!({ "text": "Go." }));
    page.until(&session, |line| line["partial"]["retry"].is_string());
    page.call(&format!("POST {session}"), json!({ "send": "And this." }));
    snapshot(&page, &session)["partial"]["retry"].as_str().unwrap().has("HTTP 429");
}
