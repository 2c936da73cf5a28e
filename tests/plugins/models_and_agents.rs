//! What plugins do with models and agents: ask, rewrite replies, start agents, and wrap native tools.

use serde_json::json;

use super::hooks::{probe, use_tool, with_plugin};
use crate::support::*;

#[test]
fn a_plugin_asks_the_default_model() {
    let world = with_plugin(
        "tool('probe', async () => {
           const options = { ...ctx.get('agentDefaultModel').currentSelection(), system: 'Sort.', messages: [say('b a')] }
           const types = []
           for await (const chunk of ctx.get('llm').stream(options)) types.push(chunk.text ?? chunk.reason?.kind ?? chunk.type)
           for await (const chunk of ctx.get('llm').stream({ ...options, provider: 'none' })) types.push(chunk.reason.kind)
           return types.join()
         })",
    );
    world.model.answers(|request| match (request.system_text().as_str(), request.step()) {
        ("Sort.", _) => text("a b"),
        (_, 0) => use_tool("probe"),
        _ => echo(),
    });
    world.headless().ok().stdout.has("block-start,a b,block-end,usage,stop,error");
}

#[test]
fn a_rewritten_reply_is_all_that_the_user_and_the_log_see() {
    let world = with_plugin(
        "ctx.on('llm/stream', async function* (options, next) {
           const mask = text => text.replace('hunter2', `*** in ${options.messages.at(-1).role}`)
           for await (const chunk of next()) {
             yield chunk.type === 'block-end' ? { ...chunk, block: { ...chunk.block, text: mask(chunk.block.text) } } : chunk
           }
         })",
    );
    world.model.steps([text("It is hunter2.")]);
    let run = world.run(&["headless", "--json", "Tell me."]);
    run.ok().stdout.has("It is *** in user.").lacks("hunter2");
    json!(world.session_log()).to_string().lacks("hunter2");
}

#[test]
fn an_agent_that_a_plugin_creates_is_a_child_of_the_one_it_serves() {
    let world = with_plugin(
        "tool('probe', async () => {
           const setup = own => own.get('systemPrompt').section({ name: 'mine', order: 0, text: 'Be a helper.', complete: true })
           const { agent, dispose } = await ctx.agents.create({ agentOptions: { model: 'small' }, setup })
           agent.followup(say('Help.'))
           await agent.whenIdle()
           const said = agent.session.deriveMessages().at(-1).content[0].text
           await dispose()
           return `${said} ${agent.options.model} ${agent.session.header.delegationDepth} ${ctx.agents.list().length}`
         })",
    );
    world.model.answers(|request| match (request.system_text().as_str(), request.step()) {
        ("Be a helper.", _) => text("helped"),
        (_, 0) => use_tool("probe"),
        _ => echo(),
    });
    world.headless().ok().stdout.has("helped small 1 1");
}

#[test]
fn projections_reduce_the_log_and_session_surface_reflects_a_replacement() {
    let seen = probe(
        "const projections = ctx.get('sessionProjections')
         projections.register({ key: 'calls', init: () => 0, apply: (n, event) => n + (event.type === 'tool/call'), view: n => n })
         tool('probe', (_, { agent: { session } }) => {
           const before = session.surface.nodes
           const { seq } = session.append('user/message', say('short'), { surfaceOp: { op: 'replace', start: before[0], end: before.at(-2) } })
           const { nodes, replaceGeneration } = session.surface
           return [projections.snapshot(session).values, nodes[0] === seq, nodes.length, replaceGeneration]
         })",
    );
    assert_eq!(seen, json!([{ "calls": 1 }, true, 2, 1]));
}

#[test]
fn a_native_tool_can_be_wrapped_or_registered_again_despite_a_restriction() {
    let world = with_plugin(
        "ctx.on('agent/created', ({ agent }) => {
           const tools = agent.ctx.get('tools'), [read, write] = ['read', 'write'].map(name => tools.get(name, agent))
           tools.restrict({ allow: ['read'] })
           tools.register(write)
           tools.register({ ...read, name: 'peek', execute: (args, exec) => read.execute({ ...args, limit: 1 }, exec) })
           tools.register({ name: 'gone', execute() {} })
           tools.layers.scoped.get(agent).tools.data.delete('gone')
           if (!tools.view(agent).knownNames.has('bash') || tools.view(agent).visible.has('bash')) throw new Error('wrong view')
         })",
    );
    let [_, peeked] = world.calls([write("a", "one\ntwo\n"), call("peek", json!({ "file_path": "a" }))]);
    peeked.has("one").lacks("two");
    assert_eq!(world.model.requests()[0].tool_names(), ["peek", "read", "write"]);
}

#[test]
fn a_conditional_tool_is_hidden_and_refused_until_its_condition_holds() {
    let world = with_plugin(
        "let open = false
         tool('open', () => (open = true))
         ctx.tools.register({ name: 'late', execute: () => 'ran' }, { when: ({ modelSelection }) => open && modelSelection.model })",
    );
    let [early, _, late] = world.calls(["late", "open", "late"].map(use_tool));
    early.has("not available");
    assert_eq!(late, "ran");
    let offered: Vec<_> =
        world.model.requests().iter().map(|request| request.tool_names().contains(&"late")).collect();
    assert_eq!(offered, [false, false, true, true]);
}

#[test]
fn a_plugin_can_ask_which_route_the_listeners_would_choose() {
    let route = probe(
        "ctx.on('agent/request', async (_, next) => ({ ...(await next()), maxTokens: 7 }))
         tool('probe', (_, { agent }) => agent.dispatch.waterfall('agent/request', {}, () => ({ provider: 'p', model: 'm' })))",
    );
    assert_eq!(route, json!({ "provider": "p", "model": "m", "maxTokens": 7 }));
}
