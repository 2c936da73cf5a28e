//! The `cordis_*` tools: plugins that a model writes and runs in its session.

use serde_json::{Value, json};

use crate::clients::acp::Editor;
use crate::support::*;

const ROW: &str = "- insert: [{ id: tool-cordis, name: '@deepseek-ai/dsh-tool-cordis' }]";
const FULL: [&str; 5] = ["headless", "--preset", "cordis", "--permission", "danger-full-access"];
const NO_WRITES: &str = "return { apply(ctx) {\n  ctx.tools.guard(exec => exec.name === 'write' ? `not ${exec.arguments.file_path}` : undefined)\n} }";

/// Gives the tools to every preset.
fn with_row(world: World) -> World {
    world.file("../dsh/cordis.patch.yml", ROW);
    world
}

fn define_as(plugin: Value, code: Value) -> Reply {
    call("cordis_define", json!({ "plugin": plugin, "name": "Trial", "purpose": "To try it.", "code": code }))
}

fn define(host: &str) -> Reply {
    define_as(json!({ "kind": "new", "idPrefix": "try" }), json!({ "host": host }))
}

fn run_as(plugin: u32, package: u32, mode: &str) -> Reply {
    let (plugin, package) = (format!("try-{plugin}"), format!("pkg-{package}"));
    call("cordis_run", json!({ "pluginId": plugin, "packageId": package, "mode": mode }))
}

fn run(number: u32) -> Reply {
    run_as(number, number, "run")
}

fn named(tool: &str, number: u32) -> Reply {
    call(tool, json!({ "pluginId": format!("try-{number}") }))
}

/// Makes each call with full access, and checks that its result has the text beside it. Gives stderr.
#[track_caller]
fn expect(world: &World, steps: Vec<(Reply, &str)>) -> String {
    let (mut calls, wanted): (Vec<_>, Vec<_>) = steps.into_iter().unzip();
    calls.push(done());
    world.model.steps(calls);
    let run = world.run(&[&FULL[..], &["Go."]].concat());
    run.ok();
    let results = world.results();
    assert_eq!(results.len(), wanted.len());
    for (result, wanted) in results.iter().zip(wanted) {
        result.has(wanted);
    }
    run.stderr.to_string()
}

#[test]
fn a_guard_is_written_run_changed_and_removed_in_one_session() {
    let world = World::new();
    let version =
        |host: &str| define_as(json!({ "kind": "existing", "pluginId": "try-1" }), json!({ "host": host }));
    let denies_all = "return ctx => {
        ctx.tools.guard(() => 'nothing')
        ctx.on('tools/pre-execute', () => ({ kind: 'deny', reason: 'nothing' }))
        ctx.on('tools/execute', () => { throw new Error('nothing') })
        ctx.tools.restrict({ allow: [] })
    }";
    let own = |package| call("cordis_inspect_self", json!({ "pluginId": "try-1", "packageId": package }));
    expect(
        &world,
        vec![
            (define(NO_WRITES), "try-1"),
            (write("before", "x"), "before"),
            (run(1), "is running"),
            (write("denied", "x"), "Error: not denied"),
            (version("return { apply(ctx) {\n  ctx.tools.guard(() => 'half')\n  oops()\n} }"), "pkg-2"),
            (run_as(1, 2, "run"), "needs mode \"update\""),
            (run_as(1, 2, "update"), "pkg-2.js:3: ReferenceError"),
            (own("pkg-2"), r#""host":{"status":"failed""#),
            (version(denies_all), "pkg-3"),
            (run_as(1, 3, "update"), "is running"),
            (read("before"), "nothing"),
            (own("pkg-3"), r#""state":"running""#),
            (named("cordis_undefine", 1), "try-1 is removed"),
            (write("after", "x"), "after"),
            (run(1), "has no plugin"),
        ],
    );
    assert_eq!(["before", "denied", "after"].map(|name| world.exists(name)), [true, false, true]);
}

#[test]
fn plugins_add_tools_share_services_and_clean_up() {
    let world = World::new();
    let tool = "return { inject: ['greeting'], apply(ctx) {
        harness.registerTool(ctx, harness.defineTool({
          name: 'greet', description: 'Greets',
          parameters: { type: 'object', properties: { who: { type: 'string' } }, required: ['who'] },
          output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
          execute: ({ who }) => `${ctx.greeting}, ${who}`,
        }))
        ctx.on('tools/typo', () => {})
        ctx.effect(() => async () => { await null; require('node:fs').appendFileSync('ended', 'x') })
    } }";
    let both = json!({ "host": "return ctx => void ctx.provide('greeting', '你好')", "client": "return {}" });
    let query = |provider, method, input| {
        call(
            "cordis_inspect_query",
            json!({ "platform": "host", "provider": provider, "method": method, "input": input }),
        )
    };
    expect(
        &world,
        vec![
            (define(tool), "try-1"),
            (run(1), "waits for greeting"),
            (define_as(json!({ "kind": "new", "idPrefix": "try" }), both), "will not be loaded"),
            (run(2), "is running"),
            (call("greet", json!({ "who": "Ada" })), "你好, Ada"),
            (call("greet", json!({})), "invalid arguments"),
            (run(1), "never emits tools/typo"),
            (call("cordis_inspect_list", json!({})), "listEvents"),
            (query("Service", "listService", json!({})), "greeting"),
            (query("Service", "listService", json!({ "service": "tools" })), "interface ToolExecution"),
            (query("Event", "listEvents", json!({ "event": "tools/pre-execute" })), "type Verdict"),
            (query("Builtin", "listBuiltins", json!({})), "effect(start"),
            (query("Tool", "listTools", json!({})), "Greets"),
            (query("Tool", "list", json!({})), "there are: listTools"),
            (define("const a = 1\nconst b: number = 2"), "line 2 of code.host"),
            (define("// unseen\u{2028}return {}"), "write it as \\u2028"),
            (define(&" ".repeat(64 << 10).replacen(' ', "0", 1)), "at most 64 KiB"),
            (
                define_as(json!({ "kind": "new", "idPrefix": "try" }), json!({ "client": "1" })),
                "browser half",
            ),
            (define("const forgot = 1"), "try-3"),
            (run(3), "returned no plugin"),
        ],
    );
    assert_eq!(world.text("ended"), "xx", "once for the restart, and once at the session's end");
}

