//! A plugin that needs something qdsh lacks is reported, with a patch that disables it.

use crate::support::*;

const PRESET: &str = "../dsh/.agent-presets/mine";

/// The preset `mine`, whose row `extra` is this plugin.
fn with_plugin(source: &str) -> World {
    let world = World::new();
    world.file(&format!("{PRESET}/agent.cordis.yml"), "- { id: extra, name: ./extra.mjs }");
    world.file(&format!("{PRESET}/extra.mjs"), source);
    world
}

fn check(world: &World) -> Run {
    world.run(&["preset", "check", "mine"])
}

/// Writes the patch entries that a failed check suggests into the file that it names.
fn follow_advice(world: &World, failed: &Run) {
    let lines = failed.stderr.lines().map(str::trim).filter(|line| line.starts_with("- {"));
    world.file("../dsh/qdsh/cordis.patch.yml", lines.collect::<Vec<_>>().join("\n"));
}

#[test]
fn each_unsupported_feature_is_named_and_the_suggested_patch_disables_its_row() {
    let cases = [
        ("import './build/pty.node'", "extra.mjs:1: cannot load './build/pty.node': native addons"),
        ("window.__ModuleLoader__.load({})", "This is a browser half"),
        (
            "export const inject = ['messageFeedback']\nexport const apply = ctx => ctx.messageFeedback.list({})",
            "only dsh's browser app has\n  PRESET/extra.mjs:2 uses messageFeedback.list",
        ),
        ("export const apply = () => process.stdin.on('data', () => {})", "is a whole front end"),
        ("export const inject = ['appExit']\nexport function apply() {}", "is a whole front end"),
        ("export const inject = ['oracle']\nexport function apply() {}", "PRESET/extra.mjs injects it"),
        (
            "import { start } from '@deepseek-ai/dsh-oracle'\nexport const apply = () => start()",
            "@deepseek-ai/dsh-oracle.start is not supported",
        ),
        ("export function apply(ctx) {\n  ctx.get('tools').shuffle()\n}", "in: ctx.get('tools').shuffle()"),
        (
            "import { Hidden } from '@deepseek-ai/dsh-tools'\nnew Hidden()",
            "dsh-tools.Hidden is not supported",
        ),
        (
            "import { fork } from 'node:cluster'\nexport function apply() { try { fork() } catch {} }",
            "went on without node:cluster.fork, which qdsh lacks\n  PRESET/extra.mjs:2 uses it",
        ),
        (
            "export const apply = ctx => ctx.on('agent/created', () => {
               try { ctx.get('agents').setFactory() } catch {} })",
            "went on without agents.setFactory",
        ),
    ];
    for (source, cause) in cases {
        let world = with_plugin(source);
        let folder = canonical(world.path(PRESET));
        let failed = check(&world);
        failed
            .exits(1)
            .stderr
            .has("the row `extra`")
            .has_path(&cause.replace("PRESET", folder.to_str().unwrap()));
        follow_advice(&world, &failed);
        assert_eq!(&*check(&world).ok().stderr, "", "{source}");
    }
}

#[test]
fn the_suggested_patch_applies_inside_groups_and_includes_of_that_preset_only() {
    let world = World::new().patch(
        "- insert:
  - { name: '@deepseek-ai/dsh-agent-preset', config: { id: mine, plugins: [
      { name: cordis:include, config: { path: rows.yml } }] } }",
    );
    let rows = "- { name: cordis:group, config: [{ id: tool-fs, name: '@deepseek-ai/dsh-tool-oracle' }] }
- { id: 'a: b', name: '@deepseek-ai/dsh-oracle' }";
    world.file("../dsh/profiles/headless/rows.yml", rows);
    let failed = check(&world);
    failed.exits(1).stderr.has("is @deepseek-ai/dsh-tool-oracle, which qdsh does not have");
    failed.stderr.lacks("if that was meant");
    follow_advice(&world, &failed);
    check(&world).ok();
    world.run(&["preset", "check", "standard"]).ok().stdout.has("  read ");
}

#[test]
fn an_entry_for_a_preset_is_honoured_or_reported() {
    let world = with_plugin("export const apply = (ctx, config) => console.error(config.word)");
    let patched = |yaml: &str| {
        world.file("../dsh/qdsh/cordis.patch.yml", yaml);
        check(&world)
    };
    patched("- { preset: mine, id: extra, config: { word: amended } }").ok().stderr.has("amended");
    patched("- { preset: mine, id: extar, disabled: true }").ok().stderr.has("did you mean `extra`?");
    patched("- { preset: mine, id: extra, name: other }").exits(2).stderr.has("cordis.patch.yml:1");
    patched("- { preset: mien, id: extra, disabled: true }").ok().stderr.has("did you mean `mine`?");
    patched("- { preset: mine, disabled: true }").exits(2).stderr.has("`id`");
}

#[test]
fn unsupported_features_that_may_never_be_used_are_warnings() {
    let world = with_plugin("");
    world.file(&format!("{PRESET}/agent.cordis.yml"), "- { id: extra, name: panel }");
    let file = |name: &str, text: &str| world.file(&format!("{PRESET}/node_modules/panel/{name}"), text);
    file("package.json", r#"{ "name": "panel", "type": "module", "dsh": { "client": {} } }"#);
    file("later.js", "\nexport { fork } from 'node:cluster'");
    file(
        "index.js",
        "import './later.js'
         export function apply(ctx) { ctx.inject(['oracle'], ({ oracle }) => oracle.register({})) }",
    );
    (check(&world).ok().stderr)
        .has("will fail if it uses node:cluster.fork")
        .has("later.js:2 imports it")
        .has("runs in part")
        .has("index.js:2 uses oracle.register")
        .has("has a browser half");
}

#[test]
fn an_unsupported_call_is_reported_even_if_the_plugin_catches_the_error() {
    let world = with_plugin(
        "import cluster from 'node:cluster'
         export const apply = ctx => ctx.on('agent/turn-stopping', () => { try { cluster.fork() } catch {} })",
    );
    world.model.steps([done()]);
    let run = world.run(&["headless", "--preset", "mine", "Go"]);
    run.ok().stderr.has("extra.mjs:2").has("node:cluster.fork is not supported");
}
