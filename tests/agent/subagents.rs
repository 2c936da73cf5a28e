//! Subagents and Ralph.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::time::Duration;

use serde_json::json;

use crate::support::*;

const TASK: &str = "Do the task.";

fn delegate(tool: &str, prompt: &str) -> Reply {
    call(tool, json!({ "description": "A small job", "prompt": prompt }))
}

fn background(prompt: &str) -> Reply {
    delegate("subagent", prompt).with("run_in_background", true)
}

/// Configures the `subagent` tool.
fn with_row(keys: &str) -> World {
    World::new().patch(&format!("- id: tool-subagent\n  config: {{ provider: spawn, {keys} }}\n"))
}

/// The parent makes `calls`, then echoes its tool results and user messages. Its children answer as `child` does.
fn script_model(world: &World, calls: Vec<Reply>, child: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
    world.model.answers(move |request| match request.prompt() {
        TASK => calls.get(request.step()).cloned().unwrap_or_else(|| echo_all_input(request)),
        _ => child(request),
    });
}

/// Answers children only once `size` of them are waiting, so running fewer at a time hangs the test.
fn in_groups_of(size: usize, reply: Reply) -> impl Fn(&Request) -> Reply + Send + Sync + 'static {
    let arrived = Counter::default();
    move |_| {
        arrived.wait_for((arrived.increment() / size + 1) * size);
        // The pause gives a child beyond the limit time to arrive, and so to count towards the peak.
        std::thread::sleep(Duration::from_millis(30));
        reply.clone()
    }
}

fn echo_all_input(request: &Request) -> Reply {
    text(format!("{}\n{}", request.results().join("\n"), request.user_text()))
}

fn requests_for(world: &World, prompt: &str) -> Vec<Request> {
    world.model.requests().into_iter().filter(|request| request.prompt() == prompt).collect()
}

fn child_id(request: &Request) -> String {
    request.results()[0].strip_prefix("started subagent ").expect("a child was started").to_owned()
}

fn resume(world: &World, task: &str) -> Run {
    let sessions = world.run(&["session", "list", "--json"]).ok().json();
    assert_eq!(sessions.as_array().unwrap().len(), 1, "children are not listed");
    world.run(&["headless", "--session-id", sessions[0]["id"].as_str().unwrap(), task])
}

#[test]
fn a_fork_sees_the_finished_turns_and_a_spawn_sees_none() {
    let world = World::new();
    world.model.answers(|request| match request.user_text() {
        said if said.ends_with("child") => {
            text(format!("knows={},{}", said.contains(TASK), said.contains("Next")))
        }
        _ if request.step() == 0 => done(),
        _ if request.step() == 1 => delegate("subagent", "child").and(delegate("subagent_fork", "child")),
        _ => text(request.results().join(" ")),
    });
    world.headless().ok();
    resume(&world, "Next").ok().stdout.has("knows=false,false knows=true,false");
}

#[test]
fn every_failure_reaches_the_parent_with_its_cause() {
    let world = World::new();
    let calls = vec![delegate("subagent", "cut"), delegate("subagent", "near"), background("far")];
    script_model(&world, calls, |request| match request.prompt() {
        "cut" => text("half an answer").finish("length"),
        prompt => status(400, &format!("{prompt} is broken")).delay_ms(100),
    });
    let run = world.headless();
    for words in ["output limit", "half an answer", "near is broken", "(A small job) failed", "far is broken"]
    {
        run.ok().stdout.has(words);
    }
}

#[test]
fn a_background_child_reports_is_awaited_and_takes_more_work() {
    let world = World::new();
    world.model.answers(|request| {
        let (said, calls) = (request.user_text(), request.results().len());
        match (request.prompt(), calls) {
            (TASK, 0) => background("child"),
            (TASK, 1) if said.contains("first answer") => call("list_agents", json!({}))
                .and(call("send_message", json!({ "agent_id": child_id(request), "message": "Once more." }))),
            (TASK, _) => echo_all_input(request),
            (_, 0) => call("report", json!({ "output": "halfway" })),
            _ if said.contains("Once more.") => text("second answer"),
            _ => text("first answer").delay_ms(100),
        }
    });
    let run = world.headless();
    for words in ["reported:\nhalfway", "finished:\nfirst answer", "[idle] — A small job", "second answer"]
    {
        run.ok().stdout.has(words);
    }
    assert!(!requests_for(&world, TASK)[0].tool_names().contains(&"report"));
}