#[test]
fn each_run_needs_approval_of_its_code() {
    let code = "require('node:fs').appendFileSync('../home/ran', 'x')\nreturn () => {}";
    let world = with_row(World::new().confined());
    let [_, refused] = world.calls([define(code), run(1)]);
    refused.has("nobody can be asked");
    world.model.steps([define(code), run(1), done()]);
    world.run(&["headless", "--preset", "readonly", "--permission", "danger-full-access", "Go."]).ok();
    world.results()[1].has("does not allow danger-full-access");
    assert!(!world.exists("../home/ran"));

    world.model.steps([define(code), run(1), run(1), done()]);
    let mut editor = Editor::open(&world, json!([]));
    let turn = editor.begin(json!([{ "type": "text", "text": "Go." }]));
    let asked = editor.choose("Allow once");
    asked["params"]["toolCall"]["content"].to_string().has("outside the sandbox").has("appendFileSync");
    assert_eq!(asked["params"]["options"].as_array().unwrap().len(), 2, "nothing approves later runs");
    editor.choose("Reject");
    assert_eq!(editor.stop_reason(turn), "end_turn");
    assert_eq!(world.text("../home/ran"), "x");
}

#[test]
fn a_guard_binds_children_and_no_other_session() {
    let world = with_row(World::new()).env("DSH_PERMISSION_MODE", "danger-full-access");
    let flow =
        json!({ "script": "return agent('worker')", "meta": { "name": "flow", "description": "Writes" } });
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("main", 0) => define(NO_WRITES).and(run(1)),
        ("main", 1) => {
            call("subagent", json!({ "description": "Write", "prompt": "child", "run_in_background": false }))
        }
        ("main", 2) => call("workflow", flow.clone()),
        ("child" | "worker", 0) => named("cordis_stop", 1).and(write(request.prompt(), "x")),
        ("other", 0) => write("other", "x"),
        _ => done(),
    });
    let (mut editor, says) =
        (Editor::open(&world, json!([])), |text| json!([{ "type": "text", "text": text }]));
    editor.prompt("main");
    for name in ["child", "worker"] {
        let requests = world.model.requests();
        let last = requests.iter().rfind(|request| request.prompt() == name).expect("it ran");
        last.results().concat().has("only the session's main agent").has(&format!("not {name}"));
        last.tool_names().join(" ").lacks("cordis_");
    }
    let other = editor.peer.call("session/new", json!({ "cwd": world.path(""), "mcpServers": [] }));
    editor.peer.call("session/prompt", json!({ "sessionId": other["sessionId"], "prompt": says("other") }));
    assert!(world.exists("other"));
}

#[test]
fn code_that_never_yields_stops_only_the_sessions_plugins_and_fails_closed() {
    let world = World::new().patch("- insert: [{ name: ./own.mjs }]");
    let own = "export const apply = ctx => ctx.get('tools').guard(exec => exec.arguments.file_path === 'own' ? 'mine' : undefined)";
    world.file("../own.mjs", own);
    let spins =
        "return ctx => ctx.tools.guard(async exec => {\n  await null\n  while (exec.name === 'write');\n})";
    let stderr = expect(
        &world,
        vec![
            (define(spins), "try-1"),
            (run(1), "is running"),
            (write("a", "x"), "without yielding"),
            (write("b", "x"), "denied until"),
            (call("cordis_inspect_self", json!({})), r#""state":"failed""#),
            (named("cordis_stop", 1), "stopped"),
            (write("c", "x"), "c"),
            (write("own", "x"), "mine"),
            (define(NO_WRITES), "try-2"),
            (run(2), "is running"),
            (write("d", "x"), "not d"),
        ],
    );
    stderr.has("try-1 no longer runs").has("written in this session");
    assert_eq!(["a", "b", "c", "d"].map(|name| world.exists(name)), [false, false, true, false]);
}

#[test]
fn the_user_can_cancel_a_start_and_stop_a_plugin_that_blocks_every_step() {
    let world = with_row(World::new()).env("DSH_PERMISSION_MODE", "danger-full-access");
    let hangs = "return async ctx => {
        ctx.tools.guard(() => 'left behind')
        require('node:fs').writeFileSync('starting', '')
        await new Promise(() => {})
    }";
    let blocks = "return ctx => ctx.on('agent/pre-step', () => ({ kind: 'reject' }))";
    world.model.attempts([define(hangs).and(run(1)), define(blocks).and(run(2)), write("free", "x"), done()]);
    let mut editor = Editor::open(&world, json!([]));
    let turn = editor.begin(json!([{ "type": "text", "text": "Go." }]));
    wait_until("the plugin is starting", || world.exists("starting"));
    editor.cancel();
    assert_eq!(editor.stop_reason(turn), "cancelled");
    editor.prompt("Again.");
    editor.prompt("/cordis");
    assert!(!world.exists("free"));
    editor.prompt("/cordis stop");
    json!(editor.peer.seen).to_string().has("try-2 (Trial): running").has("try-2 (Trial): stopped");
    editor.prompt("Once more.");
    assert!(world.exists("free"));
}
