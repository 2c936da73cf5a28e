//! Subagent providers and child set-up that plugins supply.

use serde_json::json;

use super::*;

const PROVIDER: &str = "const log = []
    ctx.on('subagent/start', ({ provider, local }) => log.push(`start ${provider} ${local}`))
    ctx.on('subagent/end', ({ stopReason }) => log.push(stopReason))
    ctx.subagents.registerProvider({
      name: 'remote', capabilities: { outputSchema: true }, inheritsParentContext: false,
      async start({ prompt: [{ text }], label, signal, outputSchema }) {
        const result = text === 'hang' ? new Promise(() => {})
          : text === 'fail' ? { output: say('half'), stopReason: 'error', diagnostic: 'no luck' }
          : { output: say(`${label}: ${text}`), structured: outputSchema && JSON.parse(text), stopReason: 'completed' }
        return { id: 'far-1', result: Promise.resolve(result), dispose: async () => log.push(`disposed ${signal.aborted}`) }
      },
    })
";
const TOOL_ROW: &str = "- insert:\n  - id: ask\n    name: '@deepseek-ai/dsh-tool-subagent'\n    config: { provider: remote, toolName: ask }\n";

#[test]
fn a_plugin_provider_serves_the_subagent_tool() {
    let world = with_plugin(World::new(), "subagents", &format!("{PROVIDER} probe(() => log.join())"))
        .patch(TOOL_ROW);
    let ask = |prompt| call("ask", json!({ "description": "Ask", "prompt": prompt }));
    let [answered, failed, log] = world.calls([ask("hello"), ask("fail"), use_probe()]);
    assert_eq!(answered, "Ask: hello");
    failed.has("no luck").has("half");
    assert_eq!(log, "start remote false,disposed false,completed,start remote false,disposed false,error");
}

#[test]
fn a_provider_is_held_to_what_its_caller_asked_for() {
    let seen = probe(
        "subagents",
        &format!(
            "{PROVIDER} probe(async parent => {{
               const start = (text, more) => ctx.subagents.start('remote', {{ parent, prompt: say(text), ...more }})
               const outputSchema = {{ type: 'object', required: ['n'] }}
               const [good, bad] = await Promise.all(['{{\"n\":1}}', '{{}}'].map(async text => (await start(text, {{ outputSchema }})).result))
               const hung = await start('hang')
               await hung.dispose()
               return [
                 good.structured, bad.stopReason, (await hung.result).stopReason, log.includes('disposed true'),
                 await code(() => start('a', {{ toolFilter: {{ deny: ['read'] }} }})),
                 await code(() => ctx.subagents.startContinuable({{ provider: 'remote', request: {{ parent, prompt: say('a') }} }})),
                 await code(() => ctx.subagents.registerProvider({{ name: 'spawn', start() {{}} }})),
               ]
             }})"
        ),
    );
    let refused = "UNSUPPORTED_CAPABILITY";
    assert_eq!(seen, json!([{ "n": 1 }, "error", "aborted", true, refused, refused, "DUPLICATE_PROVIDER"]));
}

#[test]
fn continuable_children_are_set_up_each_time_that_they_open() {
    let world = with_plugin(
        World::new(),
        "subagents",
        "const log = []
         const awaited = Promise.withResolvers()
         ctx.subagents.registerContinuableSetup(({ agent }) => {
           const { mode, label } = agent.session.events.slice(agent.session.header.seedLength).find(e => e.type === 'subagent/descriptor').data
           log.push(`${mode} ${label}`)
           agent.ctx.on('agent/request', async (_, next) => (await awaited.promise, { ...(await next()), model: 'chosen' }))
           return () => log.push('undone')
         })
         const seed = [{ type: 'user/message', seq: 0, data: { content: say('earlier'), source: { kind: 'plugin' } }, surfaceOp: 'append' }]
         ctx.subagents.registerProvider({ name: 'seeded', start() {}, prepareContinuable: async () => ({ seed }) })
         const ended = () => new Promise(resolve => ctx.once('subagent/end', resolve))
         probe(async parent => {
           await (await ctx.subagents.start('spawn', { parent, prompt: say('once') })).result
           const first = ended()
           const { childId } = await ctx.subagents.startContinuable({ provider: 'seeded', label: 'Kept', request: { parent, prompt: say('a') } })
           const waiting = ctx.subagents.waitForChildren(parent)
           awaited.resolve()
           log.push(await waiting, ctx.subagents.resolveMaxDepth())
           await first
           await ctx.subagents.drainContinuableDescendants([parent])
           await Promise.all([ended(), ctx.subagents.followup(parent, childId, say('b'))])
           return log.join()
         })",
    );
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("Do the task.", 0) => use_probe(),
        _ => done(),
    });
    world.headless().ok();
    assert_eq!(world.results()[0], "continuable Kept,true,3,undone,continuable Kept");
    let requests = world.model.requests();
    let chosen: Vec<_> = requests.iter().filter(|request| request.body["model"] == "chosen").collect();
    assert_eq!(chosen.len(), 2);
    chosen[0].user_text().has("earlier");
}
