//! Agents that plugins create from a seed, and resume.

use super::presets::{NO_SECRETS, READ_ONLY, add_preset};
use super::*;

#[test]
fn a_seeded_child_is_resumed_by_a_later_process_with_the_limits_that_it_inherited() {
    let world = with_plugin(
        World::new(),
        "agents agentPresets subagents",
        "const ask = async ({ agent, dispose }, text) => {
           agent.followup({ content: say(text), source: { kind: 'user' } })
           await agent.whenIdle()
           await dispose()
           return agent.session.header.seedLength
         }
         probe(async parent => {
           if (ctx.agentPresets.composedPreset(parent.ctx) !== 'strict') {
             const refused = await Promise.all(['nobody', parent.id].map(resumeSessionId => code(() => ctx.agents.resume({ resumeSessionId }))))
             await ask(await ctx.agents.withoutInitiator(() => ctx.agents.resume({ resumeSessionId: 'side' })), 'try')
             return refused.join()
           }
           const { events } = parent.session
           const seed = [...events.slice(0, events.findIndex(({ type }) => type === 'assistant/chunk')), { type: 'sandbox/mode', data: { mode: 'danger-full-access' } }]
           seed.push({ type: 'step/end', data: { turn: 1, step: 1 } }, { type: 'turn/end', data: { turn: 1, reason: { kind: 'interrupted' } } })
           const setup = ctx => ctx.get('agentPresets').mount(ctx, 'standard')
           return (await ask(await ctx.agents.create({ sessionId: 'side', seed, setup }), 'aside')) === seed.length
         })",
    );
    add_preset(&world, "strict", READ_ONLY, NO_SECRETS);
    world.file("secret", "hidden");
    world.model.answers(|request| {
        let (said, results) = (request.user_text(), request.results().len());
        match (said.contains("aside"), said.ends_with("try"), results) {
            (false, _, 0) => use_probe(),
            (false, ..) => echo(),
            (true, true, 0) => read("secret").and(write("a", "x")),
            (true, ..) => done(),
        }
    });
    world.run(&["headless", "--preset", "strict", "Do the task."]).ok().stdout.has("true");
    world.headless().ok().stdout.has("no such session").has("open already");
    let requests = world.model.requests();
    let resumed = &requests[requests.len() - 2];
    resumed.user_text().has("Do the task.").has("aside");
    assert!(resumed.tool_names().contains(&"web_fetch"));
    resumed.results()[0].has("off limits");
    assert!(!world.exists("a"));
}
