//! Reminders. A test moves time on by moving the dates in the stored files back.

use std::fs;
use std::path::PathBuf;

use serde_json::{Value, json};

use crate::support::*;

const ON: &str = "- { id: schedule, disabled: false }\n";
const FAR: &str = "2999-01-01T00:00:00.000Z";
const PAST: &str = "2001-01-01T00:00:00.000Z";

fn scheduling() -> World {
    let world = World::native();
    world.file("../dsh/qdsh/cordis.patch.yml", ON);
    world
}

fn create(mut arguments: Value) -> Reply {
    arguments.as_object_mut().unwrap().entry("prompt").or_insert(" Check the 构建. ".into());
    call("schedule_create", arguments)
}

fn parsed(result: &str) -> Value {
    serde_json::from_str(result).expect(result)
}

fn log_of(world: &World, id: &str) -> PathBuf {
    world.path(&format!("../dsh/qdsh/sessions/{id}/session.jsonl"))
}

fn replace_in(file: PathBuf, old: &str, new: &str) {
    fs::write(&file, fs::read_to_string(&file).unwrap().has(old).replace(old, new)).unwrap();
}

/// Runs a task in which the model sets a reminder, and makes that overdue. Gives the session's id.
fn overdue(world: &World) -> String {
    world.calls([create(json!({ "at": FAR }))]);
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    replace_in(log_of(world, &id), FAR, PAST);
    world.model.answers(|_| done());
    id
}

/// How many reminders the latest request holds.
fn delivered(world: &World) -> usize {
    world.model.requests().last().unwrap().user_text().matches("[SCHEDULE REMINDER").count()
}

#[test]
fn reminders_are_created_changed_listed_and_deleted() {
    let world = scheduling();
    let local = json!({ "date": "2999-01-01", "time": "08:00", "time_zone": "asia/shanghai" });
    let [first, _, _, updated, deleted, again, listed] = world.calls([
        create(json!({ "at": local, "title": "Build" })),
        create(json!({ "every_seconds": 3600.0, "at": null })),
        create(json!({ "cron": { "expression": "0 0 29 2 *", "time_zone": "UTC" } })),
        call(
            "schedule_update",
            json!({ "id": "schedule-2", "prompt": "Other", "at": "2999-01-01T01:00:00+01:00" }),
        ),
        call("schedule_delete", json!({ "id": "schedule-3" })),
        call("schedule_delete", json!({ "id": "schedule-3" })),
        call("schedule_list", json!({})),
    ]);
    let expected = json!({
        "id": "schedule-1", "title": "Build", "prompt": "Check the 构建.", "kind": "at",
        "scheduledAt": FAR, "state": "scheduled", "deliveryMode": "session-local",
    });
    assert_eq!(parsed(&first), expected);
    updated.has("Other").has(FAR).lacks("everySeconds");
    assert_eq!(parsed(&deleted), json!({ "id": "schedule-3", "deleted": true }));
    assert_eq!(parsed(&again)["code"], "schedule_not_found");
    assert_eq!(parsed(&listed), json!([expected, parsed(&updated)]));
}

