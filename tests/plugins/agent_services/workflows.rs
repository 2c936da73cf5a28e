//! The events of workflow runs and of jobs.

use serde_json::json;

use super::*;

const LISTENERS: &str = "
    const note = (...words) => console.error(`heard ${words.join(' ')}`)
    ctx.on('workflow/start', ({ meta }) => note('start', meta.name))
    ctx.on('workflow/phase', (_, title) => note('phase', title))
    ctx.on('workflow/log', (_, text) => note('log', text))
    ctx.on('subagent/start', ({ id }) => note('child', ctx.agents.get(id).status))
    ctx.on('workflow/agent-start', (_, { seq, label, phase }) => note('agent', seq, label, phase))
    ctx.on('subagent/end', ({ stopReason, lastAssistantMessage }) => note(stopReason, lastAssistantMessage[0]?.text))
    ctx.on('workflow/agent-end', (_, { seq, outcome }) => note('agent', seq, outcome))
    ctx.on('workflow/end', (_, { stopReason, agentsStarted }) => note('end', stopReason, agentsStarted))";
const SCRIPT: &str = "phase('Read'); log('hi'); await agent('a', { label: 'A' }); await agent('bad', { label: 'B' }); return 1";

#[test]
fn a_run_and_its_children_emit_events_from_the_command_and_from_the_tool() {
    let world = with_plugin(World::new(), "agents", LISTENERS);
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("Do the task.", 0) => {
            call("workflow", json!({ "meta": { "name": "flow", "description": "d" }, "script": SCRIPT }))
        }
        ("bad", _) => status(400, "no"),
        _ => text("ok"),
    });
    let expected = "start flow|phase Read|log hi|child idle|agent 1 A Read|completed ok|agent 1 completed|\
        child idle|agent 2 B Read|error|agent 2 failed|end completed 2";
    for run in [world.workflow(SCRIPT, &[]), world.headless()] {
        let heard: Vec<_> =
            run.stderr.lines().filter_map(|line| Some(line.split_once("heard ")?.1.trim())).collect();
        assert_eq!(heard.join("|"), expected, "{}", run.stderr);
    }
}

#[test]
fn listeners_hear_that_a_job_has_ended() {
    let world = with_plugin(
        World::new(),
        "jobs",
        "let changes = 0
         ctx.jobs.onJobsChanged(() => changes++)
         probe(agent => new Promise(resolve => {
           ctx.jobs.onJobDone(({ id, status }, owner) => resolve([id, status, owner === agent, changes]))
           ctx.jobs.start({ kind: 'mine', label: 'Mine', owner: agent, run: () => ({ cancel() {}, done: Promise.resolve({ status: 'completed' }) }) })
         }))",
    );
    world.model.answers(|request| if request.results().is_empty() { use_probe() } else { done() });
    world.headless().ok();
    assert_eq!(world.results()[0], r#"["mine-1","completed",true,2]"#);
}
