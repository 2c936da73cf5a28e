//! `workflow run --dry-run`, and the names that scripts for Claude Code use.

use serde_json::{Value, json};

use crate::support::*;

const FINDINGS: &str = "const schema = { type: 'object', required: ['found'],
  properties: { found: { type: 'array', items: { type: 'string' } } } }\n";

fn keyless() -> World {
    World::native().env("DEEPSEEK_API_KEY", "")
}

fn dry(world: &World, script: &str, flags: &[&str]) -> Run {
    world.workflow(script, &[&["--dry-run"], flags].concat())
}

#[track_caller]
fn assert_stderr_has(run: &Run, parts: &[&str]) {
    parts.iter().for_each(|part| assert!(run.stderr.contains(part), "no {part:?} in {}", run.stderr));
}

#[test]
fn it_counts_every_stage_and_leaves_no_trace() {
    let script = format!(
        "{FINDINGS} return pipeline(['a', 'b'], file => agent('Audit ' + file, {{ schema, phase: 'Audit' }}),
          ({{ found }}) => parallel(found.map(it => () => agent('Check ' + it, {{ phase: 'Check' }}))))"
    );
    for world in [keyless(), World::native()] {
        let run = dry(&world, &script, &[]);
        assert_stderr_has(
            run.ok(),
            &["Audit: 2 agents", "> Audit a", "Check: 2 agents", "In all: 4 agents", "Left out"],
        );
        assert!(world.model.requests().is_empty());
        assert_eq!(std::fs::read_dir(world.path("../dsh")).unwrap().count(), 0);
    }
}

#[test]
fn the_estimate_counts_context() {
    let world = keyless();
    let estimate = || -> usize {
        let run = dry(&world, "await agent('a'); return agent('b')", &[]);
        let (_, rest) = run.ok().stderr.split_once("about ").unwrap();
        rest.split(' ').next().unwrap().replace(',', "").parse().unwrap()
    };
    let bare = estimate();
    world.file("AGENTS.md", "word".repeat(1000));
    assert!(bare > 1000, "{bare}");
    assert!((2000..2600).contains(&(estimate() - bare)));
}

#[test]
fn answers_match_their_schemas() {
    let node = json!({ "type": "object", "required": ["next"], "properties": {
        "next": { "anyOf": [{ "$ref": "#/$defs/node" }, { "type": "null" }] },
        "all": { "type": "array", "items": { "$ref": "#/$defs/node" } } } });
    let mut schemas = vec![
        json!({ "$ref": "#/$defs/node", "$defs": { "node": node } }),
        json!({ "const": { "a": 1 } }),
        json!({ "type": "string", "enum": [1, "b"] }),
        json!({ "oneOf": [{ "type": "integer" }, { "type": "number" }, { "type": "string" }] }),
        json!({ "allOf": [{ "required": ["a"] }, { "properties": { "a": { "type": "boolean" } } }] }),
        json!({ "type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1 }),
        json!({ "type": "string", "pattern": "^CVE-\\d{4}-[0-9]+$" }),
        json!({ "type": "array", "prefixItems": [{ "type": "null" }, { "type": "integer" }] }),
        json!({ "type": "object", "minProperties": 2, "additionalProperties": { "type": "integer" } }),
    ];
    let mut random = fastrand::Rng::with_seed(1);
    for _ in 0..20 {
        let (low, step, length) = (random.i32(-50..50), random.i32(1..9), random.usize(1..30));
        let text = json!({ "type": "string", "minLength": length, "maxLength": length + random.usize(..3) });
        schemas.extend([
            json!({ "type": "integer", "exclusiveMinimum": low, "maximum": low + step, "multipleOf": step }),
            json!({ "type": "array", "items": text, "minItems": step, "uniqueItems": true }),
        ]);
    }
    let script = "return pipeline(args, schema => agent('x', { schema }))";
    let answers = dry(&keyless(), script, &["--args", &json!(schemas).to_string()]).ok().json();
    for (index, schema) in schemas.iter().enumerate() {
        assert!(jsonschema::is_valid(schema, &answers[index]), "{} for {schema}", answers[index]);
    }
}

#[test]
fn a_schema_that_nothing_matches_is_named() {
    let run =
        dry(&keyless(), "return agent('x', { schema: { type: 'integer', minimum: 2, maximum: 1 } })", &[]);
    assert_stderr_has(run.ok(), &["flow.js:1: no value was found"]);
}

#[test]
fn a_loop_ends_by_itself_or_hits_the_agent_limit() {
    let script = format!(
        "{FINDINGS} let n = 0; while ((await agent('Find', {{ schema }})).found.length) n++; return n"
    );
    let run = dry(&keyless(), &script, &["--max-agents", "20"]);
    assert_eq!(run.ok().json(), json!(3));
    assert_stderr_has(&run, &["4 agents", "after 3 rounds"]);

    let run = dry(&keyless(), "while (await agent('Done?') !== 'yes');", &["--max-agents", "20"]);
    assert_stderr_has(run.exits(1), &["more than 20 agents", "made-up ones may never end it"]);
}

#[test]
fn flags_for_a_real_run_are_refused() {
    for flag in
        ["--reuse", "--run-id=a", "--concurrency=2", "--max-tokens=9", "--max-cost=9", "--max-failures=9"]
    {
        assert_stderr_has(dry(&keyless(), "return 1", &[flag]).exits(2), &["cannot be used with"]);
    }
}

#[test]
fn options_that_would_fail_every_child_are_refused_without_a_key() {
    for (option, value) in [("effort", "huge"), ("model", "claude-opus-4"), ("agentType", "auditor")] {
        let run = dry(&keyless(), &format!("return agent('x', {{ {option}: '{value}' }})"), &[]);
        assert_stderr_has(run.exits(1), &["flow.js:1", value]);
        assert_eq!(run.stderr.contains("qdsh preset new"), option == "agentType");
    }
}

#[test]
fn claude_model_names_map_to_the_providers_models() {
    let world = World::new();
    world.model.answers(|_| done());
    let script =
        "for (const model of ['haiku', 'Sonnet', 'opus', 'inherit']) await agent('x', { model }); return 1";
    world.workflow(script, &["--model", "mine"]).ok();
    let models: Vec<Value> =
        world.model.requests().iter().map(|request| request.body["model"].clone()).collect();
    assert_eq!(models, ["deepseek-flash", "deepseek-flash", "deepseek-v4-pro", "mine"]);
}

#[test]
fn the_explore_and_plan_agent_types_are_read_only() {
    for (agent_type, writes) in [("Explore", false), ("Plan", false), ("general-purpose", true)] {
        let world = World::new();
        world.model.steps([call("bash", json!({ "command": "touch made", "description": "Touch" })), done()]);
        world.workflow(&format!("return agent('x', {{ agentType: '{agent_type}' }})"), &[]).ok();
        assert_eq!(world.exists("made"), writes, "{agent_type}");
    }
}