#[test]
fn an_interrupted_child_says_so_and_an_unknown_id_is_refused() {
    let world = World::new();
    let interrupt = |id: &str| call("interrupt_agent", json!({ "agent_id": id }));
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        (TASK, 0) => background("child"),
        (TASK, 1) => interrupt(&child_id(request)).and(interrupt("nobody")),
        (TASK, _) => echo_all_input(request),
        _ => text("thinking").silent(),
    });
    let run = world.headless();
    run.ok().stdout.has("was stopped");
    run.stdout.has("\"nobody\" is not a background subagent");
}

#[test]
fn a_child_ends_with_its_parent_and_the_next_process_can_continue_it() {
    for signal in [Signal::INT, Signal::KILL] {
        let world = with_row("persona: You count sheep., backgroundMode: continuable");
        script_model(&world, vec![delegate("subagent", "child")], |_| bash("echo $$ > pid; exec sleep 60"));
        let running = world.spawn(&["headless", TASK]);
        wait_until("the child's command", || world.exists("pid") && requests_for(&world, TASK).len() == 2);
        world.pid("pid");
        running.signal(signal);
        drop(running.wait());
        world.wait_gone("pid");

        world.model.answers(|request| match (request.prompt(), request.results().len()) {
            (TASK, 1) => {
                call("send_message", json!({ "subagent_id": child_id(request), "message": "go on" }))
            }
            (TASK, _) => echo_all_input(request),
            _ => text(format!("sheep={}", request.system_text().contains("You count sheep."))),
        });
        let run = resume(&world, "Next");
        run.ok().stdout.has("had not answered");
        run.stdout.has("sheep=true");
    }
}

#[test]
fn a_one_shot_child_in_the_background_is_a_job() {
    let world = with_row("backgroundMode: one-shot");
    let output = call("job_output", json!({ "job_id": "subagent-1", "wait": true }));
    script_model(&world, vec![background("child"), output], |_| text("forty-two"));
    world.headless().ok().stdout.has("forty-two");
}

#[test]
fn one_depth_limit_covers_every_way_to_start_a_child() {
    for world in [World::new().patch("- id: subagent\n  config: { maxDepth: 1 }\n"), with_row("maxDepth: 1")]
    {
        let meta = json!({ "name": "inner", "description": "Inner" });
        let workflow = call("workflow", json!({ "meta": meta, "script": "return agent('deep')" }));
        script_model(&world, vec![delegate("subagent_fork", "child")], move |request| match request.step() {
            0 => delegate("subagent", "deep").and(delegate("subagent_fork", "deep")).and(workflow.clone()),
            _ => echo_all_input(request),
        });
        assert_eq!(world.headless().ok().stdout.matches("subagent depth 2 exceeds maxDepth 1").count(), 3);
        assert!(!requests_for(&world, "child")[0].tool_names().iter().any(|name| name.contains("agent")));
    }
}

#[test]
fn a_workflow_child_is_not_offered_delegation() {
    let world = World::new();
    world.model.steps([done()]);
    world.workflow("return agent('child')", &[]).ok();
    let request = &requests_for(&world, "child")[0];
    assert!(!request.tool_names().iter().any(|name| name.contains("agent") || *name == "send_message"));
}

#[test]
fn children_past_the_limit_wait_their_turn() {
    for limit in [
        "subagent\n  config: { maxActiveSubagents: 2 }",
        "workflow-ptc\n  config: { maxConcurrentAgents: 2 }",
    ] {
        let world = World::new().patch(&format!("- id: {limit}\n"));
        let six = (0..6).map(|_| delegate("subagent", "child")).reduce(Reply::and).unwrap();
        script_model(&world, vec![six], in_groups_of(2, text("pong")));
        assert_eq!(world.headless().ok().stdout.matches("pong").count(), 6);
        assert_eq!(world.model.peak(), 2);
    }
}

#[test]
fn a_tool_filter_applies_to_the_child_and_its_descendants() {
    let world = with_row("toolFilter: { deny: [write] }");
    script_model(&world, vec![delegate("subagent", "child")], |request| {
        match (request.prompt(), request.step()) {
            ("child", 0) => delegate("subagent_fork", "grandchild"),
            (_, 0) => write("made.txt", "x"),
            _ => echo(),
        }
    });
    world.headless().ok().stdout.has("unknown tool \"write\"");
    assert!(!world.exists("made.txt") && !requests_for(&world, "child")[0].tool_names().contains(&"write"));
}

