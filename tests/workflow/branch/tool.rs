//! The `workflow` tool's `branch`, `check` and `setup`.

use serde_json::json;

use super::*;

/// Has the model start a run with these arguments, and gives the tool's result.
fn through_the_tool(world: &World, arguments: &[(&str, &str)]) -> String {
    let script = "return agent('touch b; cat x.ignored > b', { label: 'b' })";
    let start =
        call("workflow", json!({ "meta": { "name": "add", "description": "Add" }, "script": script }));
    let start = arguments.iter().fold(start, |start, (key, value)| start.with(key, *value));
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("Do the task.", 0) => start.clone(),
        _ => run_prompt(request),
    });
    world.headless().ok();
    world.results().remove(0)
}

#[test]
fn a_model_lands_changes_with_a_check_and_a_set_up() {
    let world = repository();
    let arguments = [("branch", "work"), ("setup", "echo hi > x.ignored"), ("check", "test -e x.ignored")];
    through_the_tool(&world, &arguments).has("1 commit landed on work");
    assert_eq!(world.git("show work:b"), "hi");
    assert!(!world.exists("b"));
}

fn guarded() -> World {
    let world = repository();
    let guard = "export const inject = ['tools']
        export function apply(ctx) {
          ctx.tools.guard(exec => exec.name === 'bash' && exec.arguments.command.includes('banned') ? 'not here' : undefined)
        }";
    let plugin = world.file("../guard.mjs", guard);
    world.patch(&format!("- insert: [{{ id: mine, name: '{}' }}]", plugin.display()))
}

#[test]
fn a_models_check_and_set_up_pass_the_guards_and_the_users_need_not() {
    for key in ["check", "setup"] {
        let world = guarded();
        through_the_tool(&world, &[("branch", "work"), (key, "echo banned")]).reports_error().has("not here");
        assert_eq!(world.model.count(), 2);
    }
    land(&guarded(), "return child('b', 'touch b')", &["--check", "echo banned", "--setup", "echo banned"])
        .ok();
}

#[test]
fn a_read_only_agent_gets_no_branch() {
    let world = repository().env("DSH_PERMISSION_MODE", "read-only");
    through_the_tool(&world, &[("branch", "work")]).reports_error().has("read-only");
    assert_eq!(world.git("branch --list work"), "");
}

#[test]
fn a_check_with_no_branch_is_refused() {
    through_the_tool(&repository(), &[("check", "true")]).reports_error().has("`branch`");
}
