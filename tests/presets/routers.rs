//! Testing a preset that chooses models, and explaining its rows.

use crate::support::*;

const PRESET: &str = "../dsh/.agent-presets/routed";

fn routed() -> World {
    let world = World::new().env("STRONG", "inherited");
    world.file(
        &format!("{PRESET}/agent.cordis.yml"),
        "- { name: cordis:include, config: { path: ./rows.yml } }",
    );
    world.file(
        &format!("{PRESET}/rows.yml"),
        "- id: router\n  name: ./router.mjs\n  config:\n    model: !!js process.env.STRONG ?? 'usual'",
    );
    world.file(
        &format!("{PRESET}/router.mjs"),
        "export const apply = (ctx, { model }) => {
           ctx.on('agent/request', async (_, next) => ({ ...await next(), model }))
         }",
    );
    world
}

#[test]
fn a_test_sets_variables_and_asserts_the_whole_name_of_the_model() {
    let world = routed();
    let run = |env: &str, model: &str| {
        let test = format!("- {{ name: t, env: {{ {env} }}, steps: [{{ say: a, model: {model} }}] }}");
        world.file(&format!("{PRESET}/tests/t.yml"), test);
        world.run(&["preset", "test", "routed"])
    };
    run("STRONG: big-pro", "[big-pro, deepseek-official/big-pro, { not: big }]").ok();
    run("STRONG: 4", "'4'").ok();
    run("STRONG: null", "usual").ok();
    run("", "inherited").ok();
    run("STRONG: big-pro", "big").exits(1).stdout.has("should be \"big\", but is deepseek-official/big-pro");
    run("DSH_HOME: /", "usual").exits(2).stderr.has_location("t.yml:1");
}

#[test]
fn explain_finds_a_row_in_the_presets_and_shows_the_patches_for_it() {
    let world = routed();
    let explain = |world: &World, args: &[&str]| world.run(&[&["config", "explain"], args].concat());
    let all = explain(&world, &["router"]);
    all.ok()
        .stdout
        .has("router in the preset `routed`: enabled")
        .has("= \"inherited\"")
        .has("preset `staged`");
    explain(&world, &["routr"]).exits(2).stderr.has("did you mean `router`?");
    explain(&world, &["tool-bash", "--preset", "routed"]).exits(2).stderr.has("the preset `routed`");
    explain(&world, &["agent-default-model", "--preset", PRESET]).ok();

    // A plugin of the profile is not started, so a broken one does no harm.
    let world = world.patch(
        "- { preset: routed, id: router, config: { other: 1 } }
- { id: agent-presets, config: { default: routed } }
- insert: [{ name: ./absent.mjs }]",
    );
    let default = explain(&world, &["router"]);
    default.ok().stdout.has("patch-0.yml:1: replaces config").has("drops model").lacks("staged");
}
