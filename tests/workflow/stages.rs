//! Errors in the stages of a script.

use serde_json::{Value, json};

use crate::support::{Text, World, done};

const ID: &[&str] = &["--run-id", "r"];

fn report(world: &World) -> Value {
    world.run(&["workflow", "show", "r", "--json"]).ok().json()
}

#[test]
fn an_error_that_the_engine_raises_fails_its_item() {
    let bodies = [
        "undefined.x",
        "misspelt",
        "JSON.parse('{')",
        "new Array(-1)",
        "decodeURI('%')",
        "{ try { null.x } catch (error) { throw error } }",
    ];
    for body in bodies {
        for call in [format!("pipeline([1], async () => {body})"), format!("parallel([() => {body}])")] {
            assert_eq!(World::new().workflow(&format!("return {call}"), &[]).exits(3).json(), json!([null]));
        }
    }
}

#[test]
fn an_error_that_the_script_makes_only_drops_its_item() {
    let world = World::new();
    let script = "class Skip extends TypeError {}
      const thrown = [new Error('a'), new TypeError('b'), RangeError('c'), new Skip('d'), 'e', null]
      await pipeline(thrown, error => { throw error })
      try { null.x } catch (error) { return [error instanceof TypeError, error.constructor === TypeError, thrown[3] instanceof Skip] }";
    let run = world.workflow(script, ID);
    assert_eq!(run.ok().json(), json!([true, true, true]));
    run.stderr.has("6 items dropped by a throw");
    let report = report(&world);
    assert_eq!(report["status"], "completed");
    assert_eq!(
        report["throws"][1],
        json!({ "error": "TypeError: b (line 2)", "deliberate": true, "count": 1, "firstItem": "stage 0 of pipeline() item 1" })
    );
}

#[test]
fn a_mended_script_resumes_without_paying_again() {
    let world = World::new();
    world.model.answers(|_| done());
    let script = "return pipeline(['a', 'b', 'c'], item => agent(item), said => said.toUpper())";
    world.workflow(script, ID).exits(3).stderr.has("and 2 others: TypeError").has("resume r");
    let failed = report(&world);
    assert_eq!((&failed["status"], &failed["throws"][0]["count"]), (&json!("partial"), &json!(3)));
    world.run(&["workflow", "show", "r"]).ok().stdout.has("3 items failed in the script").has("resume r");

    world.file("../flow.js", script.replace("toUpper", "toUpperCase"));
    assert_eq!(world.run(&["workflow", "resume", "r"]).ok().json(), json!(["DONE", "DONE", "DONE"]));
    assert_eq!((&report(&world)["throws"], world.model.count()), (&json!([]), 3));
}

#[test]
fn in_a_dry_run_only_a_reference_error_counts() {
    let run = |stage: &str| {
        World::new()
            .workflow(&format!("return pipeline(['a'], item => agent(item), {stage})"), &["--dry-run"])
    };
    run("said => JSON.parse(said)").ok();
    run("said => sayd").exits(3).stderr.has("failed: stage 1 of pipeline() item 0: ReferenceError");
}
