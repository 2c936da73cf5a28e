//! How calls and their results are described. Every front end gets the same, and an editor gets it as plain data.

use serde_json::{Value, json};

use super::acp::{Editor, connect, updates};
use super::text_content;
use crate::support::*;

/// The calls and the results of one turn, which must be the same when the session is opened again.
fn shown(world: &World, steps: impl Into<Vec<Reply>>) -> [Value; 2] {
    world.model.steps(steps);
    let mut editor = Editor::open(world, json!([]));
    assert_eq!(editor.prompt("Go."), "end_turn");
    let seen =
        |editor: &Editor| ["tool_call", "tool_call_update"].map(|kind| json!(updates(&editor.peer, kind)));
    let live = seen(&editor);
    editor.reload(world);
    assert_eq!(seen(&editor), live);
    live
}

fn each<'a>(list: &'a Value, name: &str) -> Vec<&'a Value> {
    list.as_array().unwrap().iter().map(|item| &item[name]).collect()
}

fn with_preset(preset: &str) -> World {
    let world = World::new();
    world.file("../dsh/settings.yaml", format!("agent-presets: {{ default: {preset} }}"));
    world
}

#[test]
fn a_command_fails_by_its_exit_and_not_by_what_it_prints() {
    for preset in ["standard", "minimal"] {
        let steps = [bash("echo out; (exit 3)"), bash("echo '[exit code: 1]'"), bash("kill -9 $$"), done()];
        let [_, results] = shown(&with_preset(preset), steps);
        assert_eq!(each(&results, "status"), ["failed", "completed", "failed"], "{preset}");
    }
}

#[test]
fn the_calls_of_a_program_have_their_diffs_and_failures() {
    let world = with_preset("ptc");
    world.file("a.txt", "one\n");
    let code = "await tools.read({ file_path: 'a.txt' })
        await tools.edit({ file_path: 'a.txt', old_string: 'one', new_string: 'two' })
        await tools.bash({ command: 'seq 5000; exit 3' })";
    let [calls, results] = shown(&world, [call("run_code", json!({ "code": code })), done()]);
    assert_eq!(each(&calls, "title"), ["run_code", "read a.txt", "edit a.txt", "bash seq 5000; exit 3"]);
    assert_eq!(each(&results, "status"), ["completed", "completed", "failed", "completed"]);
    assert_eq!(
        [&results[1]["content"][0]["oldText"], &results[1]["content"][0]["newText"]],
        ["one\n", "two\n"]
    );
    results[2].to_string().has(r"4999\n5000");
}

const PRESENTERS: &str = "export const inject = ['tools']
export function apply(ctx) {
  const tool = (name, presentCall, presentResult) => ctx.tools.register({
    name, presentCall, presentResult, execute: () => 'RAW', output: { presentationMeta: () => ({ status: 2 }) },
  })
  tool('deploy', ({ to }) => ({ card: 'terminal', title: `to ${to}` }),
    (_, { meta, content }) => ({ card: 'terminal', title: 'Deployed', output: `Pretty ${content[0].text}`, exitCode: meta.status }))
  tool('patch', undefined, () => ({ card: 'diff', diffs: [{ path: 'a.txt', oldText: null, newText: 'new\\n' }] }))
  tool('find', undefined, () => ({ card: 'search', shape: 'paths', paths: ['a', 'b'], truncated: true, total: 9 }))
  tool('broken', () => { throw new Error('boom') }, () => ({ card: 'generic', title: 7 }))
}";

fn with_presenters() -> World {
    let world = World::new();
    world.file("../dsh/present.mjs", PRESENTERS);
    world.file("../dsh/cordis.patch.yml", "- insert: [{ name: ./present.mjs }]");
    world
}

#[test]
fn a_plugin_presents_its_calls_and_results_to_the_user_alone() {
    let world = with_presenters();
    let [deploy, patch, find] = ["deploy", "patch", "find"].map(|name| call(name, json!({ "to": "prod" })));
    let [calls, results] = shown(&world, [deploy, patch, find, done()]);
    assert_eq!([&calls[0]["title"], &calls[0]["kind"]], ["deploy to prod", "execute"]);
    assert_eq!([&results[0]["title"], &results[0]["status"]], ["Deployed", "failed"]);
    results[0].to_string().has("Pretty RAW");
    assert_eq!(results[1]["content"][0]["newText"], "new\n");
    results[2].to_string().has(r"a\nb\n… 9 in all");
    assert_eq!(world.results(), ["RAW"; 3]);
}

#[test]
fn a_presenter_that_fails_only_warns() {
    let world = with_presenters();
    let run = world.turn([call("broken", json!({})), done()]);
    run.ok().stderr.has("presentCall of the tool \"broken\" failed").has("boom").has("presentResult of");
    assert_eq!(world.results(), ["RAW"]);
}

#[test]
fn a_call_of_a_program_ends_when_the_turn_is_stopped_or_the_process_is_killed() {
    for is_killed in [false, true] {
        let world = with_preset("ptc");
        let code = "await tools.bash({ command: 'echo $$ > pid; sleep 600' })";
        world.model.steps([call("run_code", json!({ "code": code }))]);
        let mut editor = Editor::open(&world, json!([]));
        let turn = editor.begin(text_content("Go."));
        world.pid("pid");
        if is_killed {
            editor.peer = connect(&world);
            editor.load(&world);
        } else {
            editor.cancel();
            assert_eq!(editor.stop_reason(turn), "cancelled");
        }
        let results = json!(updates(&editor.peer, "tool_call_update"));
        assert_eq!(each(&results, "status"), ["failed", "failed"], "{results}");
    }
}
