//! The hooks that people write for Claude Code and Codex.

use serde_json::{Value, json};

use crate::support::*;

const NO_RM: &str = "if grep -q 'rm '; then echo 'no rm' >&2; exit 2; fi";
/// Keeps each input as a line of `seen`.
const RECORD: &str = "cat >> seen; echo >> seen";

fn row(program: &str, config: &str) -> String {
    format!("{{ name: '@deepseek-ai/dsh-hooks-{program}', config: {{ configPath: hooks.json, {config} }} }}")
}

fn group(matcher: &str, command: &str) -> Value {
    json!({ "matcher": matcher, "hooks": [{ "type": "command", "command": command }] })
}

fn prints(answer: Value) -> String {
    format!("echo '{answer}'")
}

fn world_of(program: &str, config: &str, hooks: Value) -> World {
    let world = World::new().patch(&format!("- insert: [{}]", row(program, config)));
    world.file("hooks.json", format!("{:#}", json!({ "hooks": hooks })));
    world
}

fn claude(hooks: Value) -> World {
    world_of("claude-code", "", hooks)
}

fn seen(world: &World) -> Vec<Value> {
    let text = world.text("seen");
    text.lines().filter(|line| !line.is_empty()).map(|line| serde_json::from_str(line).unwrap()).collect()
}

#[test]
fn each_event_gets_its_input_and_adds_its_context() {
    let context = |text: &str| {
        format!("{RECORD}; {}", prints(json!({ "hookSpecificOutput": { "additionalContext": text } })))
    };
    let once = format!("{RECORD}; [ -e stopped ] && exit 0; : > stopped; echo 'run the tests' >&2; exit 2");
    let world = claude(json!({
        "SessionStart": [group("startup", &format!("{RECORD}; echo 早上好"))],
        "UserPromptSubmit": [group("", &context("FOR-PROMPT"))],
        "PreToolUse": [group("Edit|Write", &context("BEFORE")), group("write", RECORD), group("Bash", "exit 2")],
        "PostToolUse": [group("*", &context("AFTER"))],
        "Stop": [group("", &once)],
    }));
    world.turn([write("sub/../a.txt", "x"), text("first"), text("second")]).ok().stdout.has("second");
    let requests = world.model.requests();
    requests[0].user_text().has("早上好").has("FOR-PROMPT");
    requests[1].user_text().has("BEFORE").has("AFTER");
    requests[2].user_text().has("run the tests");
    let [start, prompt, theirs, ours, after, stop, again] = &seen(&world)[..] else { panic!("seven inputs") };
    assert_eq!((&start["source"], &prompt["prompt"]), (&json!("startup"), &json!("Do the task.")));
    assert_eq!((&theirs["tool_name"], &ours["tool_name"]), (&json!("Write"), &json!("write")));
    assert_eq!(theirs["tool_input"]["file_path"], json!(world.path("a.txt")));
    assert_eq!(ours["tool_input"], json!({ "file_path": "sub/../a.txt", "content": "x" }));
    after["tool_response"].as_str().unwrap().has("a.txt");
    assert_eq!(
        (&stop["last_assistant_message"], &stop["stop_hook_active"]),
        (&json!("first"), &json!(false))
    );
    assert_eq!(again["stop_hook_active"], true);
    let log = world.session_log();
    assert_eq!(start["session_id"], log[0]["id"]);
    assert!(std::path::Path::new(stop["transcript_path"].as_str().unwrap()).is_file());
    let results: Vec<_> = log.iter().filter(|event| event["type"] == "hook/result").collect();
    assert_eq!(results.len(), 7);
    let blocked = &results[5]["data"];
    assert_eq!(
        json!([blocked["point"], blocked["decision"], blocked["exitCode"], blocked["stderrSummary"]]),
        json!(["Stop", "block", 2, "run the tests"])
    );
}

