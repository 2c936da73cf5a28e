//! The services through which plugins reach skills, commands, subagents and the rest of an agent's work.

use serde_json::{Value, json};

use crate::support::*;

/// `probe(run)` makes the tool that the model calls. `code(run)` gives the code, or the message, of what `run` throws.
const PRELUDE: &str = "const say = text => [{ type: 'text', text }]
const code = async run => { try { await run() } catch (error) { return /^(PLUGIN_ERROR|ERR_|undef)/.test(error.code) ? error.message : error.code } }
export function apply(ctx) {
const probe = run => ctx.tools.register({ name: 'probe', execute: (_, exec) => run(exec.agent, exec) })
";

/// Adds a host plugin that injects `services`.
fn with_plugin(world: World, services: &str, body: &str) -> World {
    let inject: Vec<_> = services.split(' ').chain(["tools"]).collect();
    let file = world.file("../plugin.mjs", format!("export const inject = {inject:?}\n{PRELUDE}{body}\n}}"));
    world.patch(&format!("- insert:\n  - id: mine\n    name: {}\n", file.display()))
}

fn use_probe() -> Reply {
    call("probe", json!({}))
}

/// Has the model call `probe`, and gives its value. Any other agent answers as `child` does.
#[track_caller]
fn probe_with(world: &World, child: impl Fn(&Request) -> Reply + Send + Sync + 'static) -> Value {
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        ("Do the task.", 0) => use_probe(),
        ("Do the task.", _) => echo(),
        _ => child(request),
    });
    world.headless().ok().json()
}

#[track_caller]
fn probe(services: &str, body: &str) -> Value {
    let world = with_plugin(World::new(), services, body);
    probe_with(&world, |request| text(format!("did {}", request.prompt())))
}

#[test]
fn skills_of_plugins_reach_the_model_and_can_be_listed_again() {
    let world = with_plugin(
        World::new(),
        "skills",
        "ctx.skills.register({ name: 'tea', description: 'Brew', content: 'Boil.', resourceBase: { kind: 'url', url: 'mem:tea' } })
         const names = ['alpha']
         let control
         ctx.skills.registerProvider(given => (control = given, { name: 'shelf',
           list: async () => names.map(name => ({ name, description: 'Shelved', rank: 600, locator: () => `Body of ${name}` })),
           get: async ({ name, locator }) => ({ name, content: locator() }) }))
         ctx.skills.registerProvider(() => ({ name: 'broken', list: () => [{ name: 'Bad Name' }], get() {} }))
         probe(async agent => {
           names.push('beta'); control.invalidate()
           const listed = await ctx.skills.list({ scope: agent })
           return [listed.filter(skill => skill.source !== 'shipped').map(skill => `${skill.name} ${skill.provider}`).join(),
             (await ctx.skills.get('disk')).content, await ctx.skills.get('none') === undefined]
         })",
    );
    world.file(".dsh/skills/disk/SKILL.md", "---\ndescription: On disk\n---\nFrom a file.");
    let load = |name| call("skill", json!({ "name": name }));
    let run = world.turn([load("tea"), use_probe(), load("beta"), done()]);
    run.ok().stderr.has("the skill provider `broken`").has("Bad Name");
    let (requests, results) = (world.model.requests(), world.results());
    requests[0].user_text().has("`tea`: Brew").has("`alpha`").lacks("`beta`");
    requests[2].user_text().has("`beta`");
    results[0].has("Boil.").has("mem:tea");
    results[1].has("alpha shelf,beta shelf,disk local,tea runtime").has("From a file.").has("true");
    results[2].has("Body of beta");
}

#[test]
fn commands_are_registered_listed_and_run() {
    let seen = probe(
        "commands",
        "const handler = ({ rawInput, commandId }) => ({ kind: rawInput ? 'success' : 'error', text: `${commandId}|${rawInput}` })
         ctx.commands.register({ name: 'pin', description: 'Pins', input: { hint: 'what' }, recordInput: false, handler })
         ctx.commands.register({ name: 'gone', description: 'Goes', handler })()
         probe(async (agent, { signal }) => {
           const { commandId, result } = await ctx.commands.execute(agent, '/pin a b', [], signal)
           return {
             ran: result.kind === 'success' && result.text === `${commandId}| a b`,
             logged: agent.session.events.find(event => event.type === 'command/run').data.args ?? 'no input',
             refused: (await ctx.commands.execute(agent, '/pin', signal)).result.kind,
             native: (await ctx.commands.execute(agent, '/plan off')).result.text,
             gone: await ctx.commands.execute(agent, '/gone') === undefined,
             listed: ctx.commands.list(agent).find(command => command.name === 'pin'),
           }
         })",
    );
    let listed = json!({ "name": "pin", "description": "Pins", "input": { "hint": "what" } });
    assert_eq!(
        seen,
        json!({ "ran": true, "logged": "no input", "refused": "error", "native": "Plan mode is off.", "gone": true, "listed": listed })
    );
}

#[test]
fn a_subagent_starts_by_the_old_call_and_the_new() {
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
         ).concat(code(() => ctx.subagents.registerProvider({})))))",
    );
    let lacking = "subagents.registerProvider is not supported by qdsh";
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
           const run = await ctx.subagents.start('spawn', { parent, prompt: say('late') })
           parent.whenIdle().then(() => run.result).then(({ output }) => parent.followup({ content: output }))
           return 1
         })",
    );
    probe_with(&world, |_| text("LATE-NEWS").delay_ms(200));
    world.model.requests().last().unwrap().user_text().has("LATE-NEWS");
}