#[test]
fn tool_and_preset_names_in_the_config_are_checked_before_any_request() {
    for (keys, cause) in [("toolFilter: { deny: [wirte] }", "\"wirte\""), ("agentPreset: absent", "absent")] {
        let world = with_row(keys);
        world.headless().fails().stderr.has(cause);
        world.run(&["preset", "check", "standard"]).fails().stderr.has(cause);
        assert!(world.model.requests().is_empty());
    }
}

#[test]
fn a_child_may_have_another_preset() {
    let world = with_row("agentPreset: readonly");
    let calls =
        vec![delegate("subagent", "child"), delegate("subagent", "x").with("agent_preset", "standard")];
    script_model(&world, calls, |request| text(request.system_text()));
    let run = world.headless();
    run.ok().stdout.has("You review code");
    run.stdout.has("\"standard\" is not among");
}

#[test]
fn a_child_gets_only_an_allowed_model() {
    let world = World::new();
    let settings =
        |models| format!("subagent-model-selection: {{ enabled: true, allowedModels: [{models}] }}");
    world.file("../dsh/settings.yaml", settings(""));
    world.headless().exits(2).stderr.has("allowedModels is empty");

    world.file("../dsh/settings.yaml", settings("{ provider: deepseek-official, model: cheap }"));
    let on = |tool, model: &str| {
        delegate(tool, "child").with("provider", "deepseek-official").with("model", model)
    };
    let half = delegate("subagent", "child").with("model", "cheap");
    let list = call("list_subagent_models", json!({}));
    let calls =
        vec![on("subagent", "cheap"), on("subagent", "dear"), on("subagent_fork", "cheap"), half, list];
    script_model(&world, calls, |request| text(format!("I am {}", request.body["model"])));
    let run = world.headless();
    for words in
        ["I am \"cheap\"", "/dear\" is not allowed", "not allowed for this tool", "together", "model: cheap"]
    {
        run.ok().stdout.has(words);
    }
    assert_eq!(requests_for(&world, "child").len(), 1);
}

#[test]
fn ralph_hands_a_report_from_round_to_round() {
    let world = World::new().patch("- id: tool-ralph\n  disabled: false\n  config: { maxRounds: 3 }\n");
    let ralph = |objective| call("ralph", json!({ "objective": objective }));
    let calls = vec![
        ralph("Tidy"),
        ralph("Tidy").with("maxRounds", 1),
        ralph("Boast"),
        ralph("Tidy").with("maxRounds", 4),
    ];
    script_model(&world, calls, |request| {
        let report = match request.prompt() {
            prompt if prompt.contains("Boast") => json!({ "status": "complete", "summary": "Trust me" }),
            prompt if prompt.contains("sweep") => {
                json!({ "status": "complete", "summary": "Tidy", "evidence": ["swept"] })
            }
            _ => json!({ "status": "continue", "summary": "Begun", "nextSteps": ["sweep"] }),
        };
        call("structured_output", report)
    });
    let run = world.headless();
    for words in
        ["round 2 reports completion", "swept", "Work remains", "without evidence", "exceeds the limit of 3"]
    {
        run.ok().stdout.has(words);
    }
}

#[test]
fn two_workflows_and_a_subagent_share_one_limit() {
    let world = World::new().patch("- id: workflow-ptc\n  config: { maxConcurrentAgents: 3 }\n");
    let script = "return pipeline([1, 2, 3, 4], () => agent('child'))";
    let workflow =
        call("workflow", json!({ "meta": { "name": "four", "description": "Four" }, "script": script }))
            .with("run_in_background", true);
    let (answer, in_flight, peak) =
        (in_groups_of(3, done()), AtomicUsize::new(0), Arc::new(AtomicUsize::new(0)));
    let highest = Arc::clone(&peak);
    script_model(
        &world,
        vec![workflow.clone().and(workflow).and(delegate("subagent", "child"))],
        move |request| {
            highest.fetch_max(in_flight.fetch_add(1, SeqCst) + 1, SeqCst);
            let reply = answer(request);
            in_flight.fetch_sub(1, SeqCst);
            reply
        },
    );
    world.headless().ok();
    assert_eq!((requests_for(&world, "child").len(), peak.load(SeqCst)), (9, 3));
}
