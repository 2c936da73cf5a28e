//! The state of a session: goals, plan mode, jobs, images and its size.

use serde_json::json;

use super::*;

#[test]
fn updating_a_goal_requires_its_latest_revision() {
    let seen = probe(
        "goals",
        "const heard = []
         ctx.on('goal/changed', ({ change }) => heard.push(change.operation))
         probe(async agent => {
           const made = ctx.goals.create(agent, { objective: 'Ship', maxGoalRounds: 2 })
           const blocked = ctx.goals.block(agent, made, { code: 'stuck', message: 'No key' })
           const stale = await code(() => ctx.goals.complete(agent, made))
           ctx.goals.clear(agent, blocked)
           return [made.activation, blocked.phase, blocked.blockedReason.code, stale, ctx.goals.get(agent) === undefined, heard]
         })",
    );
    assert_eq!(
        seen,
        json!(["armed", "blocked", "stuck", "GOAL_STALE_REVISION", true, ["create", "block", "clear"]])
    );
}

#[test]
fn plan_mode_is_set_and_the_history_is_measured() {
    let world = with_plugin(
        World::new(),
        "planMode tokenMeter",
        "probe(agent => {
           const plan = ctx.planMode
           const { totalTokens, surfaceTokens, nodes } = ctx.tokenMeter.measure(agent.session)
           const estimates = agent.session.deriveMessages().map(message => ctx.tokenMeter.estimateMessage(message))
           return [plan.set(agent, true), plan.set(agent, true), plan.get(agent).active,
             totalTokens > 0 && surfaceTokens > 0, nodes.map(node => node.tokens).join() === estimates.join()]
         })",
    );
    assert_eq!(probe_with(&world, |_| done()), json!(["committed", "noop", true, true, true]));
    world.model.requests()[1].system_text().has("You are in plan mode");
}

#[test]
fn plan_mode_is_refused_where_it_would_do_nothing() {
    let world = World::new().patch("- id: plan-mode\n  disabled: true\n");
    let world = with_plugin(world, "planMode", "probe(agent => ctx.planMode.set(agent, true))");
    let [result] = world.calls([use_probe()]);
    result.reports_error().has("needs the row plan-mode");
}

#[test]
fn the_job_tools_read_and_stop_the_jobs_of_a_plugin() {
    let world = with_plugin(
        World::new(),
        "jobs",
        "probe(async agent => {
           const chunks = ['streamed ']
           ctx.jobs.attachController('probe')() // No job needs one, so detaching it stops none.
           const old = ctx.jobs.start({ kind: 'old', label: 'Old', owner: agent,
             run: () => ({ cancel() {}, readOutput: () => chunks.pop() ?? '', done: Promise.resolve({ status: 'completed', output: 'to the end' }) }) })
           const endless = ctx.jobs.start({ kind: 'new', label: 'New', owner: agent.id, outputLimitBytes: 4, run(job) {
             job.append('123456')
             const { promise: done, resolve } = Promise.withResolvers()
             return { done, cancel: () => resolve({ status: 'killed', result: ' stopped' }) }
           } })
           return [old, endless, (await ctx.jobs.wait(old, 60000, agent)).status]
         })",
    );
    let job = |tool, id| call(tool, json!({ "job_id": id }));
    let [ids, old, _, new] = world.calls([
        use_probe(),
        job("job_output", "old-1"),
        job("job_kill", "new-2"),
        job("job_output", "new-2").with("wait", true),
    ]);
    assert_eq!(ids, r#"["old-1","new-2","completed"]"#);
    old.has("streamed to the end");
    new.has("[2 bytes of output dropped]\n3456 stopped").has("killed");
}

#[test]
fn a_tool_result_can_include_a_saved_image() {
    let world = with_plugin(
        World::new(),
        "attachments",
        "const data = Buffer.from('R0lGODlhAQABAAAAACH5BAEKAAEALAAAAAABAAEAAAICTAEAOw==', 'base64')
         ctx.tools.register({ name: 'probe',
           output: { render: (_, { attachment, notes }) => [...say(notes.join()), { type: 'image', attachment }] },
           async execute() {
             const attachment = await ctx.attachments.saveImage({ data, mediaType: 'image/gif' })
             return { attachment, notes: [data.equals((await ctx.attachments.readImage(attachment)).data),
               await code(() => ctx.attachments.saveImage({ data, mediaType: 'image/png' })),
               await code(() => ctx.attachments.readImage({ attachmentId: 'sha256:../x' }))] }
           } })",
    );
    let [result] = world.calls([use_probe()]);
    result.has("true,IMAGE_TYPE_MISMATCH,INVALID_ATTACHMENT_REF");
    json!(world.session_log()).to_string().has("R0lGODlhAQAB");
}

#[test]
fn an_idle_agent_is_compacted_on_request() {
    let world = with_plugin(
        World::new(),
        "compaction subagents",
        "probe(async parent => {
           const { childId, result } = await ctx.subagents.startActivation({ provider: 'spawn', delivery: 'parent', request: { parent, prompt: say('long') } })
           await result
           const { compaction } = ctx
           const { summary, startSeq, endSeq } = await compaction.compactNow(ctx.get('agents').get(childId))
           return [summary[0].text, startSeq < endSeq, await code(() => compaction.compactNow(parent))]
         })",
    );
    let seen = probe_with(&world, |request| {
        text(if request.step() == 0 { "word ".repeat(2000) } else { "GIST".to_owned() })
    });
    assert_eq!(seen, json!(["GIST", true, "COMMAND_REFUSED"]));
}
