//! Patterns that published presets and bundles rely on, chiefly those written for dsh 0.2.

use crate::support::*;

/// The preset `mine`, with these rows and this `plugin.mjs`.
fn preset(rows: &str, plugin: &str) -> World {
    let world = World::new();
    world.file("../dsh/.agent-presets/mine/agent.cordis.yml", rows);
    world.file("../dsh/.agent-presets/mine/plugin.mjs", plugin);
    world
}

fn turn(world: &World, steps: impl Into<Vec<Reply>>) -> Run {
    world.model.steps(steps);
    world.run(&["headless", "--preset", "mine", "Go"])
}

#[test]
fn a_plugin_knows_its_preset_and_orders_prompt_sections_by_named_positions() {
    let world = preset(
        "- { name: '@deepseek-ai/dsh-persona', config: { prefix: First, suffix: Last } }\n- name: ./plugin.mjs",
        "export const inject = ['systemPrompt', 'agentPresets']
         export function apply(ctx) {
           const add = (place, text) =>
             ctx.systemPrompt.section({ name: place, order: ctx.systemPrompt.getSectionOrder(place), text })
           add('WEB_SURFACE', 'Late')
           add('TOOL_BASH', ctx.agentPresets.composedPreset(ctx))
         }",
    );
    turn(&world, [done()]).ok();
    world.model.requests()[0].system_text().has("First\n\nmine\n\nLate\n\nLast");
}

#[test]
fn headless_waits_for_a_turn_that_a_plugin_starts_when_the_agent_goes_idle() {
    let world = preset(
        "- name: ./plugin.mjs",
        "export function apply(ctx) {
           let left = 1
           ctx.on('agent/status', async ({ agent, status }) => {
             if (status !== 'idle' || left-- <= 0) return
             await null
             agent.followup({ role: 'user', content: [{ type: 'text', text: 'Go on' }], source: { kind: 'test' } })
           })
         }",
    );
    turn(&world, [text("half").finish("length"), text("whole")]).ok().stdout.has("whole");
}

#[test]
fn the_time_is_added_to_the_context_once_per_interval() {
    let readings = |config: &str| {
        let rows = format!(
            "- {{ name: '@deepseek-ai/dsh-time-context', config: {config} }}
- name: '@deepseek-ai/dsh-tool-schedule'"
        );
        let world = preset(&rows, "");
        turn(&world, [read("a"), done()]).ok();
        world.model.requests()[1].user_text().matches("+00:00 (UTC).").count()
    };
    assert_eq!(readings("{ timeZone: UTC }"), 1);
    assert_eq!(readings("{ timeZone: UTC, refreshIntervalMs: 0 }"), 2);
    let world = preset("- { name: '@deepseek-ai/dsh-time-context', config: { timeZone: Mars/Base } }", "");
    turn(&world, [done()]).exits(2).stderr.has("there is no time zone `Mars/Base`");
}

#[test]
fn a_bundle_runs_whatever_its_npm_scope_and_required_versions() {
    let world = World::new();
    let manifest = r#"{ "name": "@deepseek-ai/borrowed", "type": "module", "main": "index.js",
        "engines": { "node": ">=99", "dsh": ">=99" }, "peerDependencies": { "@deepseek-ai/dsh-tools": "^99" },
        "dsh": { "bundle": { "patch": "patch.yml" }, "engines": { "dsh": ">=99" } } }"#;
    world.file("bundle/package.json", manifest);
    world.file("bundle/patch.yml", "- insert: [{ name: '@deepseek-ai/borrowed' }]");
    world.file("bundle/index.js", "export const apply = () => console.error('started')");
    world.run(&["plugin", "add", "./bundle"]).ok();
    world.turn([done()]).ok().stderr.has("started");
    world.run(&["plugin", "remove", "@deepseek-ai/borrowed"]).ok();
    world.headless().ok().stderr.lacks("started");
}

#[test]
fn a_plugin_that_checks_the_node_version_seeds_a_tool_exchange() {
    let world = preset(
        "- name: ./plugin.mjs",
        "const [major, minor] = process.versions.node.split('.').map(Number)
         if (major * 100 + minor < 2219) throw new Error('older than dsh allows')
         export const apply = ctx => ctx.on('agent/created', ({ agent: { session } }) => {
           const at = { turn: 1, step: 0 }, call = { name: 'read', arguments: '{}' }
           const text = text => [{ type: 'text', text }]
           const message = (role, content) => ({ role, content, source: { kind: 'test' } })
           session.append('user/message', message('user', text('Read the guide')))
           session.append('assistant/message', { ...at, message: message('assistant', [{ type: 'tool-call', id: 'c', ...call }]) })
           session.append('tool/call', { ...at, callId: 'c', ...call })
           const result = { type: 'tool-result', toolCallId: 'c', content: text('The guide'), isError: false }
           session.append('tool/result', { ...at, message: message('user', [result]) })
         })",
    );
    turn(&world, [done(), done()]).ok();
    assert_eq!(world.model.requests()[0].results(), ["The guide"]);
}

#[test]
fn a_preset_finds_the_packages_of_the_profile_but_not_its_files() {
    let world = preset("- { name: helper/part }", "");
    world.file("helper/package.json", r#"{ "name": "helper", "exports": { "./part": "./part.mjs" } }"#);
    world.file("helper/part.mjs", "export const apply = () => console.error('started')");
    world.run(&["plugin", "add", "./helper"]).ok();
    world.run(&["preset", "list"]).ok().stdout.has("mine").lacks("broken");
    turn(&world, [done()]).ok().stderr.has("started");

    world.file("../dsh/.agent-presets/mine/agent.cordis.yml", "- { name: ./guard.mjs }");
    world.file("../dsh/profiles/headless/guard.mjs", "export function apply() {}");
    turn(&world, [done()]).exits(2).stderr.has("cannot find './guard.mjs'");
}
