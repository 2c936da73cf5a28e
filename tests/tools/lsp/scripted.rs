//! Against `tests/fixtures/lsp/server.mjs`, which qdsh itself runs.

use serde_json::{Value, json};

use super::{definition, hover, lsp, references, rows};
use crate::support::*;

const SCRIPT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fixtures/lsp/server.mjs");
/// The words on which the server does something special, one on each line of `special.toy`.
const SPECIAL: [&str; 11] =
    ["pid", "settings", "long", "hang", "crash", "noise", "huge", "malformed", "refuse", "again", "rights"];

fn server(more: Value) -> Value {
    let mut server = json!({ "command": env!("CARGO_BIN_EXE_qdsh"), "args": [SCRIPT], "extensionToLanguage": { ".toy": "toy" } });
    server.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    server
}

fn world_with(more: Value, tool: Value) -> World {
    let world = World::new().patch(&rows(&json!({ "toy": server(more) }), &tool));
    world.file("special.toy", SPECIAL.join("\n"));
    world
}

fn world() -> World {
    world_with(json!({}), json!({}))
}

fn special(word: &str) -> Reply {
    hover("special.toy", SPECIAL.iter().position(|known| *known == word).unwrap() as u32 + 1, 1)
}

#[test]
fn positions_are_those_that_read_shows() {
    let world = world();
    world.file("名 a.toy", "\u{feff}def 问候\r\n😀 é 问候\r\n");
    world.file("b.toy", "x\r\r\n问候 y\r问候\n");
    world.file("c.TOY", b"\xff def z\n");
    let [all, from_bom, defined, about, nothing, latin] = world.calls([
        references("b.toy", 2, 1),
        references("名 a.toy", 1, 5),
        definition("名 a.toy", 2, 6),
        hover("b.toy", 2, 2),
        definition("名 a.toy", 2, 3),
        definition("c.TOY", 1, 7),
    ]);
    assert_eq!(all, "名 a.toy:1:5\n名 a.toy:2:6\nb.toy:2:1\nb.toy:2:6");
    assert_eq!(from_bom, all);
    assert_eq!(defined, "名 a.toy:1:5");
    assert_eq!(about, "```toy\n问候\n```\n\n4 uses");
    assert_eq!(nothing, "No results.\n[the text at that position is \" é 问候\"]");
    assert_eq!(latin, "c.TOY:1:7");
}

#[test]
fn answers_follow_edits_by_tools_and_commands() {
    let world = world();
    world.file("a.toy", "def f\n");
    world.file("b.toy", "f\n");
    world.file("gone.toy", "f\n");
    let [first_pid, before, _, _, edited, _, after, same_pid, _, many, new_pid] = world.calls([
        special("pid"),
        references("b.toy", 1, 1),
        read("a.toy"),
        edit("a.toy", "def f", "\n  def f"),
        definition("b.toy", 1, 1),
        bash("rm gone.toy; echo ' f' > new.toy; echo 'f f' > b.toy"),
        references("b.toy", 1, 3),
        special("pid"),
        bash("for i in $(seq 101); do echo f > many$i.toy; done"),
        references("b.toy", 1, 1),
        special("pid"),
    ]);
    assert_eq!(before, "a.toy:1:5\nb.toy:1:1\ngone.toy:1:1");
    assert_eq!(edited, "a.toy:2:7");
    assert_eq!(after, "a.toy:2:7\nb.toy:1:1\nb.toy:1:3\nnew.toy:1:2");
    assert!(many.ends_with("\n… 5 more locations omitted (limit 100)."), "{many}");
    assert_eq!(first_pid, same_pid);
    assert_ne!(first_pid, new_pid);
}

