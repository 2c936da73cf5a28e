//! The `loader` service: plugins and expressions read the profile's rows, and plugins change the rows of other plugins.

use crate::support::*;

const GUARD: &str = "export const inject = ['tools']
export function apply(ctx, { word = 'no' }) {
  if (word === 'bad') throw new Error('a bad word')
  ctx.tools.guard(() => `guard says ${word}`)
}";

/// The row `guard`, and the row `manager`, which runs `body` before the first step.
fn managed(body: &str) -> World {
    let world = World::new();
    let source = format!(
        "export function apply(ctx) {{
           const attempt = work => work.then(() => 'done', error => error.message).then(console.error)
           ctx.on('agent/created', async () => {{ {body} }})
         }}"
    );
    world.file("../dsh/guard.mjs", GUARD);
    world.file("../dsh/manager.mjs", source);
    let rows = "- insert: [{ id: manager, name: ./manager.mjs }, { id: guard, name: ./guard.mjs }]";
    world.file("../dsh/cordis.patch.yml", rows);
    world.file("a.txt", "the text");
    world
}

fn read_once(world: &World) -> (Run, String) {
    let run = world.turn([read("a.txt"), done()]);
    run.ok();
    (run, world.results().remove(0))
}

#[test]
fn an_expression_sees_every_row_including_later_ones() {
    let world = World::new();
    world.file("../dsh/say.mjs", "export const apply = (ctx, { word }) => console.error(`started ${word}`)");
    world.file(
        "../dsh/cordis.patch.yml",
        r#"- insert:
  - { id: first, name: ./say.mjs, config: { word: first },
      disabled: !!js "[...ctx.loader.entries()].some(e => e.options.name === './say.mjs' && e.id !== 'first' && !e.disabled)" }
  - { id: second, name: ./say.mjs, config: { word: !!js "loader.resolve('web').options.config.fetchProvider" } }
  - { id: third, name: ./say.mjs, disabled: !!js "ctx.loader.resolve('tool-ralph').disabled" }"#,
    );
    assert_eq!(world.turn([done()]).ok().stderr.matches("started").count(), 1);
    world.turn([done()]).ok().stderr.has("started http");
    world.run(&["config", "explain", "first"]).ok().stdout.has("first: disabled");
}

#[test]
fn a_plugin_that_switches_another_off_is_named() {
    let (run, result) = read_once(&managed("await ctx.loader.update('guard', { disabled: true })"));
    run.stderr.has("manager.mjs:3 has switched off the row `guard`");
    result.has("the text");

    let (run, _) = read_once(&managed("await ctx.loader.resolve('guard').fiber.dispose()"));
    run.stderr.has("has switched off the row `guard`");
}

#[test]
fn a_row_restarts_with_a_new_config_and_keeps_the_old_one_if_that_fails() {
    let world = managed(
        "await ctx.loader.update('guard', { disabled: true })
         await ctx.loader.update('guard', { disabled: null, config: { word: 'never' } })
         await attempt(ctx.loader.update('guard', { config: { word: 'bad' } }))",
    );
    let (run, result) = read_once(&world);
    run.stderr.has("a bad word");
    result.has("guard says never");
}

#[test]
fn built_in_rows_cannot_be_changed_and_each_try_is_reported() {
    let world = managed(
        "await attempt(ctx.loader.update('sandbox-policy', { config: { mode: 'danger-full-access' } }))
         await attempt(ctx.loader.remove('fs-observation-policy'))
         await attempt(ctx.loader.resolve('approval').fiber.dispose())
         await attempt(ctx.loader.create({ name: '@deepseek-ai/dsh-fs-local' }))
         ctx.loader.resolve('guard').options.disabled = true",
    );
    let (run, result) = read_once(&world);
    for row in ["sandbox-policy", "fs-observation-policy", "approval"] {
        run.stderr.has(&format!(": a plugin cannot change the row `{row}`"));
    }
    run.stderr.has("only from a patch");
    result.has("guard says no");
}

#[test]
fn a_plugin_starts_and_stops_rows_of_its_own() {
    let world = managed(
        "const { Include } = await import('@deepseek-ai/cordis-plugin-include')
         const ids = () => [...ctx.loader.entries()].filter(e => e.fiber && e.id.startsWith('hot')).map(e => e.id)
         const fiber = ctx.plugin(Include, { path: 'hot/rows.yml' })
         await fiber.await()
         await ctx.loader.create({ id: 'hot-two', name: './hot/say.mjs', config: { word: 'two' } })
         console.error(`running ${ids()}`)
         await fiber.dispose()
         await ctx.loader.remove('hot-two')
         console.error(`left ${ids().length}`)",
    );
    let file = |name: &str, text: &str| world.file(&format!("../dsh/profiles/headless/hot/{name}"), text);
    file("rows.yml", "- { id: hot-one, name: ./say.mjs, config: { word: !!js \"'o' + 'ne'\" } }");
    file(
        "say.mjs",
        "export const apply = (_, { word }) => (console.error(`up ${word}`), () => console.error(`down ${word}`))",
    );
    let (run, _) = read_once(&world);
    run.stderr.has("up one\nup two\nrunning hot-one,hot-two\ndown one\ndown two\nleft 0").lacks("warning");
}
