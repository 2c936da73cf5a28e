//! A plugin drives sessions through `apiProxy`, as a bridge to a chat service does.

use serde_json::{Value, json};

use super::*;

/// `api('group.method', payload)` gives a result, `until(test)` the next frame that passes, and `start(text)` a session.
const CLIENT: &str = "const proxy = ctx.get('apiProxy')
const api = async (name, payload) => {
  const [group, method] = name.split('.')
  return (await proxy[group][method]({ rpcId: 'call', payload })).result
}
const stop = new AbortController()
const mux = proxy.events.mux({ rpcId: 'mux', payload: {} }, stop.signal)[Symbol.asyncIterator]()
const until = async test => { for (;;) { const { value } = await mux.next(); if (test(value.payload)) return value } }
const turnEnd = () => until(({ event }) => event?.type === 'turn/end')
const say = (sessionId, text) => api('sessions.prompt', { sessionId, mode: 'queue', content: [{ type: 'text', text }] })
const start = async text => {
  const { sessionId } = (await api('sessions.create', {})).value
  await say(sessionId, text)
  return sessionId
}";

/// What this code returns when a route runs it.
fn drive(world: &World, code: &str) -> Value {
    let body = format!(
        "route('/drive', async (req, res) => res.end(JSON.stringify(await (async () => {{ {CLIENT}\n{code} }})())))"
    );
    write_plugin(world, "mine", &body);
    let reply = get(&Page::start(world), "/drive");
    reply.strip_prefix("200 ").and_then(|json| serde_json::from_str(json).ok()).expect(&reply)
}

#[test]
fn a_session_is_created_prompted_read_and_later_continued() {
    let world = with_plugin("");
    world.model.answers(|_| text("Walnuts."));
    let found = drive(
        &world,
        "const sessionId = await start('Name a nut.')
        await turnEnd()
        await api('sessions.rename', { sessionId, title: 'Nuts' })
        const { events, hasMore } = (await api('sessions.history', { sessionId, maxMessages: 1 })).value
        stop.abort()
        while (!(await mux.next()).done);
        return [events[0].event.data.message.content[0].text, hasMore, (await api('sessions.search', { query: 'walnuts' })).value.items.length]",
    );
    assert_eq!(found, json!(["Walnuts.", true, 1]));
    world.run(&["session", "list"]).ok().stdout.has("Nuts");

    let found = drive(
        &world,
        "const [{ sessionId, running, blank }] = (await api('sessions.list', {})).value.items
        const { provider } = (await api('sessions.models', { sessionId })).value.current
        await api('sessions.selectModel', { sessionId, provider, model: 'deepseek-v4-pro' })
        await say(sessionId, 'Another.')
        await turnEnd()
        return [running, blank, (await api('workspace.list', {})).value.items[0].sessionIds.join() === sessionId,
          (await api('agentPresets.list', {})).value.presets.every(({ broken }) => broken === undefined)]",
    );
    assert_eq!(found, json!([false, false, true, true]));
    let request = world.model.requests().pop().unwrap();
    request.user_text().has("Name a nut.").has("Another.");
    assert_eq!(request.body["model"], "deepseek-v4-pro");
}

