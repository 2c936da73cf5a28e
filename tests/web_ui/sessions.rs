//! The routes that drive and manage sessions.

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
