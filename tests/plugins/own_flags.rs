//! Bundles that have flags of their own.

use std::fs;

use crate::support::*;

const ROOT: &str = env!("CARGO_MANIFEST_DIR");
const SMALL_PARSER: &str = include_str!("../fixtures/own_flags/commander.js");
const STARTUP: &str = "import { Command } from 'commander'
import { parseCmdline } from '@deepseek-ai/dsh-cmdline'

export const inject = ['cmdlineArgs']

export function apply(ctx) {
  const program = new Command().option('--port <port>', 'the port to listen on', Number)
  program.action(options => void ctx.provide('myAppStartup', options))
  parseCmdline(ctx, program)
}
";
const ROWS: &str = "- insert:
    - id: hello-startup
      name: 'dsh-hello-plugin/startup'
    - id: my-app
      name: '@example/my-app'
      inject: [myAppStartup]
      config:
        port: !!js ctx.myAppStartup.port ?? 8080
";
const PRINTS: &str = "export const apply = (ctx, { port }) => console.log(`port ${port}`)";

/// The profile `demo`, with the bundle of the manual. `patch` comes before its rows, and `app` is `@example/my-app`.
fn demo(patch: &str, app: &str) -> World {
    let world = World::new();
    let file = |name: &str, text: &str| world.file(&format!("hello/{name}"), text);
    let exports = r#""exports": { "./startup": "./startup.js" }"#;
    let dsh = r#""dsh": { "bundle": { "patch": "./cordis.patch.yml" } }"#;
    file("package.json", &format!(r#"{{ "name": "dsh-hello-plugin", "type": "module", {exports}, {dsh} }}"#));
    file("cordis.patch.yml", &format!("{patch}\n{ROWS}"));
    file("startup.js", STARTUP);
    for (package, source) in [("commander", SMALL_PARSER), ("@example/my-app", app)] {
        let folder = if package == "commander" { "hello" } else { "../dsh/profiles" };
        world.file(&format!("{folder}/node_modules/{package}/package.json"), r#"{ "type": "module" }"#);
        world.file(&format!("{folder}/node_modules/{package}/index.js"), source);
    }
    world.run(&["plugin", "--profile", "demo", "add", "./hello"]).ok();
    world
}

fn check_the_example(world: &World) {
    assert_eq!(&*world.run(&["--profile", "demo"]).ok().stdout, "port 8080\n");
    let run = world.run(&["demo", "--port", "9000"]);
    assert_eq!((&*run.ok().stdout, &*run.stderr), ("port 9000\n", ""));
    let help = world.run(&["--profile", "demo", "--help"]);
    help.ok().stdout.has("the port to listen on").lacks("port 8080");
    assert_eq!(&*help.stderr, "");
    world.run(&["demo", "--prot"]).exits(1).stderr.has("unknown option '--prot'").lacks("my-app");
}

#[test]
fn a_row_reads_the_flags_that_its_bundle_parses() {
    let manual = fs::read_to_string(format!("{ROOT}/docs/bundles.md")).unwrap().replace("\r\n", "\n");
    manual.has(STARTUP).has(ROWS);
    let world = demo("", PRINTS);
    check_the_example(&world);
    world
        .run(&["--profile", "demo", "config", "explain", "my-app"])
        .ok()
        .stdout
        .has("provides `myAppStartup`");
    // Under a command, the bundle gets no arguments and no stdout.
    world.model.steps([text("Hi.")]);
    let run = world.run(&["--profile", "demo", "headless", "Go."]);
    assert_eq!((&*run.ok().stdout, &*run.stderr), ("Hi.\n", "port 8080\n"));
    world.run(&["--profile", "demo", "headless", "--port", "1"]).exits(2).stderr.has("unexpected argument");
    world.run(&["plugin", "add", "./hello"]).ok();
    world.headless().exits(2).stderr.has("its flags do not fit").has("the row `hello-startup`");
}

#[test]
#[ignore = "needs `npm ci`"]
fn the_published_commander_parses_them() {
    let world = demo("", PRINTS);
    let package = canonical(format!("{ROOT}/node_modules/commander"));
    for file in walkdir::WalkDir::new(&package).into_iter().flatten().filter(|entry| entry.path().is_file()) {
        let name = file.path().strip_prefix(&package).unwrap().display().to_string();
        world.file(&format!("hello/node_modules/commander/{name}"), fs::read(file.path()).unwrap());
    }
    check_the_example(&world);
}

#[test]
fn the_app_runs_agents_and_chooses_the_exit_status() {
    let patch = "- id: agent-default-model
  inject: [myAppStartup]
  config: { provider: deepseek-official, model: !!js '`model-${myAppStartup.port}`' }";
    let app = "import { createUserMessage } from '@deepseek-ai/dsh-llm'
        export const inject = ['agents', 'appExit', 'appReady']
        export const apply = ctx => ctx.appReady.onReady(async () => {
          const { agent } = await ctx.agents.create({})
          agent.followup(createUserMessage({ content: [{ type: 'text', text: 'Go.' }], source: { kind: 'user' } }))
          await agent.whenIdle()
          setInterval(() => {}, 1000)
          ctx.appExit(7)
        })";
    let world = demo(patch, app);
    world.model.steps([done()]);
    world.run(&["demo", "--port", "5"]).exits(7);
    assert_eq!(world.model.requests()[0].body["model"], "model-5");
    world.run(&["--profile", "demo", "headless", "Go."]).exits(2).stderr.has("is a whole front end");
}

#[test]
fn a_front_end_a_failed_row_and_a_profile_with_no_app_are_refused() {
    let world = demo("", "export const apply = () => process.stdin.on('data', () => {})");
    world.run(&["demo"]).exits(2).stderr.has("is a whole front end");
    let later = "export const apply = () => void setTimeout(() => process.stdin.resume())";
    world.file("../dsh/profiles/node_modules/@example/my-app/index.js", later);
    world.run(&["demo"]).exits(1).stderr.has("process.stdin.resume is not supported");
    world.file("hello/startup.js", "export const apply = ctx => void ctx.provide('myAppStartup', {})");
    world.file("../dsh/profiles/node_modules/@example/my-app/index.js", PRINTS);
    let run = world.run(&["demo", "--port", "1"]);
    run.exits(2).stderr.has("lists no app among its bundles");
    assert_eq!(&*run.stdout, "");
    world.file("hello/startup.js", "import 'missing'");
    world.run(&["demo"]).exits(2).stderr.has("the row `hello-startup` cannot start");
}
