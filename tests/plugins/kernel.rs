//! What plugins learn of each other, and the warnings about parts of them that never run.

use crate::support::*;

fn with_plugins(first: &str, second: &str) -> World {
    let world = World::new();
    world.file("../dsh/first.mjs", first);
    world.file("../dsh/second.mjs", second);
    let rows = "- insert: [{ id: first, name: ./first.mjs }, { id: second, name: ./second.mjs }]";
    world.file("../dsh/cordis.patch.yml", rows);
    world
}

#[test]
fn a_plugin_sees_later_plugins_and_their_services_start() {
    let world = with_plugins(
        "export function apply(ctx) {
           ctx.on('internal/plugin', fiber => fiber.uid && console.error('plugin', fiber.entry.options.name))
           ctx.on('internal/status', (fiber, old) => fiber.name === 'two' && console.error('status', old, fiber.state))
           ctx.on('internal/service', (name, value) => {
             if (value) console.error('service', name, ctx.get(name), [...ctx.registry.values()].at(-1).name)
           })
         }",
        "export const name = 'two'\nexport const apply = ctx => void ctx.provide('answer', 42)",
    );
    let run = world.turn([done()]);
    run.ok()
        .stderr
        .has("plugin ./second.mjs\nstatus 0 1\nstatus 1 2\nservice answer 42 two")
        .lacks("warning");
}

#[test]
fn a_change_to_a_service_is_seen_by_other_plugins_until_it_is_undone() {
    let world = with_plugins(
        "import { symbols } from '@deepseek-ai/cordis'
         export function apply(ctx) {
           const service = ctx.get('agentDefaultModel')[symbols.original], real = service.currentSelection
           service.currentSelection = function () { return { model: `${real.call(this).model}!` } }
           ctx.on('undo', () => { service.currentSelection = real })
         }",
        "export async function apply(ctx) {
           const model = () => ctx.get('agentDefaultModel').currentSelection().model
           console.error(model(), (ctx.emit('undo'), model()))
           const inner = ctx.plugin(() => {})
           await inner.dispose().then(() => inner.dispose().then(() => console.error('disposed twice')))
         }",
    );
    world.turn([done()]).ok().stderr.has("deepseek-flash! deepseek-flash\ndisposed twice").lacks("warning");
}

#[test]
fn a_wrapper_that_built_in_tools_would_bypass_gets_a_warning() {
    let world = with_plugins(
        "export function apply(ctx) { ctx.get('fs').writeText = () => { throw new Error('no') } }",
        "export const apply = ctx => void ctx.on('agent/created', () => { ctx.get('shell').run = () => {} })",
    );
    (world.turn([done()]).ok().stderr)
        .has("first.mjs:1: only plugins get this replacement of `fs.writeText`")
        .has("second.mjs:1: only plugins get this replacement of `shell.run`");
}

#[test]
fn each_wrapper_of_assemble_changes_the_prompt_once() {
    let wrapper = |mark: &str| {
        format!(
            "export function apply(ctx) {{
               const prompt = ctx.get('systemPrompt'), real = prompt.assemble
               prompt.assemble = async function (context) {{
                 const assembly = await real.call(this, {{ ...context }})
                 assembly.sections.push({{ name: '{mark}', text: '{mark}' }})
                 return assembly
               }}
               ctx.on('agent/turn-stopping', async ({{ agent }}) => {{
                 const {{ sections }} = await prompt.assemble({{ agent }})
                 console.error('{mark}', sections.filter(({{ name }}) => name === '{mark}').length)
               }})
             }}"
        )
    };
    let world = with_plugins(&wrapper("walnut"), &wrapper("hazel"));
    world.turn([done()]).ok().stderr.has("walnut 1").has("hazel 1").lacks("warning");
    let system = world.model.requests()[0].system_text();
    assert_eq!((system.matches("walnut").count(), system.matches("hazel").count()), (1, 1));
}

#[test]
fn a_login_plugin_that_cannot_guard_the_page_stops_the_start_with_the_reason() {
    let world = with_plugins(
        "export const apply = ctx => void new Map(ctx.get('webServer').exact)",
        "export function apply() {}",
    );
    let run = world.run(&["headless", "Go."]);
    run.fails().stderr.has("the row `first` cannot start").has("webServer.exact is not supported by qdsh");
}

#[test]
fn doctor_names_a_package_that_hides_its_missing_addon() {
    let world = with_plugins("import 'fast'\nexport function apply() {}", "export function apply() {}");
    world.file("../dsh/node_modules/fast/package.json", r#"{ "name": "fast", "napi": {} }"#);
    world.file("../dsh/node_modules/fast/index.js", "throw new Error('install it again')");
    world.run(&["doctor"]).stdout.has("lacks the native addon of fast");
}

#[test]
fn a_missing_member_is_undefined_where_it_is_tested_for_and_is_named_where_it_is_called() {
    let world = with_plugins(
        "export function apply(ctx) {
           const agents = ctx.get('agents')
           console.error('tested', typeof agents.setFactory, agents.setFactory?.())
         }",
        "export function apply(ctx) { try { ctx.get('agents').setFactory() } catch (error) { console.error(error.code) } }",
    );
    (world.turn([done()]).ok().stderr)
        .has("tested undefined undefined")
        .has("agents.setFactory is not supported")
        .has("ERR_NOT_SUPPORTED");
}

#[test]
fn a_run_warns_once_of_each_part_that_never_runs() {
    let world = with_plugins(
        "export function apply(ctx) {
           ctx.on('hmr/reload', () => {})
           ctx.on('agent/craeted', () => {})
           ctx.on('mine/ping', () => {})
           ctx.inject(['oracle'], () => {})
           ctx.inject(['answer'], () => {})
           ctx.on('agent/created', ({ agent }) => void agent.ctx.inject(['muse'], () => {}))
         }",
        "export function apply(ctx) {
           ctx.provide('answer', 42)
           ctx.on('agent/error', () => ctx.emit('mine/ping'))
         }",
    );
    world.model.steps([done()]);
    let run = world.workflow("return [await agent('one'), await agent('two')]", &[]);
    (run.ok().stderr)
        .has("first.mjs:2: this listener is never called: nothing emits `hmr/reload`")
        .has("first.mjs:3: this listener is never called")
        .has("first.mjs:5: this part of the plugin does not run: nothing provides `oracle`")
        .has("first.mjs:7: this part of the plugin does not run: nothing provides `muse`");
    assert_eq!(run.stderr.matches("warning:").count(), 4, "{}", &*run.stderr);
}
