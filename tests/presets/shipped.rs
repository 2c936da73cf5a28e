//! The presets that come with qdsh. Their own scripted tests cover one agent; the rest is here.

use serde_json::json;

use crate::support::*;

#[test]
fn each_passes_its_own_tests() {
    for preset in ["minimal", "readonly", "verified", "staged", "cordis"] {
        World::native().run(&["preset", "test", preset]).ok();
    }
}

fn plan() -> Reply {
    call("todo_write", json!({ "todos": [{ "content": "Write it", "status": "pending" }] }))
}

#[test]
fn readonly_stays_read_only_under_full_access() {
    let world = World::new();
    world.model.steps([write("a", "x"), bash("touch b"), done()]);
    world.run(&["headless", "--preset", "readonly", "--permission", "danger-full-access", "Go."]).ok();
    assert!(!world.exists("a") && !world.exists("b"));
}

#[test]
fn staged_tracks_each_child_separately_and_lets_it_answer_at_any_stage() {
    let world = World::new();
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("patient", 0) => call("glob", json!({ "pattern": "*" })),
        ("patient", 1) => plan(),
        ("patient", 2) | ("hasty", 0) => write(request.prompt(), "x"),
        _ => call("structured_output", json!({})),
    });
    let script = "const schema = { type: 'object' }
        return [await agent('patient', { schema }), await agent('hasty', { schema })]";
    assert_eq!(world.workflow(script, &["--preset", "staged"]).ok().json(), json!([{}, {}]));
    assert!(world.exists("patient") && !world.exists("hasty"));
}

#[test]
fn staged_advances_at_most_one_stage_per_step() {
    let world = World::new();
    world.model.steps([call("glob", json!({ "pattern": "*" })).and(plan()).and(write("a", "x")), done()]);
    world.run(&["headless", "--preset", "staged", "Go."]).ok();
    assert!(!world.exists("a"));
    world.model.requests()[1].system_text().has("stage 2 of 4");
}

#[test]
fn verified_makes_a_child_check_its_edit_even_after_it_has_answered() {
    let world = World::new();
    let answer = |checked| call("structured_output", json!({ "checked": checked }));
    world.model.steps([write("a.js", "x"), answer(false), bash("true"), answer(true)]);
    let run =
        world.workflow("return agent('Edit.', { schema: { type: 'object' } })", &["--preset", "verified"]);
    assert_eq!(run.ok().json(), json!({ "checked": true }));
}

#[test]
fn verified_honours_each_option() {
    let steers = |config: &str, steps: &[Reply]| {
        let plugin = concat!(env!("CARGO_MANIFEST_DIR"), "/presets/verified/verify.mjs");
        let world =
            World::new().patch(&format!("- insert: [{{ name: '{plugin}', config: {{ {config} }} }}]"));
        world.model.steps([steps, &[done(), done(), done(), done()]].concat());
        world.workflow("return agent('Go.')", &[]).ok();
        world.model.requests().len() - steps.len() - 1
    };
    let (edited, failed) = ([write("a.js", "x")], [read("missing"), bash("false")]);
    assert_eq!(steers("maxSteersPerTurn: 3", &edited), 3);
    for config in [
        "evidence: false",
        "includeSubagents: false",
        "mutationTools: [edit]",
        "documentationSuffixes: [.JS]",
    ] {
        assert_eq!(steers(config, &edited), 0, "{config}");
    }
    assert_eq!(steers("checkTools: [read]", &[write("a.js", "x"), read("a.js")]), 0);
    assert_eq!(["", "unstick: false", "failStreak: 3"].map(|config| steers(config, &failed)), [2, 0, 0]);
}