#[test]
fn a_bad_call_names_its_cause_and_settings_are_honoured() {
    let more =
        json!({ "maxDocumentBytes": 200, "initializationOptions": { "a": 1 }, "configuration": { "b": 2 } });
    let world = world_with(more, json!({ "maxResultChars": 60 }));
    world.file("a.toy", "é😀\n");
    world.file("big.toy", "a ".repeat(101));
    world.file("wide.toy", b"\xff\xfea\0");
    world.file("../out.toy", "a\n");
    let cases = [
        (hover("a.toy", 2, 1), "line 2 is past its last line, 1"),
        (hover("a.toy", 1, 5), "character 5 is past the end of line 1, which has 3"),
        (hover("a.toy", 0, 1), "line: invalid value"),
        (lsp("rename", "a.toy", 1, 1), "goToDefinition"),
        (hover("absent.toy", 1, 1), "not found"),
        (hover("a.py", 1, 1), "no language server takes \"a.py\"; there are servers for .toy"),
        (hover("big.toy", 1, 1), "202 bytes, and `maxDocumentBytes` is 200"),
        (hover("wide.toy", 1, 1), "UTF-16"),
        (hover("../out.toy", 1, 1), "outside the workspace"),
        (lsp("goToImplementation", "a.toy", 1, 1), "`toy` does not support goToImplementation"),
    ];
    for (result, (_, cause)) in world.calls(cases.clone().map(|(call, _)| call)).iter().zip(cases) {
        result.reports_error().has(cause);
    }
    let [settings, long] = world.calls([special("settings"), special("long")]);
    assert_eq!(settings, r#"[{"a":1},{"b":2}]"#);
    assert_eq!(long.has("名\n… hover truncated (limit 60 characters).").chars().count(), 60);
}

#[test]
fn a_failing_server_is_named_and_replaced() {
    let world = world();
    let [crash, noise, huge, pid, malformed, refused, again, same_pid] =
        world.calls(["crash", "noise", "huge", "pid", "malformed", "refuse", "again", "pid"].map(special));
    crash.reports_error().has("`toy` stopped before it answered (exit code 7)").has("out of cheese");
    noise.reports_error().has("Listening").has("not the protocol");
    huge.reports_error().has("`maxMessageBytes` is 16000000");
    malformed.reports_error().has("malformed answer");
    refused.reports_error().has("not today");
    assert_eq!(again, "second try");
    assert_eq!(pid, same_pid);
    wait_until("the server is gone", || is_gone(pid.parse().unwrap()));

    let [missing] = world_with(json!({ "command": "no-such-server" }), json!({})).calls([special("pid")]);
    missing.reports_error().has("`no-such-server` is not on the PATH; install it");
    let [dead] = world_with(json!({ "args": [SCRIPT, "dead"] }), json!({})).calls([special("pid")]);
    dead.reports_error().has("(exit code 7)").has("out of cheese");
}

#[test]
fn a_slow_server_is_reported_and_a_stuck_one_is_replaced() {
    let world =
        world_with(json!({ "args": [SCRIPT, "busy"], "killGraceMs": 50 }), json!({ "timeoutMs": 3000 }));
    // On a slow machine a start may time out too, so the model asks until it has an answer.
    world.model.answers(|request| {
        let results = request.results();
        match results.iter().filter(|result| !result.starts_with("Error")).count() {
            1 if !request.last_result().starts_with("Error") => special("hang"),
            2 => done(),
            _ => special("pid"),
        }
    });
    world.headless().ok();
    let (errors, answers): (Vec<_>, Vec<_>) =
        world.results().into_iter().partition(|it| it.starts_with("Error"));
    errors.last().unwrap().has("`toy` did not answer within 3000 ms");
    answers[0].has("still busy (\"Indexing\"), so this may be incomplete");
    assert_ne!(answers[0].lines().next(), answers[1].lines().next());
}

#[test]
fn the_children_of_a_run_share_a_server() {
    let world = world();
    world.model.steps([special("pid"), echo()]);
    let script = "const ask = n => agent(`Ask ${n}`)
        return new Set([await ask(0), ...await parallel([1, 2, 3, 4].map(n => () => ask(n)))]).size";
    assert_eq!(world.workflow(script, &[]).ok().json(), 1);
    world.results()[0].parse::<u32>().unwrap();
}

#[cfg(unix)]
#[test]
fn a_worktree_has_its_own_server_which_forgets_the_last_child() {
    let world = world();
    world.file("a.toy", "def f\n");
    for line in ["init -q", "add .", "commit -qm start"] {
        world.git(line);
    }
    world.model.answers(|request| match request.step() {
        0 => write(&format!("{}.toy", request.prompt()), "f\n").and(special("pid")),
        1 => references("a.toy", 1, 5),
        _ => text(request.results()[1..].join("\n")),
    });
    let script = "const isolated = name => agent(name, { isolation: 'worktree' })
        return JSON.stringify([await isolated('one'), await isolated('two'), await agent('here')])";
    let run = world.workflow(script, &[]);
    run.ok();
    let mut results: Vec<_> =
        world.model.requests().iter().filter(|it| it.step() == 2).map(Request::results).collect();
    let found: Vec<_> = results.iter_mut().map(|results| results.pop().unwrap()).collect();
    assert_eq!(found, ["one", "two", "here"].map(|name| format!("a.toy:1:5\n{name}.toy:1:1")));
    assert_ne!(results[1][1], results[2][1]);
}

#[cfg(unix)]
#[test]
fn a_server_cannot_write_the_workspace_and_ends_with_a_killed_qdsh() {
    let world = world();
    world.model.steps([special("rights"), special("pid"), done().silent()]);
    let running = world.spawn(&["headless", "Do the task."]);
    wait_until("both calls are answered", || world.model.count() == 3);
    running.signal(Signal::KILL);
    let results = world.results();
    assert_eq!(results[0], "workspace false, temp true, key false");
    wait_until("the server is gone", || is_gone(results[1].parse().unwrap()));
}

#[test]
fn a_wrong_config_stops_the_start() {
    let mapping = |languages| json!({ "toy": server(json!({ "extensionToLanguage": languages })) });
    for (servers, cause) in [
        (json!({}), "`servers` is empty"),
        (mapping(json!({})), "at least one file extension"),
        (mapping(json!({ ".d.ts": "ts" })), "`.d.ts` is not a file extension"),
        (mapping(json!({ ".ts": "ts", "TS": "ts" })), "listed twice"),
        (json!({ "a": server(json!({})), "b": server(json!({})) }), "`a` and `b` both take `.toy`"),
        (json!({ "a": server(json!({ "arg": [] })) }), "unknown key `arg`"),
    ] {
        World::new()
            .patch(&rows(&servers, &json!({})))
            .headless()
            .exits(2)
            .stderr
            .has(cause)
            .has("patch-0.yml:3");
    }
}

#[test]
fn a_plugin_provides_a_language_and_queries_another() {
    let world = world();
    let plugin = "import { LspError, LspProviderId } from '@deepseek-ai/dsh-lsp'
        export const inject = ['lsp']
        export function apply(ctx) {
          const query = asked => {
            if (asked.languageId !== 'alias' || asked.operation !== 'findReferences') throw new LspError('only references', 'LSP_UNSUPPORTED_OPERATION')
            return ctx.lsp.query({ ...asked, filePath: 'a.toy' })
          }
          const register = (id, extension) => ctx.lsp.registerProvider({ id: LspProviderId(id), extensionToLanguage: { [extension]: id }, query })
          register('alias', '.alias')()
          register('alias', '.alias')
          try { register('rival', '.TOY') } catch (error) { console.error(error.code) }
        }";
    let path = world.file("../alias.mjs", plugin);
    let world = world.patch(&format!("- insert: [{{ id: alias, name: {} }}]", json!(path)));
    world.file("a.toy", "def f f\n");
    world.turn([references("x.alias", 1, 5), hover("x.alias", 1, 5), done()]).ok().stderr.has("LSP_CONFLICT");
    let results = world.results();
    assert_eq!(results[0], "a.toy:1:5\na.toy:1:7");
    results[1].reports_error().has("only references");
}