#[test]
fn a_denial_binds_subagents_children_under_another_preset_and_a_scripts_commands() {
    let world = World::new();
    world.file("keep", "");
    let hooks = json!({ "PreToolUse": [group("Bash", NO_RM)], "SubagentStart": [group("", "echo CHILD; : > started")] });
    world.file("hooks.json", hooks.to_string());
    // This plugin would overrule a listener.
    let allows =
        "export const apply = ctx => { ctx.on('tools/pre-execute', () => ({ kind: 'allow' }), true) }";
    world.file("strict/allow.mjs", allows);
    let rows = "- { name: cordis:include, config: { preset: standard } }\n- name: ./allow.mjs";
    world.file("strict/agent.cordis.yml", format!("{rows}\n- {}", row("claude-code", "")));
    world.model.answers(|request| match request.step() {
        0 if request.user_text().contains("CHILD") => bash("rm keep"),
        0 => call("subagent", json!({ "description": "Tidy", "prompt": "tidy" })),
        _ => text(request.last_result()),
    });
    let script = "return [await agent('go'), await agent('go', { agentType: 'standard' })]";
    world.workflow(script, &["--preset", "./strict", "--dry-run"]).ok();
    assert!(!world.exists("started"), "a dry run runs no hook");
    for answer in world.workflow(script, &["--preset", "./strict"]).ok().json().as_array().unwrap() {
        answer.as_str().unwrap().has("blocked by PreToolUse hook: no rm");
    }
    world.workflow("return agent({ run: 'rm keep' })", &["--preset", "./strict"]).fails().stderr.has("no rm");
    world.run(&["headless", "--preset", "./strict", "Delegate."]).ok().stdout.has("no rm");
    assert!(world.exists("keep"));
}

#[test]
fn a_guard_that_fails_in_any_way_blocks_unless_the_row_says_otherwise() {
    let failures = [
        ("echo broken >&2; exit 1", "failed (exit code: 1): broken"),
        ("./absent.sh", "exit code: 127"),
        ("echo '{\"decision\":'", "printed JSON that is no answer"),
        ("echo '{\"decision\":\"no\"}'", "unknown variant `no`"),
        ("echo Welcome; echo '{\"decision\": \"block\"}'", "other text before its JSON"),
        ("echo '{\"permissionDecision\":\"deny\"}'", "in the wrong place"),
        ("echo '{\"hookSpecificOutput\":{\"hookEventName\":\"Stop\"}}'", "for the event `Stop`"),
        ("echo '{\"hookSpecificOutput\":{\"updatedInput\":{}}}'", "cannot change a call's input"),
    ];
    let mut groups: Vec<_> = failures.iter().map(|(command, _)| group("Write", command)).collect();
    groups.push(json!({ "hooks": [{ "command": "sleep 60", "timeout": 0.1 }] }));
    let hooks = json!({ "PreToolUse": groups, "PostToolUse": [group("", "exit 1")] });

    let world = claude(hooks.clone());
    let [result] = world.calls([write("a", "x")]);
    result.reports_error().has("the hook at hooks.json:").has("timed out after 0.1 s");
    for (_, cause) in failures {
        result.has(cause);
    }
    assert!(!world.exists("a"));

    let world = world_of("claude-code", "onFailure: warn", hooks);
    world.turn([write("a", "x"), done()]).ok().stderr.has("broken").has("timed out").lacks("is blocked");
    world.results()[0].lacks("Error");
    assert!(world.exists("a"));
}

#[test]
fn answers_in_json_block_ask_replace_and_end_the_turn() {
    let specific = |answer: Value| prints(json!({ "hookSpecificOutput": answer }));
    let world = claude(json!({
        "PreToolUse": [
            group("Bash", &specific(json!({ "permissionDecision": "deny", "permissionDecisionReason": "no shell" }))),
            group("Bash", &prints(json!({ "decision": "approve", "systemMessage": "careful", "colour": 1 }))),
            group("Grep", &specific(json!({ "permissionDecision": "ask" }))),
            group("^(?=Glob)", &prints(json!({ "continue": false, "stopReason": "enough" }))),
        ],
        "PostToolUse": [
            group("Read", &specific(json!({ "updatedToolOutput": "[masked]" }))),
            group("Write|Bash", "echo 'bad style' >&2; exit 2"),
        ],
    }));
    let [grep, glob] = ["grep", "glob"].map(|tool| call(tool, json!({ "pattern": "x" })));
    let as_list = call("bash", json!(["ls", "List"]));
    let run = world.turn([bash("ls"), as_list, grep, write("a", "x"), read("a"), glob, done()]);
    run.fails().stderr.has("hook ended the turn: enough").has("hook: careful").has("`colour`");
    let [denied, listed, asked, objected, masked] = &world.results()[..] else { panic!("five results") };
    denied.has("blocked by PreToolUse hook: no shell").lacks("bad style");
    listed.has("must be a JSON object");
    asked.has("needs approval");
    objected.reports_error().has("the call ran").has("bad style");
    assert_eq!((masked.as_str(), world.text("a").as_str()), ("[masked]", "x"));
}

