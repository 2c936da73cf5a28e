//! Workflow scripts, from the command line and through the `workflow` tool.

use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst};

use serde_json::{Value, json};

use crate::support::*;

const ASK_SIZE: &str = "return agent('Measure.', { schema: {
  type: 'object', properties: { size: { type: 'integer', minimum: 10 } }, required: ['size'] } })";

/// Children answer with their prompt in capitals, and fail on the prompt "fail".
fn with_uppercasing_model() -> World {
    let world = World::new();
    world.model.answers(|request| match request.prompt() {
        "fail" => status(400, "out of cheese"),
        prompt => text(prompt.to_uppercase()),
    });
    world
}

fn size(size: impl Into<Value>) -> Reply {
    call("structured_output", json!({ "size": size.into() }))
}

fn workflow_call(script: &str) -> Reply {
    call("workflow", json!({ "meta": { "name": "test", "description": "A test" }, "script": script }))
}

#[test]
fn a_script_sees_its_six_globals_and_no_host() {
    let script =
        "const host = ['process', 'require', 'fetch', 'console', 'setTimeout', 'std', 'os', 'performance']
      return [[agent, parallel, pipeline, phase, log].every(f => f instanceof Function), args.depth,
        host.filter(name => name in globalThis), await import('os').catch(() => 'refused')]";
    let run = World::new().workflow(script, &["--args", r#"{"depth":3}"#]);
    assert_eq!(run.ok().json(), json!([true, 3, [], "refused"]));
}

#[test]
fn stages_get_the_previous_value_and_a_throw_fails_only_its_item() {
    let script = "return [
      await pipeline(['x', 0, 'y'], item => agent(item.trim()), (said, item, index) => said + item + index),
      await parallel([() => JSON.parse('{'), () => agent('z')])]";
    assert_eq!(
        with_uppercasing_model().workflow(script, &[]).exits(3).json(),
        json!([["Xx0", null, "Yy2"], [null, "Z"]])
    );
}

#[test]
fn a_fast_item_reaches_the_next_stage_while_a_slow_one_waits() {
    let world = World::new();
    let overtaken = AtomicBool::new(false);
    world.model.answers(move |request| {
        match request.prompt() {
            "slow 1" => wait_until("the fast item is in stage 2", || overtaken.load(SeqCst)),
            "fast 2" => overtaken.store(true, SeqCst),
            _ => {}
        }
        done()
    });
    let script =
        "return pipeline(['slow', 'fast'], item => agent(item + ' 1'), (_, item) => agent(item + ' 2'))";
    assert_eq!(world.workflow(script, &[]).ok().json(), json!(["done", "done"]));
}

#[test]
fn misuse_is_fatal_even_inside_parallel() {
    for (misuse, named) in [
        ("agent('x', { flavour: 1 })", "flavour"),
        ("agent(7)", "prompt"),
        ("agent('x', { schema: { type: 'objection' } })", "schema"),
        ("parallel([7])", "function"),
        ("pipeline(Array(4097).fill(0), n => n)", "4096"),
    ] {
        World::new().workflow(&format!("return parallel([() => {misuse}])"), &[]).exits(1).stderr.has(named);
    }
}

#[test]
fn a_schema_violation_is_sent_back_to_the_child() {
    let world = World::new();
    world.model.steps([size(3), size(12)]);
    assert_eq!(world.workflow(ASK_SIZE, &[]).ok().json(), json!({ "size": 12 }));
    world.results()[0].reports_error().has("size").has("10");
}

#[test]
fn a_child_that_answers_in_prose_is_reminded_and_keeps_its_reasoning() {
    let world = World::new();
    world.model.steps([text("Twelve.").reasoning("I counted."), size(12)]);
    assert_eq!(world.workflow(ASK_SIZE, &[]).ok().json(), json!({ "size": 12 }));
    let requests = world.model.requests();
    requests[1].user_text()[requests[0].user_text().len()..].has("structured_output");
    assert_eq!(requests[1].messages("assistant")[0]["reasoning_content"], "I counted.");
}

#[test]
fn a_child_has_five_attempts_at_its_schema() {
    for stubborn in [size("large"), text("Large.")] {
        let world = World::new();
        world.model.answers(move |_| stubborn.clone());
        assert_eq!(world.workflow(ASK_SIZE, &[]).exits(3).json(), Value::Null);
        assert_eq!(world.model.requests().len(), 5);
    }
}

#[test]
fn as_many_children_run_at_once_as_the_concurrency_allows() {
    for (flags, width) in [(&[][..], 16), (&["--concurrency", "3"], 3)] {
        let world = World::new();
        let arrived = AtomicUsize::new(0);
        world.model.answers(move |_| {
            arrived.fetch_add(1, SeqCst);
            wait_until("the first wave is in flight", || arrived.load(SeqCst) >= width);
            done().delay_ms(10)
        });
        world.workflow("return pipeline([...Array(20).keys()], n => agent('job ' + n))", flags).ok();
        assert_eq!(world.model.peak(), width);
    }
}

#[test]
fn the_agent_limit_ends_the_run() {
    let world = World::new();
    world.workflow("for (;;) await agent('again')", &["--max-agents", "3"]).exits(1);
    assert_eq!(world.model.requests().len(), 3);
}

#[test]
fn siblings_share_a_cacheable_prefix() {
    let world = World::new();
    world.workflow("return pipeline(['one', 'two'], word => agent(word))", &[]).ok();
    let [one, two] = &world.model.requests()[..] else { panic!("expected two requests") };
    assert_eq!(one.system_text(), two.system_text());
    assert_eq!(one.body["tools"], two.body["tools"]);
    assert!(
        ["bash", "edit", "glob", "grep", "read", "write"].iter().all(|tool| one.tool_names().contains(tool))
    );
}

#[test]
fn a_failed_child_is_null_and_is_reported() {
    let run = with_uppercasing_model()
        .workflow("return [await agent('fail', { label: 'unlucky' }), await agent('ok')]", &[]);
    assert_eq!(run.exits(3).json(), json!([null, "OK"]));
    run.stderr.has("unlucky").has("out of cheese");
}

#[test]
fn progress_and_token_totals_go_to_stderr_as_plain_lines() {
    let world = World::new();
    world.model.steps([done().usage(20, 311, 43)]);
    let run = world
        .workflow("phase('Survey'); log('setting out'); await agent('a'); await agent('b'); return 1", &[]);
    assert_eq!(run.ok().json(), 1);
    run.stderr.has("Survey").has("setting out").has("622").has("86").lacks("\x1b");
}

#[test]
fn files_are_sorted_and_follow_ignore_files() {
    let world = World::new();
    for name in ["src/b.rs", "src/a/z.rs", "src/generated.rs", "src/c.txt", "README.md"] {
        world.file(name, "");
    }
    world.file(".gitignore", "generated.rs\n");
    let run = world.workflow("return args.files", &["--files", "src/**/*.rs", "--files", "*.md"]);
    assert_eq!(run.ok().json(), json!(["README.md", "src/a/z.rs", "src/b.rs"]));
    world.workflow("return args.files", &["--files", "*.cobol"]).exits(2).stderr.has("*.cobol");
}

#[test]
fn errors_give_the_line_in_the_file_header_included() {
    let header = "export const meta = {\n  name: 'lines',\n  description: 'Has a } in it',\n}\n";
    for fault in ["missing()", "let let"] {
        World::new().workflow(&format!("{header}await null\n{fault}\n"), &[]).fails().stderr.has("flow.js:6");
    }
}

#[test]
fn half_a_surrogate_pair_becomes_a_replacement_character() {
    assert_eq!(
        with_uppercasing_model().workflow("return agent('a🦀'.slice(0, 2))", &[]).ok().json(),
        "A\u{FFFD}"
    );
}

#[test]
fn runaway_scripts_are_stopped_with_a_message() {
    std::thread::scope(|scope| {
        for script in [
            "for (;;) {}",
            "for (;;) await null",
            "for (;;) try { for (;;) {} } catch {}",
            "const hoard = []; for (;;) hoard.push(new ArrayBuffer(1 << 26))",
            "(function dive() { dive(); dive() })()",
            "await new Promise(() => {})",
        ] {
            scope.spawn(move || {
                let world = World::new().patch("- id: workflow-ptc\n  config: { syncTimeoutMs: 300 }\n");
                let run = world.workflow(script, &[]);
                assert!(run.exits(1).stdout.is_empty() && !run.stderr.is_empty(), "{script}");
            });
        }
    });
}

#[test]
fn an_interrupt_ends_the_run_and_its_commands() {
    let world = World::new();
    world.model.steps([bash("echo $$ > child.pid; sleep 100")]);
    world.file("flow.js", "await agent('first'); await agent('second')");
    let running = world.spawn(&["workflow", "run", "flow.js"]);
    world.pid("child.pid");
    running.signal(Signal::INT);
    running.wait().exits(130);
    world.wait_gone("child.pid");
    assert_eq!(world.model.requests().len(), 1);
}

#[test]
fn the_model_can_run_a_workflow() {
    let world = World::new();
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("ping", _) => text("pong"),
        (_, 0) => {
            workflow_call("return { heard: await agent(args.word) }").with("args", json!({ "word": "ping" }))
        }
        _ => echo(),
    });
    let run = world.headless();
    let (_, value) = run.ok().stdout.has("Return value:\n").split_once("Return value:\n").unwrap();
    assert_eq!(serde_json::from_str::<Value>(value).unwrap(), json!({ "heard": "pong" }));
}

