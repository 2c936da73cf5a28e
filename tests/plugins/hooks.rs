//! JavaScript plugins: hooks, notifications, the objects that they see, and how they fail.

use serde_json::{Value, json};

use crate::support::*;

const PRELUDE: &str = "export const inject = ['tools', 'systemPrompt', 'agents']
const say = text => ({ role: 'user', content: [{ type: 'text', text }], source: { kind: 'test' } })
const pause = ms => new Promise(resolve => setTimeout(resolve, ms))
export function apply(ctx, config) { const tool = (name, execute, more) => ctx.tools.register({ name, execute, ...more })
";

/// A world whose host has a plugin with this body, which starts on line 5.
pub fn with_plugin(body: &str) -> World {
    let world = World::new();
    let file = world.file("../plugin.mjs", format!("{PRELUDE}{body}\n}}"));
    let patch = format!("- insert:\n  - id: mine\n    name: {}\n", file.display());
    world.patch(&patch)
}

pub fn use_tool(name: &str) -> Reply {
    call(name, json!({}))
}

#[track_caller]
pub fn probe(body: &str) -> Value {
    let [result] = with_plugin(body).calls([use_tool("probe")]);
    serde_json::from_str(&result).unwrap_or_else(|_| panic!("{result}"))
}

#[test]
fn listeners_wrap_each_other_and_pass_changes_inward() {
    let world = with_plugin(
        "const mark = (name, options) => ctx.on('agent/pre-step', async (step, next) => {
           step.messages.push(say(`${name} in`))
           const decision = await next()
           return { ...decision, messages: [...decision.messages, say(`${name} out`)] }
         }, options)
         mark('b'); mark('c'); mark('a', { prepend: true })",
    );
    world.turn([done()]).ok();
    world.model.requests()[0].user_text().has("a in\nb in\nc in\nc out\nb out\na out");
}

#[test]
fn guards_fail_closed_and_report_their_source_location() {
    let world = with_plugin(
        "ctx.tools.guard(exec => { if (exec.arguments.file_path === 'a') undefined.boom })
         ctx.tools.guard(exec => exec.arguments.file_path === 'b' ? { deny: true } : undefined)
         ctx.tools.guard(async exec => exec.arguments.file_path === 'c' ? 'late but no' : undefined)
         ctx.on('tools/pre-execute', (exec, next) => { if (exec.arguments.file_path !== 'd') return next() })
         ctx.on('tools/pre-execute', (exec, next) => exec.arguments.file_path === 'e' ? { kind: 'ask' } : next())",
    );
    let [a, b, c, d, e, _] = world.calls(["a", "b", "c", "d", "e", "f"].map(|name| write(name, "x")));
    a.has("plugin.mjs:5: TypeError");
    b.has("plugin.mjs gave a value of the wrong shape: return a reason as text");
    c.has("late but no");
    d.has("returned nothing");
    e.has("needs approval");
    assert_eq!(
        ["a", "b", "c", "d", "e", "f"].map(|name| world.exists(name)),
        [false, false, false, false, false, true]
    );
}

#[test]
fn a_guard_with_an_empty_reason_still_tells_the_model_why() {
    let [result] = with_plugin("ctx.tools.guard(() => '')").calls([write("a", "x")]);
    result.has("a guard denied the call");
}

#[test]
fn a_guard_that_could_never_work_stops_the_start() {
    for (body, cause) in [
        ("ctx.tools.guard('bash', () => 'no')", "takes one function"),
        ("ctx.tools.restrict({ deny: 'bash' })", "takes lists of names"),
        ("ctx.inject('tools', () => {})", "write ['tools']"),
        ("ctx.inject(['policy'], ctx => ctx.tools.guard(() => 'no'))", "waits for the service `policy`"),
        (
            "ctx.inject(['policy'], ctx => ctx.get('tools')?.restrict({ deny: ['bash'] }))",
            "without the guard",
        ),
        (
            "ctx.plugin(class { static inject = ['policy']; constructor(ctx) { ctx.on('tools/pre-execute', () => ({ kind: 'deny' })) } })",
            "without the guard",
        ),
    ] {
        with_plugin(body).headless().exits(2).stderr.has("plugin.mjs").has(cause);
    }
    let provided = "ctx.inject(['policy'], ctx => ctx.tools.guard(() => ctx.policy)); ctx.provide('policy', 'by policy')";
    let [result] = with_plugin(provided).calls([write("a", "x")]);
    result.has("by policy");
}

#[test]
fn results_can_be_wrapped_replaced_and_blocked() {
    let world = with_plugin(
        "tool('n', args => args.n, { output: { render: (_, n) => [{ type: 'text', text: `n=${n}` }] } })
         ctx.on('tools/execute', async (exec, next) => exec.arguments.n === 1 ? next().then(next) : next())
         ctx.on('tools/post-execute', async (exec, result, next) => ({ ...await next(), additionalContexts: [say(`saw ${result.value}`)] }))
         ctx.on('tools/post-execute', (exec, result, next) =>
           result.value === 2 ? { kind: 'accept', value: 20 } : result.value === 3 ? { kind: 'block', feedback: [{ type: 'text', text: 'not 3' }] } : next())",
    );
    assert_eq!(world.calls([1, 2, 3].map(|n| call("n", json!({ "n": n })))), ["n=1", "n=20", "not 3"]);
    world.model.requests()[3].user_text().has("saw 1").has("saw 3");
}

