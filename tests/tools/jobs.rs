//! Commands and workflows in the background.

use serde_json::json;

use crate::support::*;

const SERVER: &str = "echo $$ > server.pid; exec sleep 100";
const AWAIT_SERVER: &str = "until [ -s server.pid ]; do sleep 0.01; done";

fn start(command: &str) -> Reply {
    bash(command).with("run_in_background", true)
}

fn wait(id: &str) -> Reply {
    call("job_output", json!({ "job_id": id, "wait": true }))
}

#[test]
fn output_is_read_once_and_an_exit_already_seen_is_not_announced() {
    let world = World::new();
    world
        .turn([
            start("until [ -e go ]; do sleep 0.01; done; echo $((6 * 7)); exit 3"),
            call("job_list", json!({})),
            bash("touch go").and(wait("bash-1")),
            wait("bash-1"),
            wait("bash-9"),
            done(),
        ])
        .ok();
    let [started, listed, _, ended, again, unknown] = world.results().try_into().unwrap();
    world.model.requests().last().unwrap().user_text().lacks("has ended");
    started.has("bash-1");
    listed.has("bash-1 [bash] running");
    ended.has("42").has("[status: completed, exit code: 3]");
    again.has("(no new output)");
    unknown.reports_error();
}

#[test]
fn a_server_neither_holds_up_headless_nor_outlives_it() {
    let world = World::new();
    world.calls([start(SERVER), bash(AWAIT_SERVER)]);
    world.wait_gone("server.pid");
}

#[test]
fn a_kill_ends_the_command_and_makes_room_for_another() {
    let world = World::new().patch("- { id: jobs, config: { maxConcurrentJobsPerOwner: 1 } }");
    let [_, _, refused, _, killed, _, second] = world.calls([
        start(SERVER),
        bash(AWAIT_SERVER),
        start("true"),
        call("job_kill", json!({ "job_id": "bash-1" })),
        wait("bash-1"),
        bash("while kill -0 $(cat server.pid); do sleep 0.01; done"),
        start("sleep 100"),
    ]);
    refused.reports_error().has("limit of 1");
    killed.has("[status: killed]");
    second.has("bash-2");
}

#[test]
fn a_timeout_makes_a_job_when_the_row_says_so() {
    let world = World::new().patch("- { id: tool-bash, config: { promoteOnTimeout: true } }");
    let [moved, listed] = world.calls([bash(SERVER).with("timeoutMs", 50), call("job_list", json!({}))]);
    moved.has("as job bash-1");
    listed.has("running");
}

#[test]
fn nothing_starts_in_the_background_when_that_is_turned_off() {
    for row in ["tool-jobs, disabled: true", "tool-bash, config: { enableRunInBackground: false }"] {
        let world = World::new().patch(&format!("- {{ id: {row} }}"));
        let [result] = world.calls([start("touch ran")]);
        result.reports_error();
        assert!(!world.exists("ran"));
    }
}

#[test]
fn headless_waits_for_a_workflow_whose_children_have_no_job_tools() {
    let world = World::new();
    world.model.answers(|request| {
        let meta = json!({ "name": "slow", "description": "One child" });
        if request.prompt() == "child" {
            text(format!("job tools: {}", request.tool_names().contains(&"job_output"))).delay_ms(200)
        } else if request.results().is_empty() {
            call(
                "workflow",
                json!({ "meta": meta, "script": "return agent('child')", "run_in_background": true }),
            )
        } else if request.results().len() > 1 {
            text(request.last_result())
        } else if request.user_text().contains("background job workflow-1 (workflow: slow) has ended") {
            wait("workflow-1")
        } else {
            text("Waiting.")
        }
    });
    world.headless().ok().stdout.has("job tools: false").has("[status: completed]");
}