#[test]
fn a_bad_reminder_is_refused_with_its_code() {
    let daily = |time, zone| json!({ "daily": { "time": time, "time_zone": zone } });
    let cron = |expression| json!({ "cron": { "expression": expression, "time_zone": "UTC" } });
    let cases = [
        (json!({}), "invalid_selector"),
        (json!({ "after_seconds": 5, "at": FAR }), "invalid_selector"),
        (json!({ "after_seconds": 5, "prompt": " " }), "invalid_prompt"),
        (json!({ "after_seconds": 5, "prompt": "x".repeat(8001) }), "invalid_prompt"),
        (json!({ "after_seconds": 5, "repeat": true }), "unknown field `repeat`"),
        (json!({ "after_seconds": 1.5 }), "invalid_rule"),
        (json!({ "after_seconds": 1e300 }), "time_out_of_range"),
        (json!({ "every_seconds": 59 }), "frequency_too_high"),
        (json!({ "at": PAST }), "not_future"),
        (json!({ "at": "2999-01-01T00:00:00" }), "invalid_rule"),
        (json!({ "at": { "date": "2999-02-30", "time": "09:00", "time_zone": "UTC" } }), "invalid_rule"),
        (daily("09:00+02:00", "UTC"), "invalid_rule"),
        (daily("09:00", "EST"), "invalid_time_zone"),
        (json!({ "weekly": { "time": "09:00", "time_zone": "UTC", "weekdays": [0] } }), "invalid_rule"),
        (cron("* * * * * *"), "invalid_rule"),
        (cron("0 0 30 2 *"), "time_out_of_range"),
    ];
    let world = scheduling();
    let all = cases.iter().map(|(arguments, _)| create(arguments.clone())).reduce(Reply::and).unwrap();
    world.turn([all, call("schedule_list", json!({})), done()]).ok();
    let results = world.results();
    for (result, (_, code)) in results.iter().zip(&cases) {
        result.has(code);
    }
    assert_eq!(results[cases.len()], "[]");
}

#[test]
fn only_a_top_level_agent_with_the_row_has_the_tools() {
    let off = World::native();
    off.turn([done()]).ok();
    assert!(!off.model.requests()[0].tool_names().contains(&"schedule_create"));
    let world = scheduling();
    world.model.steps([create(json!({ "at": FAR })), echo()]);
    world.workflow("return agent('Go')", &[]).ok().stdout.has("subagent_session");
    assert!(!world.model.requests()[0].tool_names().contains(&"schedule_create"));
}

#[test]
fn an_overdue_reminder_joins_the_next_task_once_and_a_fork_leaves_it_behind() {
    let world = scheduling();
    let id = overdue(&world);
    let fork = world.run(&["session", "fork", &id]).ok().stdout.trim().to_owned();
    let go_on = |id: &str| {
        let before = world.model.count();
        world.run(&["headless", "--session-id", id, "Next."]).ok();
        assert_eq!(world.model.count(), before + 1);
        delivered(&world)
    };
    assert_eq!([go_on(&fork), go_on(&id), go_on(&id)], [0, 1, 1]);
    world.model.requests().pop().unwrap().user_text().has(PAST).has("\"Check the 构建.\"");
}

#[test]
fn a_kill_while_the_model_answers_does_not_repeat_the_reminder() {
    let world = scheduling();
    let id = overdue(&world);
    world.model.answers(|_| done().silent());
    let mut peer = Peer::start(&world, &["--profile", "sdk"]);
    let setup =
        json!({ "cwd": world.path(""), "provider": "deepseek-official", "model": "deepseek-v4-flash" });
    peer.call("initialize", setup);
    peer.call("session/resume", json!({ "sessionId": id }));
    wait_until("the reminder starts a turn", || delivered(&world) == 1);
    drop(peer);
    world.model.answers(|_| done());
    world.run(&["headless", "--session-id", &id, "Next."]).ok();
    assert_eq!(delivered(&world), 1);
}

#[test]
fn a_restarted_web_server_opens_the_session_whose_reminder_is_due() {
    let world = scheduling();
    world.model.steps([create(json!({ "at": FAR })), done(), done()]);
    let page = Page::start(&world);
    let id = page.call("POST /api/sessions", json!({ "text": "Remind me." })).as_str().unwrap().to_owned();
    wait_until("the turn ends", || {
        fs::read_to_string(log_of(&world, &id)).is_ok_and(|log| log.contains("turn/end"))
    });
    drop(page);
    let wakeup = world.path(&format!("../dsh/qdsh/wakeups/{id}.json"));
    replace_in(log_of(&world, &id), FAR, PAST);
    replace_in(wakeup.clone(), "32472144000000", "978307200000");
    let _page = Page::start(&world);
    wait_until("the reminder starts a turn", || delivered(&world) == 1);
    assert!(!wakeup.exists());
}
