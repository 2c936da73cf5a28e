//! The task list.

use serde_json::{Value, json};

use crate::support::*;

fn list(todos: &[(&str, &str)]) -> Reply {
    let todos: Vec<_> =
        todos.iter().map(|(content, status)| json!({ "content": content, "status": status })).collect();
    call("todo_write", json!({ "todos": todos }))
}

fn recorded(world: &World) -> Vec<Value> {
    let events = world.session_log().into_iter().filter(|event| event["type"] == "todo/write");
    events.map(|event| event["data"]["todos"].clone()).collect()
}

#[test]
fn each_list_is_counted_and_recorded_whole() {
    let world = World::new();
    let [first, _] = world.calls([
        list(&[("a", "completed"), ("b", "in_progress"), ("c", "in_progress")]),
        list(&[(" 测试 ", "pending")]),
    ]);
    first.has("0 pending, 2 in progress, 1 completed");
    assert_eq!(recorded(&world)[1], json!([{ "content": "测试", "status": "pending" }]));
}

#[test]
fn a_faulty_list_is_refused_and_not_recorded() {
    let world = World::new().patch("- id: tool-todo\n  config: { allowParallelInProgress: false }\n");
    let [blank, twice, status, parallel] = world.calls([
        list(&[(" ", "pending")]),
        list(&[("a", "pending"), ("a ", "completed")]),
        list(&[("a", "done")]),
        list(&[("a", "in_progress"), ("b", "in_progress")]),
    ]);
    blank.has("no content");
    twice.has("listed twice");
    status.has("in_progress");
    parallel.has("only one");
    assert!(recorded(&world).is_empty());
}
