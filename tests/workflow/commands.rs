//! `agent({ run })`: a child that runs a command and asks no model.

use serde_json::{Value, json};

use crate::support::*;

/// A world whose plugin runs `body`, with `ctx` in scope.
pub(super) fn with_plugin(body: &str) -> World {
    let world = World::new();
    let source = format!("export const inject = ['tools']\nexport function apply(ctx) {{ {body} }}");
    let file = world.file("../plugin.mjs", source);
    world.patch(&format!("- insert:\n  - id: mine\n    name: {}\n", file.display()))
}

/// The report of the run `r`.
pub(super) fn report(world: &World) -> Value {
    world.run(&["workflow", "show", "r", "--json"]).ok().json()
}

#[track_caller]
fn answer(world: &World, command: impl Into<Value>, flags: &[&str]) -> Value {
    world.workflow(&format!("return agent({{ run: {} }})", command.into()), flags).ok().json()
}

#[test]
fn the_streams_stay_apart_and_a_failing_exit_is_an_answer() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    let expected = json!({
        "exitCode": 7, "stdout": "größe\n", "stderr": "oops", "timedOut": false, "signal": null, "truncated": false,
    });
    for preset in ["standard", "ptc", "minimal", "readonly"] {
        let answer = answer(&world, "echo größe; printf oops >&2; exit 7", &["--preset", preset]);
        assert_eq!(answer, expected, "{preset}");
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_list_meets_no_shell() {
    let world = World::new();
    let words =
        ["two words", "$HOME", "*", "", "a'b\"c", "; touch made", "`touch made`", "x\ny", "~", "{a,b}"];
    let printed = answer(&world, [&["printf", "[%s]"], &words[..]].concat(), &[]);
    assert_eq!(printed["stdout"], words.map(|word| format!("[{word}]")).concat());
    for program in [&["NAME=value", "touch", "made"][..], &["eval", "touch made"], &["touch made"]] {
        assert_eq!(answer(&world, program, &[])["exitCode"], 127, "{program:?}");
    }
    assert!(!world.exists("made"));
}

#[test]
fn the_answer_tells_of_a_signal_and_of_a_timeout() {
    let world = World::new();
    // Windows has no signals, so there the outer shell can only report one.
    let (command, code, signal) = match cfg!(windows) {
        true => ("echo before; sh -c 'kill -KILL $$'; exit $?", Some(137), None),
        false => ("echo before; kill -KILL $$", None, Some(9)),
    };
    let killed = answer(&world, command, &[]);
    assert_eq!(
        json!([killed["exitCode"], killed["signal"], killed["timedOut"], killed["stdout"]]),
        json!([code, signal, false, "before\n"])
    );
    let late = world.workflow("return agent({ run: 'sleep 600' }, { timeoutMs: 50 })", &[]).ok().json();
    assert!(late["timedOut"] == true && late["exitCode"] != 0, "{late}");
}

#[test]
fn output_is_whole_up_to_a_limit_and_says_when_it_is_cut() {
    let script = "return pipeline([1 << 20, 40 << 20], size => agent({ run: `yes 0123456789abcde | head -c ${size}` }),
        ({ stdout, truncated }) => [truncated, stdout.length])";
    let answers = World::new().workflow(script, &[]).ok().json();
    assert_eq!(json!([answers[0], answers[1][0]]), json!([[false, 1 << 20], true]));
    assert!((16 << 20..40 << 20).contains(&answers[1][1].as_u64().unwrap()), "{answers}");
}

#[test]
fn a_guard_sees_a_call_of_bash_and_its_denial_fails_that_child_alone() {
    let world = with_plugin(
        "ctx.tools.guard(({ name, arguments: { command } }) => {
           if (name === 'bash' && command.includes('touch no')) return 'not that file'
           if (command.includes('crash')) throw new Error('the guard broke')
         })",
    );
    let script = "const commands = ['touch no1', ['touch', 'no2'], 'touch crash', 'touch yes']
        return (await pipeline(commands, run => agent({ run }))).map(answer => answer && answer.exitCode)";
    for preset in ["standard", "ptc", "minimal"] {
        let run = world.workflow(script, &["--preset", preset]);
        run.fails().stderr.has("not that file").has("the guard broke");
        assert_eq!(run.json(), json!([null, null, null, 0]), "{preset}");
        assert!(!["no1", "no2", "crash"].iter().any(|name| world.exists(name)));
    }
}