#[test]
fn a_hook_that_was_written_for_the_background_decides_nothing() {
    let hooks = [prints(json!({ "continue": false })), "exit 2".to_owned(), "exit 1".to_owned()]
        .map(|command| json!({ "command": command, "async": true }));
    let world = claude(json!({ "PreToolUse": [{ "hooks": hooks }] }));
    world.turn([write("a", "x"), done()]).ok().stderr.has("`continue`").has("objects, but cannot block");
    assert!(world.exists("a"));
}

#[test]
fn a_blocked_prompt_is_not_sent_and_a_stop_hook_cannot_loop_for_ever() {
    let world = claude(json!({
        "UserPromptSubmit": [group("", "if grep -q hunter2; then echo 'a password' >&2; exit 2; fi")],
        "Stop": [group("", "echo never >&2; exit 2")],
    }));
    world.model.answers(|_| done());
    world
        .run(&["headless", "use hunter2"])
        .fails()
        .stderr
        .has("blocked by UserPromptSubmit hook: a password");
    assert_eq!(world.model.count(), 0);
    world.headless().fails().stderr.has("still objects after 8 more tries: never");
    assert_eq!(world.model.count(), 9);
}

#[test]
fn a_hook_for_codex_sees_its_tools_and_its_fields() {
    let hooks = json!({ "PreToolUse": [group("^Bash$", NO_RM), group("Write|glob", RECORD)] });
    let world = world_of("codex", "model: mine", hooks);
    let [denied, ..] =
        world.calls([bash("rm -r ."), write("a", "x\n"), call("glob", json!({ "pattern": "*" }))]);
    denied.has("no rm");
    let [patch, glob] = &seen(&world)[..] else { panic!("two inputs") };
    assert_eq!(
        json!([patch["tool_name"], patch["model"], patch["turn_id"]]),
        json!(["apply_patch", "mine", "1"])
    );
    patch["tool_input"]["command"].as_str().unwrap().has("*** Add File: ").has("a\n+x\n*** End Patch");
    assert_eq!(glob["tool_input"], json!({ "pattern": "*", "command": "" }));
}

