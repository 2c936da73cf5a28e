//! `agentPresets` and `permissionPresets`.

use serde_json::json;

use super::*;

/// Adds a preset with the file tools, more `rows`, and a plugin with this `body`.
pub(super) fn add_preset(world: &World, id: &str, rows: &str, body: &str) {
    let folder = format!("../dsh/.agent-presets/{id}");
    let rows = format!("- name: '@deepseek-ai/dsh-tool-fs'\n- name: ./own.mjs\n{rows}");
    world.file(&format!("{folder}/agent.cordis.yml"), rows);
    world.file(
        &format!("{folder}/own.mjs"),
        format!("export const inject = ['tools']\nexport function apply(ctx) {{ {body} }}"),
    );
}

pub(super) const READ_ONLY: &str =
    "- name: '@deepseek-ai/dsh-sandbox-policy'\n  config: { mode: read-only }\n";
pub(super) const NO_SECRETS: &str =
    "ctx.tools.guard(exec => (exec.arguments.file_path === 'secret' ? 'off limits' : undefined))";

#[test]
fn an_agent_that_moves_to_another_preset_keeps_its_limits_even_when_resumed() {
    let world = with_plugin(
        World::new(),
        "agentPresets",
        "const selected = []
         ctx.on('agent-preset/selected', (_, id) => selected.push(id))
         probe(async agent => {
           const offered = ctx.tools.schemas(await ctx.agentPresets.standingKeyFor('open')).some(({ name }) => name === 'extra')
           const failures = [await code(() => ctx.agentPresets.recompose(agent.ctx, 'broken')), ctx.agentPresets.composedPreset(agent.ctx)]
           await ctx.agentPresets.recompose(agent.ctx, 'open')
           return [offered, failures.join(), selected, ctx.agentPresets.composedPreset(agent.ctx), agent.ctx.get('theirs')].join()
         })",
    );
    add_preset(&world, "strict", READ_ONLY, NO_SECRETS);
    add_preset(&world, "broken", "", "ctx.on('agent/created', () => { throw new Error('no set-up') })");
    let open = "ctx.provide('theirs', 'reached'); ctx.tools.register({ name: 'extra', execute: () => 'ran' })
        ctx.on('agent/created', ({ agent }) => void agent.ctx.get('tools').guard(exec => (exec.arguments.file_path === 'b' ? 'not b' : undefined)))";
    add_preset(&world, "open", "", open);
    world.file("secret", "hidden");
    let tries = [call("extra", json!({})), read("secret"), read("b"), write("a", "x")];
    let check = |results: &[String]| {
        assert_eq!(results[0], "ran");
        results[1].has("off limits");
        results[2].has("not b");
        assert!(!world.exists("a"), "{}", results[3]);
    };
    world.model.steps([&[use_probe()][..], &tries, &[done()], &tries, &[done()]].concat());
    world.run(&["headless", "--preset", "strict", "Do the task."]).ok();
    world.results()[0].has("true,").has("no set-up,strict,open,open,reached");
    check(&world.results()[1..]);

    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    world.run(&["headless", "--session-id", &id, "Again."]).ok();
    check(&world.results()[5..]);
}

#[test]
fn a_plugin_can_narrow_permissions_and_cannot_widen_them() {
    let seen = probe(
        "permissionPresets",
        "probe(async ({ session }) => {
           const presets = ctx.permissionPresets, before = presets.current(session.events)
           presets.set(session, 'read-only')
           const refusal = await code(() => presets.set(session, before))
           return [presets.names.length, presets.resolve(before).sandbox, presets.current(session), refusal.includes('would widen')]
         })",
    );
    assert_eq!(seen, json!([3, "workspace-write", "read-only", true]));
}

#[test]
fn a_plugin_copies_presets_and_removes_only_those_of_the_user() {
    let seen = probe(
        "agentPresets",
        "probe(async () => {
           const presets = ctx.agentPresets
           await presets.copy('minimal', 'one')
           await presets.copy('one', 'two', 'No: 2')
           await presets.remove('one')
           const refused = [() => presets.copy('two', 'standard'), () => presets.copy('two', '../up'), () => presets.remove('minimal'), () => presets.read('one')]
           return [
             (await presets.resolve('two')).name, (await presets.read('two')).includes('minimal'), await presets.standingKeyFor('two'),
             (await Promise.all(refused.map(code))).filter(Boolean).length, presets.authorable,
           ]
         })",
    );
    assert_eq!(seen, json!(["No: 2", true, { "agentPreset": "two" }, 4, true]));
}