#[test]
fn a_command_that_a_hook_runs_first_is_the_hooks_own() {
    let world = with_plugin(
        "ctx.on('tools/pre-execute', async (exec, next) => {
           if (exec.arguments.command !== 'touch denied') return next()
           const args = { command: 'touch asked', description: 'Look first' }
           await ctx.tools.execute({ name: 'bash', arguments: args, agent: exec.agent, parent: exec.token })
           return { kind: 'deny', reason: 'not today' }
         })",
    );
    world.workflow("return agent({ run: 'touch denied' })", &[]).fails().stderr.has("not today");
    assert!(world.exists("asked") && !world.exists("denied"));
}

#[test]
fn a_preset_that_gives_no_bash_stops_the_run_and_is_named() {
    let restricted = with_plugin(
        "ctx.on('agent/created', ({ agent }) => { agent.ctx.get('tools').restrict({ deny: ['bash'] }) })",
    );
    for (world, preset) in [(World::new(), "staged"), (restricted, "standard")] {
        for call in ["agent({ run: 'touch made' })", "agent('go', { check: 'touch made' })"] {
            let run = world.workflow(&format!("return parallel([() => {call}])"), &["--preset", preset]);
            run.exits(1).stderr.has(&format!("`{preset}`")).has("bash");
            assert!(run.stdout.is_empty() && !world.exists("made") && world.model.count() == 0);
        }
    }
}

#[test]
fn the_sandbox_confines_it_and_it_sees_no_key() {
    let world = World::new();
    let answer = answer(&world, "touch inside ../outside; env", &[]);
    answer["stdout"].as_str().unwrap().has("PATH=").lacks(API_KEY);
    assert!(world.exists("inside") && !world.exists("../outside"));
}

#[test]
fn it_cannot_write_under_readonly_or_with_empty_writes() {
    let world = World::new();
    assert_eq!(answer(&world, "touch made", &["--preset", "readonly"])["exitCode"], 1);
    let run = world.workflow("return agent({ run: 'touch made' }, { writes: [] })", &[]);
    assert_eq!(run.ok().json()["exitCode"], 1);
    assert!(!world.exists("made"));
}

#[test]
fn it_is_counted_shown_and_replayed() {
    let world = World::new();
    let script = "const first = await agent({ run: 'echo ran >> log; echo one; exit 2' }, { label: 'first' })
        const second = await agent({ run: ['echo', 'and two'] })
        return [first.exitCode, first.stdout, second.stdout]";
    world.workflow(script, &["--run-id", "r", "--max-agents", "1"]).exits(1).stderr.has("--max-agents");
    let resumed = world.run(&["workflow", "resume", "r", "--max-agents", "2"]);
    assert_eq!(resumed.ok().json(), json!([2, "one\n", "and two\n"]));
    assert_eq!(world.text("log"), "ran\n");
    let report = report(&world);
    let shown = |n: usize| json!(["label", "command", "replayed"].map(|key| &report["agents"][n][key]));
    assert_eq!([shown(0), shown(1)], [json!(["first", true, true]), json!(["echo 'and two'", true, false])]);
}

#[test]
fn a_dry_run_lists_commands_and_checks_and_runs_none() {
    let world = World::new();
    let script = "const { stdout, exitCode } = await agent({ run: 'touch listed' })
        await agent('go', { check: ['touch', 'checked'] })
        if (typeof stdout !== 'string' || typeof exitCode !== 'number') throw new Error('wrong shape')";
    world.workflow(script, &["--dry-run"]).ok().stderr.has("touch listed").has("touch checked");
    assert!(!world.exists("listed") && !world.exists("checked") && world.model.count() == 0);
}

#[test]
fn an_option_for_models_or_a_malformed_command_is_refused_by_name() {
    let world = World::new();
    let options = [
        "schema: { type: 'object' }",
        "provider: 'deepseek'",
        "model: 'other'",
        "effort: 'low'",
        "agentType: 'standard'",
        "check: 'true'",
        "tries: 2",
        "maxSteps: 2",
        "writes: ['made']",
    ];
    let refused = |arguments: &str, name: &str| {
        let run = world.workflow(&format!("\nreturn parallel([() => agent({arguments})])"), &[]);
        run.exits(1).stderr.has(name).has_location("flow.js:2");
    };
    for option in options {
        refused(&format!("{{ run: 'touch made' }}, {{ {option} }}"), option.split(':').next().unwrap());
    }
    for command in ["' '", "[]", "['touch', 1]", "5", "'touch made\\0'"] {
        refused(&format!("{{ run: {command} }}"), "command");
    }
    refused("{ run: 'touch made', cwd: 'sub' }", "cwd");
    assert!(!world.exists("made"));
}