#[test]
fn objects_keep_their_identity_and_guards_apply_to_nested_calls() {
    let seen = probe(
        "const seen = new WeakSet()
         ctx.on('agent/created', ({ agent }) => { seen.add(agent).add(agent.session) })
         ctx.tools.guard(exec => { seen.add(exec); if (exec.parent && exec.name === 'write') return 'nested' })
         tool('probe', async (_, exec) => {
           await pause(1)
           const inner = await ctx.tools.execute({ name: 'write', arguments: { file_path: 'a', content: '' }, parent: exec.token })
           const { agent } = exec
           return [seen.has(exec), seen.has(agent), seen.has(agent.session), ctx.agents.get(agent.id) === agent,
             ctx.agents.currentInitiator() === agent, agent.status, inner.error.message]
         })",
    );
    assert_eq!(seen, json!([true, true, true, true, true, "running", "nested"]));
}

#[test]
fn listeners_see_their_event_as_the_latest_and_append_notifies_synchronously() {
    let seen = probe(
        "const late = []; let noted = false
         ctx.on('session/event', (session, event) => {
           if (Number.isInteger(event.seq) && session.events.at(-1) !== event) late.push(event.type)
           noted ||= event.type === 'test/note'
         })
         tool('probe', (_, { agent }) => [agent.session.append('test/note', { n: 1 }).data, noted, late])",
    );
    assert_eq!(seen, json!([{ "n": 1 }, true, []]));
}

#[test]
fn a_listener_can_put_a_turn_ahead_of_the_task() {
    let world = with_plugin(
        "ctx.on('agent/inbox/inserted', ({ agent, message }) => {
           if (message.source.kind === 'user') agent.inbox.prepend('next-turn', say('warm up'))
         })",
    );
    assert_eq!(world.turn([text("warm"), text("answer")]).ok().stdout, "answer\n");
    assert_eq!(world.model.requests()[0].prompt(), "warm up");
}

#[test]
fn a_failed_request_can_be_made_again() {
    let world = with_plugin(
        "let model = 'first'
         ctx.on('agent/request', async (_, next) => ({ ...await next(), model }))
         ctx.on('agent/request-error', ({ failure }) => { model = `after-${failure.status}`; return { kind: 'retry' } })",
    );
    world.model.answers(|request| if request.body["model"] == "first" { status(400, "no") } else { done() });
    world.headless().ok();
    assert_eq!(world.model.requests()[1].body["model"], "after-400");
}

#[test]
fn a_tool_that_times_out_is_aborted() {
    let world = with_plugin(
        "let aborted = false
         tool('slow', (_, { signal }) => new Promise(() => signal.addEventListener('abort', () => { aborted = true })), { timeoutMs: 20 })
         // This keeps the call open until the tool has begun, however late the plugin thread gets to it.
         ctx.on('tools/post-execute', (_exec, _result, next) => next())
         tool('probe', () => aborted)",
    );
    let [slow, aborted] = world.calls([use_tool("slow"), use_tool("probe")]);
    slow.has("timed out after 20 ms");
    assert_eq!(aborted, "true");
}

#[test]
fn consumers_reload_when_their_service_returns() {
    let seen = probe(
        "tool('probe', async () => {
           const { Service } = await import('@deepseek-ai/cordis')
           const seen = []
           class Counter extends Service {
             #n
             constructor(ctx, n) { super(ctx, 'counter'); this.#n = n }
             watch() { this.ctx.effect(() => () => seen.push(`unwatch ${this.#n}`)); return this.#n }
           }
           const consumer = ctx.inject(['counter'], inner => { seen.push(`got ${inner.counter.watch()}`) })
           const first = await ctx.plugin(Counter, 1); await consumer; await first.dispose()
           await ctx.plugin(Counter, 2); await consumer; await consumer.dispose()
           try { ctx.counter } catch (error) { seen.push(error.message.includes('without inject')) }
           return seen
         })",
    );
    assert_eq!(seen, json!(["got 1", "unwatch 1", "got 2", "unwatch 2", true]));
}

#[test]
fn events_are_dispatched_in_five_ways() {
    let seen = probe(
        "tool('probe', async () => {
           const seen = []
           ctx.on('n', n => { seen.push(`second ${n}`); return n > 1 && 'second' })
           ctx.on('n', n => { seen.push(`first ${n}`); return n > 2 && 'first' }, true)
           ctx.once('wrap', (n, next) => `(${next()})`)
           ctx.emit('n', 0); await ctx.parallel('n', 1)
           return [ctx.bail('n', 2), await ctx.serial('n', 3), ctx.waterfall('wrap', 4, n => n), ctx.waterfall('wrap', 5, n => n), seen.length]
         })",
    );
    assert_eq!(seen, json!(["second", "first", "(4)", 5, 7]));
}