#[test]
fn only_a_fitting_answer_settles_an_approval_or_a_question() {
    let world = with_plugin("").confined();
    world.model.steps([call("check", json!({})), done()]);
    let found = drive(
        &world,
        "const seen = []
        ctx.tools.register({ name: 'check', async execute(_, { agent }) {
          seen.push(await ctx.get('approval').request({ agent, toolName: 'check', reason: 'Why not' }))
          seen.push(await ctx.get('userQuestions').ask({ agent, questions: [{ id: 'q', question: 'Which?' }] }))
          return 'asked'
        } })
        const sessionId = await start('Go.')
        const answer = async (rpcId, value) => (await proxy.respond({ rpcId, result: { ok: true, value: { sessionId, ...value } } })).reason ?? 'taken'
        const { rpcId, payload: { approvalId } } = await until(({ type }) => type === 'approval/requested')
        const receipts = []
        for (const outcome of ['always', 'rejected', 'allowed-once']) receipts.push(await answer(rpcId, { approvalId, outcome }))
        const question = await until(({ type }) => type === 'question/requested')
        for (const id of ['other', 'q']) receipts.push(await answer(question.rpcId, { answer: { answers: [{ id, selected: [], custom: 'This' }] } }))
        await turnEnd()
        return [receipts, seen[0], seen[1].answers[0].custom]",
    );
    let receipts = ["bad-response", "taken", "not-pending", "bad-response", "taken"];
    assert_eq!(found, json!([receipts, "rejected", "This"]));
}

#[test]
fn a_call_that_cannot_be_served_answers_with_a_code() {
    let found = drive(
        &with_plugin(""),
        "const { sessionId } = (await api('sessions.create', {})).value
        const results = [
          await say('nobody', 'Hello'),
          await api('sessions.prompt', { sessionId, mode: 'queue', content: 'Hello' }),
          await api('sessions.create', { agentPreset: 'none' }),
          await api('sessions.create', { sessionId, agentPreset: 'minimal' }),
          await api('sessions.selectModel', { sessionId, provider: 'none', model: 'x' }),
          await api('settings.update', { ns: 'permission', patch: { defaultPreset: 'danger-full-access' } }),
          await api('workspace.create', { path: 'absent' }),
        ]
        return [...results.map(({ error }) => error.code), (await api('workspace.rename', {})).error.message]",
    );
    let expected = [
        "session-not-found",
        "bad-request",
        "agent-preset-not-found",
        "agent-preset-conflict",
        "model-unavailable",
        "settings-rejected",
        "workspace-invalid-path",
        "apiProxy.workspace.rename is not supported by qdsh",
    ];
    assert_eq!(found, json!(expected));
}

#[test]
fn a_plugin_that_answers_before_the_user_withdraws_the_request_from_the_page() {
    let world = with_plugin(
        "const answer = new Promise(resolve => route('/refuse', (req, res) => (resolve('rejected'), res.end())))
        ctx.on('approval/request', (_, next) => Promise.race([next(), answer]))",
    );
    let wider =
        bash("true").with("sandbox_permissions", "danger-full-access").with("justification", "Why not");
    let world = world.confined();
    world.model.steps([wider, done()]);
    let page = Page::start(&world);
    let id = page.call("POST /api/sessions", json!({ "text": "Go." }));
    let session = format!("/api/sessions/{}", id.as_str().unwrap());
    page.until(&session, |line| line["asks"][0]["kind"] == "approval");
    get(&page, "/refuse");
    wait_until("the turn goes on", || world.model.count() == 2);
    world.model.requests()[1].last_result().has("refused");
    assert!(page.until(&session, |_| true)[0]["asks"][0].is_null());
}

#[test]
fn a_fork_ends_with_the_turn_that_holds_the_given_event() {
    let world = with_plugin("");
    world.model.answers(|_| text("Walnuts."));
    let found = drive(
        &world,
        "const blank = (await api('sessions.create', {})).value.sessionId
        const sessionId = await start('Name a nut.')
        await turnEnd()
        await say(sessionId, 'Another.')
        await turnEnd()
        const turnsOf = async payload => {
          const { value, error } = await api('sessions.fork', payload)
          return error?.code ?? (await api('sessions.history', value)).value.events.filter(({ event }) => event.type === 'turn/end').length
        }
        return Promise.all([{ sessionId, atSeq: 1 }, { sessionId }, { sessionId, atSeq: 9999 }, { sessionId: blank }, { sessionId: 'none' }].map(turnsOf))",
    );
    assert_eq!(found, json!([1, 2, 2, "fork-unavailable", "session-not-found"]));
}
