//! Whether an agent has seen a file follows its content and the session's log.

use std::fs;

use serde_json::json;

use crate::support::*;

/// Goes on with the only session in a new process, after the `earlier` replies that it has had.
fn continued<const N: usize>(world: &World, earlier: usize, calls: [Reply; N]) -> [String; N] {
    let id = world.run(&["session", "list", "--json"]).ok().json()[0]["id"].as_str().unwrap().to_owned();
    world.model.steps([vec![done(); earlier], calls.to_vec(), vec![done()]].concat());
    world.run(&["headless", "--session-id", &id, "More."]).ok();
    let results = world.results();
    results[results.len() - N..].to_vec().try_into().unwrap()
}

#[test]
fn only_other_content_needs_a_new_read() {
    let world = World::new();
    world.file("f", format!("one\n{}", "filler\n".repeat(5000)));
    let [.., same, _, other] = world.calls([
        read("f").with("limit", 1),
        bash("touch f; chmod +x f; cp -p f g; mv g f"),
        edit("f", "one", "two"),
        bash("sed s/two/owt/ f > g; touch -r f g; mv g f"),
        edit("f", "owt", "six"),
    ]);
    assert_eq!(same, "Updated f.");
    other.reports_error().has("changed since");
}

#[test]
fn what_was_seen_holds_in_another_process_and_folder() {
    let world = World::new();
    for name in ["read", "changed", "unread"] {
        world.file(name, "one\n");
    }
    world.calls([read("read"), read("changed"), write("written", "one\n")]);
    for (name, content) in
        [("read", "one\n"), ("written", "one\n"), ("changed", "one more\n"), ("unread", "one\n")]
    {
        world.file(&format!("../moved/{name}"), content);
    }
    let mut lines = world.session_log();
    lines[0]["cwd"] = json!(canonical(world.path("../moved")));
    let session = fs::read_dir(world.path("../dsh/qdsh/sessions")).unwrap().next().unwrap().unwrap().path();
    fs::write(
        session.join("session.jsonl"),
        lines.iter().map(|line| format!("{line}\n")).collect::<String>(),
    )
    .unwrap();

    let [.., changed, unread] =
        continued(&world, 4, ["read", "written", "changed", "unread"].map(|name| edit(name, "one", "two")));
    assert_eq!([world.text("../moved/read"), world.text("../moved/written")], ["two\n"; 2]);
    changed.reports_error().has("changed since");
    unread.reports_error().has("has not been read");
}

#[test]
fn what_a_program_read_holds_in_another_process() {
    let world = World::new().patch("- id: tools\n  config: { mode: ptc }");
    world.file("f", "one\n");
    let program = |code: &str| call("run_code", json!({ "code": code }));
    world.calls([program("await tools.read({ file_path: 'f' })")]);
    continued(
        &world,
        2,
        [program("await tools.edit({ file_path: 'f', old_string: 'one', new_string: 'two' })")],
    );
    assert_eq!(world.text("f"), "two\n");
}