#[test]
fn groups_keep_their_services_and_expressions_see_them() {
    let world = World::new();
    world.file("../give.mjs", "export default (ctx, { n }) => { ctx.provide('number', { n }) }");
    world.file("../take.mjs", "export default { inject: ['tools'], apply(ctx, { name, n }) { ctx.tools.register({ name, execute: () => n }) } }");
    let group = |name: &str, n: u8| {
        format!(
            "  - name: cordis:group\n    isolate: {{ number: true }}\n    config:\n    \
             - {{ name: ./take.mjs, inject: [number], config: {{ name: {name}, n: !!js ctx.number.n * 10 }} }}\n    \
             - {{ name: ./give.mjs, config: {{ n: {n} }} }}\n"
        )
    };
    let world = world.patch(&format!("- insert:\n{}{}", group("a", 1), group("b", 2)));
    assert_eq!(world.calls([use_tool("a"), use_tool("b")]), ["10", "20"]);
}

#[test]
fn effects_are_disposed_when_their_agent_or_the_program_ends() {
    let world = with_plugin(
        "ctx.effect(() => async () => { await pause(5); console.log('plugin undone') })
         ctx.on('agent/created', ({ agent }) => { agent.ctx.effect(() => () => console.log('agent undone')) })",
    );
    world.turn([done()]).ok().stderr.has("agent undone\nplugin undone");
}

#[test]
fn a_failure_inside_an_inner_plugin_fails_at_startup() {
    let world = with_plugin("ctx.inject(['tools'], () => { throw new Error('no guard') })");
    world.turn([done()]).exits(2).stderr.has("plugin.mjs:5: no guard");
    assert!(world.model.requests().is_empty());
}

#[test]
fn an_observer_in_an_endless_loop_stops_the_run() {
    let world = with_plugin("ctx.on('agent/inbox/claimed', () => { for (;;); })");
    let run = world.workflow("return [await agent('one'), await agent('two')]", &[]);
    run.exits(1).stderr.has("plugin.mjs:5").has("without yielding");
    assert!(world.model.requests().is_empty());
}

#[test]
fn the_task_is_the_first_message_in_the_log_and_the_last_that_the_model_reads() {
    let world = with_plugin(
        "tool('probe', (_, { agent }) => agent.session.events.find(event => event.type === 'user/message').data.content[0].text)",
    );
    world.file("AGENTS.md", "Be brief.");
    assert_eq!(world.calls([use_tool("probe")]), ["Do the task."]);
    assert!(world.model.requests()[0].user_text().has("Be brief.").ends_with("Do the task."));
}

#[test]
fn a_turn_that_is_queued_at_the_start_comes_before_the_task() {
    let world = with_plugin("ctx.on('agent/session-start', ({ agent }) => agent.followup(say('Warm up.')))");
    world.turn([done(), done()]).ok();
    world.model.requests()[0].user_text().has("Warm up.").lacks("Do the task.");
}

#[test]
fn the_old_and_the_new_ways_to_read_a_session_agree() {
    let ways = probe(
        "tool('probe', (_, { agent: { session } }) => JSON.stringify([
           session.events, session.snapshotEvents(), Array.from({ length: session.seq }, (_, n) => session.eventAt(n))]))",
    );
    assert_eq!(ways[0].as_array().unwrap().last().unwrap()["type"], "tool/call");
    assert!(ways[0] == ways[1] && ways[0] == ways[2]);
}

#[test]
fn a_plugin_can_limit_how_many_children_of_a_run_start() {
    let world = with_plugin(
        "let left = 3
         ctx.on('agent/pre-step', (_, next) => left-- > 0 ? next() : { kind: 'reject' })",
    );
    world
        .workflow("return pipeline([...Array(10).keys()], () => agent('go'))", &[])
        .exits(3)
        .stderr
        .has("7 failed");
    assert_eq!(world.model.count(), 3);
}

#[test]
fn a_guard_gets_one_path_for_every_spelling() {
    let world = with_plugin("ctx.tools.guard(exec => `<${exec.path}>`)");
    let absolute = world.file("migrations/x", "");
    symlink("migrations", world.path("link")).unwrap();
    let seen = world.calls([
        write("./migrations/x", ""),
        read(absolute.to_str().unwrap()),
        edit("link/x", "a", "b"),
        write("link/../migrations//new/y", ""),
        call("grep", json!({ "pattern": "a", "path": "link/", "file_path": "decoy" })),
        call("glob", json!({ "pattern": "*" })),
        bash("true"),
    ]);
    let paths =
        ["migrations/x", "migrations/x", "migrations/x", "migrations/new/y", "migrations", ".", "undefined"];
    assert_eq!(seen, paths.map(|path| format!("Error: <{path}>")));
}
