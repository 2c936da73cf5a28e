//! Workflows that run by name.

use serde_json::json;

use crate::support::*;

#[test]
fn the_nearest_script_runs_and_is_named() {
    let world = World::new();
    for path in [
        "../home/.claude/workflows/greet.js",
        ".claude/workflows/greet.js",
        "../dsh/workflows/greet.js",
        "../.dsh/workflows/greet.js",
        ".dsh/workflows/greet.mjs",
    ] {
        world.file(path, format!("return '{path}'"));
        let run = world.run(&["workflow", "run", "greet"]);
        assert_eq!(run.ok().json(), json!(path));
        run.stderr.has_path(path.trim_start_matches("../"));
    }
    assert!(world.run(&["workflow", "run", "gret"]).exits(2).stderr.contains("did you mean `greet`?"));
}

#[test]
fn a_broken_script_does_not_fall_back_to_one_that_it_shadows() {
    let world = World::new();
    world.file("../dsh/workflows/greet.js", "return 1");
    world.file(".dsh/workflows/greet.js", "return (");
    assert!(world.run(&["workflow", "run", "greet"]).exits(1).stderr.contains("SyntaxError"));
}

#[test]
fn the_list_says_what_is_shadowed_or_broken() {
    let world = World::new();
    world.file(
        ".dsh/workflows/greet.js",
        "export const meta = { name: 'greet', description: 'Says hi' }\nthrow 1",
    );
    world.file(".dsh/workflows/header.js", "export const meta = { name: 'header' }");
    world.file(".dsh/workflows/syntax.mjs", "log('a')\nconst = 1");
    world.file(".dsh/workflows/notes.md", "Not a script");
    world.file("../dsh/workflows/greet.js", "return 1");
    let run = world.run(&["workflow", "list"]);
    let list = &run.ok().stdout;
    for part in [
        "greet\n  Says hi\n  .dsh/workflows/greet.js\n",
        "header\n  broken: line 1: invalid meta",
        "syntax\n  broken: line 2: SyntaxError",
        "shadowed by .dsh/workflows/greet.js",
    ] {
        assert!(list.contains(part), "no {part:?} in {list}");
    }
    assert!(!list.contains("notes"));
}

#[test]
fn the_built_in_workflows_rank_last() {
    let world = World::new();
    world.file(".claude/workflows/audit.js", "return 'saved'");
    world.file("fix", "return 'file'");
    assert_eq!(world.run(&["workflow", "run", "audit"]).ok().json(), "saved");
    assert_eq!(world.run(&["workflow", "run", "fix"]).ok().json(), "file");
    let list = world.run(&["workflow", "list"]);
    list.ok()
        .stdout
        .has("built in\n  shadowed by .claude/workflows/audit.js")
        .has("\nreview\n  Review")
        .lacks("broken");
}

#[test]
fn a_built_in_workflow_resumes() {
    let world = World::new();
    world.file("a.js", "");
    world.model.attempts([status(400, "refused"), done()]);
    world.run(&["workflow", "run", "migrate", "--files", "a.js", "--run-id", "r"]).exits(3);
    assert_eq!(world.run(&["workflow", "resume", "r"]).ok().json(), json!({ "done": 1, "failed": [] }));
}

#[test]
fn a_built_in_workflow_that_refuses_its_arguments_offers_no_resume() {
    let world = World::new();
    for name in ["audit", "review", "migrate", "fix"] {
        world.run(&["workflow", "run", name]).exits(1).stderr.has(", as in --").lacks("to go on");
    }
    world.workflow("throw new Error('edit me')", &[]).exits(1).stderr.has("to go on");
}

#[test]
fn each_built_in_workflow_has_a_dry_run_and_takes_no_files() {
    let world = World::new();
    world.file("a.js", "");
    for name in ["audit", "review", "migrate", "fix"] {
        let args = json!({ "command": "false", "since": "main", "files": [] }).to_string();
        world.run(&["workflow", "run", name, "--args", &args]).ok();
        world.run(&["workflow", "run", name, "--args", &args.replace("[]", r#"["a.js"]"#), "--dry-run"]).ok();
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn args_are_any_json_value() {
    for value in [json!(null), json!(-1.5), json!("文"), json!([1]), json!(false)] {
        assert_eq!(World::new().workflow("return args", &["--args", &value.to_string()]).ok().json(), value);
    }
}
