//! Children that plugins start.

use serde_json::json;

use super::*;

#[test]
fn a_subagent_starts_through_start_and_start_activation() {
    let seen = probe(
        "subagents",
        "const heard = []
         ctx.on('subagent/start', info => heard.push(info.runId))
         ctx.on('subagent/end', info => heard.push(`${heard.pop() === info.runId} ${info.lastAssistantMessage[0].text}`))
         probe(async (parent, { signal }) => {
           const run = await ctx.subagents.start('spawn', { parent, prompt: say('a'), signal })
           const first = await run.result
           await run.dispose()
           const spec = { provider: 'spawn', label: 'B', childId: 'child-b', request: { parent, prompt: say('b') }, signal, delivery: 'caller' }
           const { childId, result } = await ctx.subagents.startActivation(spec)
           return [first, childId, (await result).stopReason, heard, ctx.subagents.list(), ctx.subagents.getProvider('fork').inheritsParentContext]
         })",
    );
    let first = json!({ "output": [{ "type": "text", "text": "did a" }], "stopReason": "completed" });
    assert_eq!(
        seen,
        json!([first, "child-b", "completed", ["true did a", "true did b"], ["spawn", "fork"], true])
    );
}

#[test]
fn a_subagent_gets_no_more_than_its_parent() {
    let seen = probe(
        "subagents",
        "probe(parent => Promise.all([
           [{ childId: '../up' }], [{ childId: parent.id }], [{ provider: 'none' }], [{}, { cwd: '..' }], [{}, { maxDepth: 0 }],
           [{}, { toolFilter: { deny: ['bsh'] } }],
         ].map(([spec, request]) => code(() =>
           ctx.subagents.startActivation({ provider: 'spawn', delivery: 'caller', ...spec, request: { parent, prompt: say('a'), ...request } }))
         ).concat(code(() => ctx.subagents.prompt({})))))",
    );
    let lacking = "subagents.prompt is not supported by qdsh";
    assert_eq!(
        seen,
        json!([
            "INVALID_CHILD_ID",
            "DUPLICATE_CHILD",
            "NO_PROVIDER",
            "INVALID_CWD",
            "MAX_DEPTH",
            "UNKNOWN_TOOL",
            lacking
        ])
    );
}

#[test]
fn children_of_plugins_count_against_the_one_depth_limit() {
    let world = with_plugin(
        World::new().patch("- id: subagent\n  config: { maxDepth: 1 }\n"),
        "subagents",
        "probe(async parent => {
           let result
           return await code(async () => { result = await (await ctx.subagents.start('spawn', { parent, prompt: say('a'), maxDepth: 9 })).result }) ?? result.output
         })",
    );
    let seen = probe_with(&world, |request| if request.step() == 0 { use_probe() } else { echo() });
    seen.to_string().has("MAX_DEPTH");
}

#[test]
fn a_subagent_fills_in_a_schema_or_is_stopped() {
    let world = with_plugin(
        World::new(),
        "subagents",
        "probe(async parent => {
           const outputSchema = { type: 'object', properties: { n: { type: 'number' } }, required: ['n'] }
           const form = await ctx.subagents.start('spawn', { parent, prompt: say('form'), outputSchema })
           const stop = new AbortController()
           const slow = await ctx.subagents.start('spawn', { parent, prompt: say('slow'), signal: stop.signal })
           stop.abort()
           return [(await form.result).structured, (await slow.result).stopReason]
         })",
    );
    let seen = probe_with(&world, |request| match request.prompt() {
        "form" => call("structured_output", json!({ "n": 7 })),
        _ => done().silent(),
    });
    assert_eq!(seen, json!([{ "n": 7 }, "aborted"]));
}

#[test]
fn a_continuable_child_is_interrupted_and_goes_on() {
    let world = with_plugin(
        World::new(),
        "subagents",
        "const ended = () => new Promise(resolve => ctx.once('subagent/end', resolve))
         probe(async parent => {
           const { childId, result } = await ctx.subagents.startActivation({ provider: 'spawn', label: 'Kid', delivery: 'parent', request: { parent, prompt: say('one') } })
           const first = (await result).output[0].text
           let end = ended()
           const asking = new Promise(resolve => ctx.on('agent/request', (_, next) => (resolve(), next())))
           await ctx.subagents.followup(parent, childId, say('slow'), { source: { kind: 'user' } })
           await asking
           const stranger = await code(() => ctx.subagents.interrupt(childId, { kind: 'user', parentSessionId: 'other' }))
           ctx.subagents.interrupt(childId, { kind: 'ancestor', agent: parent })
           const second = (await end).stopReason
           end = ended()
           await ctx.subagents.sendMessage(parent, childId, say('three'))
           const third = (await end).lastAssistantMessage[0].text
           return [first, stranger, second, third, (await ctx.subagents.listChildren(parent.id)).map(child => child.label)]
         })",
    );
    let seen = probe_with(&world, |request| match request.user_text().lines().last() {
        Some("slow") => done().silent(),
        last => text(format!("did {}", last.unwrap())),
    });
    assert_eq!(seen, json!(["did one", "UNAUTHORIZED", "aborted", "did three", ["Kid"]]));
}

#[test]
fn a_task_is_unfinished_while_a_plugin_has_a_child_at_work() {
    let world = with_plugin(
        World::new(),
        "subagents",
        "probe(async parent => {
           const idle = parent.whenIdle()
           ctx.on('agent/request', async ({ agent }, next) => (agent === parent || (await idle), next()))
           const run = await ctx.subagents.start('spawn', { parent, prompt: say('late') })
           run.result.then(({ output }) => parent.followup({ content: output }))
           return 1
         })",
    );
    probe_with(&world, |_| text("LATE-NEWS"));
    world.model.requests().last().unwrap().user_text().has("LATE-NEWS");
}