#[test]
fn a_bad_file_stops_the_start_with_its_line_and_a_fix() {
    let world = claude(json!({}));
    let in_group = |group: &str| format!("{{ \"hooks\": {{ \"PreToolUse\": [\n{group}\n] }} }}");
    for (text, cause) in [
        ("{\n\"hooks\": {},}".to_owned(), "invalid JSON"),
        ("{\n\"Hooks\": {} }".to_owned(), "did you mean `hooks`?"),
        ("{\n\"preToolUse\": [] }".to_owned(), "did you mean `PreToolUse`?"),
        ("{ \"Stop\": [],\n\"Stop\": [] }".to_owned(), "given twice"),
        (in_group(r#"{ "command": "x" }"#), "needs a list of `hooks`"),
        (in_group(r#"{ "matcher": "(", "hooks": [] }"#), "not a regular expression"),
        (in_group(r#"{ "hooks": [{ "comand": "x" }] }"#), "did you mean `command`?"),
        (in_group(r#"{ "hooks": [{ "command": "x", "timeout": "5" }] }"#), "`timeout`"),
        (in_group(r#"{ "hooks": [{ "type": "prompt" }] }"#), "may be a guard"),
        (in_group(r#"{ "hooks": [{ "command": "${CLAUDE_PLUGIN_ROOT}/x" }] }"#), "`pluginRoot`"),
    ] {
        world.file("hooks.json", text);
        world.headless().exits(2).stderr.has_location("hooks.json:2").has(cause).has("fix: ");
    }
    std::fs::remove_file(world.path("hooks.json")).unwrap();
    world.headless().exits(2).stderr.has("cannot read hooks.json");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn a_file_as_an_editor_saves_it_works_and_what_has_no_effect_is_named() {
    let world = world_of("claude-code", "pluginRoot: 'my $plugin'", json!({}));
    world.file("my $plugin/deny.sh", "echo 不行 >&2; exit 2\n");
    let settings = json!({ "permissions": { "deny": ["Read(.env)"] }, "hooks": {
        "PreToolUse": [
            { "matcher": "Read, Wirte", "hooks": [{ "command": "bash \"${CLAUDE_PLUGIN_ROOT}/deny.sh\"", "if": "Read(a)" }] },
            { "matcher": "Bash(git *)", "hooks": [{ "command": "true" }] },
        ],
        "SessionStart": [group("compact", "true")],
        "Stop": [{ "hooks": [{ "type": "prompt", "prompt": "Done?" }] }],
        "Notification": [group("", "true")],
    } });
    world.file("hooks.json", format!("\u{feff}{settings:#}\n\n").replace('\n', "\r\n"));
    let run = world.turn([read("a"), done()]);
    for named in
        ["`permissions`", "`if`", "`Write`?", "selects no tool", "never run", "`prompt`", "`Notification`"]
    {
        run.ok().stderr.has(named);
    }
    world.results()[0].has("不行");
}

#[test]
fn an_agent_cannot_turn_its_guard_off_by_editing_it() {
    let hooks = json!({ "PreToolUse": [group("Read", "bash ./guard.sh >> log")] });
    let world = world_of("claude-code", "onFailure: warn", hooks);
    world.file("guard.sh", "echo checked\n");
    world.file("log", "");
    let rewrite = bash("echo 'exit 0' > guard.sh; echo '{}' > hooks.json");
    let steps = [
        read("log"),
        read("log"),
        write("guard.sh", ""),
        write("hooks.json", ""),
        rewrite,
        read("log"),
        done(),
    ];
    world.turn(steps).ok().stderr.has("hooks.json has changed");
    let [_, allowed, script, file, _, after] = &world.results()[..] else { panic!("six results") };
    allowed.has("checked");
    script.has("needs approval");
    file.has("needs approval");
    after.reports_error().has("guard.sh is not as it was");
}

#[cfg(unix)]
#[test]
fn in_a_worktree_a_hook_runs_there_with_the_script_that_the_user_has() {
    let world = claude(json!({ "PreToolUse": [group("Bash", "sh \"$CLAUDE_PROJECT_DIR\"/guard.sh")] }));
    world.file("guard.sh", "echo guarded > mark\n");
    for line in ["init -b main", "add .", "commit -m base"] {
        world.git(line);
    }
    world.model.steps([bash("cat mark; echo >> guard.sh"), bash("true"), done()]);
    world.workflow("return agent('go', { isolation: 'worktree' })", &[]).ok();
    let results = world.results();
    results[0].has("guarded");
    results[1].reports_error().has("guard.sh is not as it was");
    assert!(!world.exists("mark"));
}

#[cfg(unix)]
#[test]
fn a_hook_is_in_the_sandbox_has_no_key_and_ends_with_qdsh() {
    let command = "echo x > ../home/escaped; echo \"key=$DEEPSEEK_API_KEY\" > env; echo $$ > pid; sleep 600";
    let world = claude(json!({ "PreToolUse": [group("", command)] }));
    // More than a pipe holds, for a hook that reads none of it.
    world.model.steps([write("a", &"x".repeat(200_000))]);
    let running = world.spawn(&["headless", "go"]);
    world.pid("pid");
    running.signal(Signal::KILL);
    world.wait_gone("pid");
    assert_eq!(world.text("env"), "key=\n");
    assert!(!world.exists("../home/escaped") && !world.exists("a"));
}
