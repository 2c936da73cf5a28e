//! Plugins written as dsh documents them: in TypeScript, as a function, object or class, importing dsh's packages
//! without installing them.

use serde_json::json;

use crate::support::*;

/// A world with these rows, each a file of `fixtures/typescript` and its config.
fn with_plugins(rows: &[(&str, &str)]) -> World {
    let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/typescript");
    let row = |(file, config): &(&str, &str)| {
        format!("{{ id: {file}, name: '{folder}/{file}', config: {config} }}")
    };
    World::new().patch(&format!("- insert: [{}]", rows.iter().map(row).collect::<Vec<_>>().join(", ")))
}

/// The ledger comes first, and so has to wait for its service.
const LEDGER: [(&str, &str); 2] = [("ledger.ts", "{ unit: coins }"), ("tally.ts", "{}")];

#[test]
fn a_defined_tool_uses_its_config_a_service_and_a_waterfall() {
    let world = with_plugins(&LEDGER);
    let spend = |amount| call("spend", json!({ "amount": amount }));
    world.turn([spend(2), spend(3), done()]).ok().stderr.has("saw spend, failed: false");
    assert_eq!(world.results(), ["Spent 2 coins", "Spent 5 coins"]);
    assert_eq!(world.text("ledger.txt"), "2\n3\n");
}

#[test]
fn a_defined_tool_checks_its_arguments_and_its_result() {
    let world = with_plugins(&LEDGER);
    let [missing, mistyped, result] = world.calls(
        [json!({}), json!({ "amount": "2" }), json!({ "amount": 13 })].map(|args| call("spend", args)),
    );
    assert_eq!(missing, "Error: invalid arguments: missing required property \"amount\"");
    mistyped.has("must be an integer");
    result.has("\"value.total\" must be a number");
    assert_eq!(world.text("ledger.txt"), "13\n");
}

#[test]
fn a_config_that_breaks_its_schema_fails_at_startup() {
    let world = with_plugins(&[("ledger.ts", "{ unit: 5 }"), ("tally.ts", "{}")]);
    world.headless().exits(2).stderr.has("ledger.ts").has("unit").has("expected string");
    assert!(world.model.requests().is_empty());
}

#[test]
fn an_adapter_streams_calls_and_text() {
    let world = with_plugins(&[LEDGER[0], LEDGER[1], ("spender.ts", "{}")]);
    world.run(&["headless", "--model", "spender/any", "Spend."]).ok().stdout.has("Spent 4 coins via qdsh/");
    assert!(world.model.requests().is_empty());
}

#[test]
fn schemas_fill_in_defaults_and_name_what_is_wrong() {
    with_plugins(&[("schemas.mjs", "{}")]).turn([done()]).ok();
}
