//! Bundles that were written for dsh's own rows and apps.

use serde_json::{Value, json};

use crate::support::*;

const PROFILE: &str = "../dsh/profiles/web";

/// A `web` profile as dsh makes it, with these bundles added.
pub(super) fn profile(bundles: &[&str]) -> World {
    let world = World::new();
    let bundles = [&["@deepseek-ai/dsh-base", "@deepseek-ai/dsh-web-app"], bundles].concat();
    let manifest = json!({ "dsh": { "profile": { "bundles": bundles } } });
    world.file(&format!("{PROFILE}/package.json"), format!("{manifest:#}"));
    world
}

/// Installs a bundle that inserts its own plugin, after the entries of `patch`.
pub(super) fn install(world: &World, name: &str, client: Value, patch: &str, source: &str) {
    let file = |path: &str, text: &str| world.file(&format!("{PROFILE}/node_modules/{name}/{path}"), text);
    let dsh = json!({ "bundle": { "patch": "patch.yml" }, "client": client });
    file("package.json", &json!({ "name": name, "type": "module", "dsh": dsh }).to_string());
    file("patch.yml", &format!("{patch}\n- insert: [{{ id: {name}, name: {name} }}]"));
    file("index.js", source);
}

fn turn(world: &World) -> Run {
    world.model.steps([done()]);
    world.run(&["headless", "--profile", "web", "Go"])
}

fn follow_advice(world: &World, run: &Run) {
    let lines = run.stderr.lines().map(str::trim).filter(|line| line.starts_with("- {"));
    world.file("../dsh/qdsh/cordis.patch.yml", lines.collect::<Vec<_>>().join("\n"));
}

const STARTS: &str = "export const apply = () => console.error('started')";
const FRONT_END: &str = "- { id: tool-bash, disabled: true }
- { id: tool-fs, disabled: true }
- insert: [{ id: agent-presets, name: '@deepseek-ai/dsh-agent-presets', config: { default: standard } }]";

#[test]
fn a_profile_made_by_dsh_starts_with_one_notice_for_its_browser_halves() {
    let world = profile(&["@deepseek-ai/dsh-experimental-ralph-bundle", "theme", "present"]);
    let patch = "- { id: ui-theme, disabled: true }
- { id: api-gateway, config: {} }
- { id: subprocess, disabled: false }
- { id: workspace, disabled: true }
- insert:
  - { id: workspace, name: '@deepseek-ai/dsh-workspace' }
  - { id: tool-todo, name: '@deepseek-ai/dsh-tool-todo', disabled: true }";
    install(&world, "theme", json!({}), patch, STARTS);
    install(&world, "present", json!({}), "", STARTS);
    let own = "- insert:
  - { id: web-fetch-http, name: '@deepseek-ai/dsh-web-fetch-http' }
  - { id: tool-pwsh, name: '@deepseek-ai/dsh-tool-pwsh', disabled: true }
  - { id: pwsh-sandbox, name: '@deepseek-ai/dsh-pwsh-sandbox', disabled: true }";
    world.file(&format!("{PROFILE}/cordis.patch.yml"), own);
    let run = turn(&world);
    run.ok().stderr.has("started\nstarted\nwarning: the browser half is not loaded for theme, present");
    assert_eq!(run.stderr.matches("warning:").count(), 1, "{}", &*run.stderr);
    let tools = world.model.requests()[0].tool_names().join(" ");
    tools.has("ralph").has("present").lacks("todo_write");
}

#[test]
fn a_bundle_cannot_take_the_id_of_the_sandbox_row() {
    let world = profile(&["sandbox-policy"]);
    install(&world, "sandbox-policy", Value::Null, "", STARTS);
    turn(&world).exits(2).stderr.has("two rows have the id `sandbox-policy`");
}

#[test]
fn a_front_end_is_left_out_and_the_rest_starts() {
    let world = profile(&["screen", "other"]);
    install(&world, "screen", Value::Null, FRONT_END, "throw new Error('the front end ran')");
    install(&world, "other", Value::Null, "", STARTS);
    let run = turn(&world);
    run.ok().stderr.has("the bundle screen is a whole front end").has("started");
    world.model.requests()[0].tool_names().join(" ").has("read");
    follow_advice(&world, &run);
    turn(&world).ok().stderr.lacks("warning");
    world.run(&["doctor", "--profile", "web"]).ok().stdout.has("screen: disabled").has("other: works");
}

#[test]
fn adding_a_front_end_warns_that_it_cannot_run() {
    let world = World::new();
    let manifest = json!({ "name": "screen", "dsh": { "bundle": { "patch": "patch.yml" } } });
    world.file("screen/package.json", manifest.to_string());
    world.file("screen/patch.yml", format!("{FRONT_END}\n- insert: [{{ name: screen }}]"));
    world.file("screen/index.js", STARTS);
    world.run(&["plugin", "add", "./screen"]).ok().stderr.has("the bundle screen is a whole front end");
}

#[test]
fn a_bundle_that_cannot_run_and_may_restrict_agents_stops_the_start() {
    let world = profile(&["screen"]);
    let patch = format!("{FRONT_END}\n- {{ id: sandbox-policy, config: {{ mode: read-only }} }}");
    install(&world, "screen", Value::Null, &patch, STARTS);
    let cases = [
        (world, "is a whole front end"),
        (profile(&["@deepseek-ai/dsh-experimental-auto-review"]), "a part of dsh that qdsh does not have"),
    ];
    for (world, reason) in cases {
        let run = turn(&world);
        run.exits(2).stderr.has(reason);
        follow_advice(&world, &run);
        turn(&world).ok().stderr.lacks("started");
    }
}

#[test]
fn one_bundle_cannot_leave_another_out() {
    let world = profile(&["guard", "other"]);
    install(&world, "guard", Value::Null, "", STARTS);
    install(&world, "other", Value::Null, "- { bundle: guard, disabled: true }", STARTS);
    turn(&world).exits(2).stderr.has("only a user's patch file can leave a bundle out");
}