#[test]
fn a_failed_script_is_an_error_for_the_model_and_the_turn_goes_on() {
    let [thrown, header] = World::new()
        .calls([workflow_call("throw new Error('no luck')"), workflow_call("export const meta = {}")]);
    thrown.reports_error().has("no luck");
    header.reports_error().has("meta");
}

#[test]
fn promises_in_place_of_functions_are_fatal_and_start_no_child() {
    let world = World::new();
    world.workflow("return parallel([agent('a'), agent('b')])", &[]).exits(1).stderr.has("() =>");
    assert_eq!(world.model.count(), 0);
}

#[test]
fn each_null_has_its_label_cause_and_transcript() {
    let world = World::new();
    world.model.answers(|request| match request.prompt() {
        "refused" => status(400, "out of cheese"),
        "mute" => text(" "),
        _ => call("structured_output", json!({})),
    });
    let script = "const schema = { type: 'object', required: ['size'] }
        return [await agent('refused'), await agent('mute'), await agent('shapeless', { schema })]";
    let run = world.workflow(script, &[]);
    assert_eq!(run.exits(3).json(), json!([null, null, null]));
    for (label, cause) in [("refused", "out of cheese"), ("mute", "empty"), ("shapeless", "size")] {
        let mut lines = run.stderr.lines().skip_while(|line| !line.starts_with(&format!("failed: {label}")));
        lines.next().unwrap().has(cause);
        assert!(world.exists(lines.next().unwrap().trim()));
    }
}

#[test]
fn a_binary_under_another_name_runs_a_script_with_nothing_on_the_path() {
    let world = World::new();
    std::fs::hard_link(env!("CARGO_BIN_EXE_qdsh"), world.path("moved")).unwrap();
    world.file("flow.js", "return agent('go')");
    let output =
        world.command(world.path("moved")).env("PATH", "").args(["workflow", "run", "flow.js"]).output();
    assert_eq!(output.unwrap().stdout, b"\"done\"\n");
}
