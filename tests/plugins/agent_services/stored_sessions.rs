//! Plugins read, search, title and copy sessions.

use serde_json::json;

use super::{probe_with, with_plugin};
use crate::support::*;

/// Runs a session, and then one in which the model calls the plugin's `probe`. `earlier` is the id of the first.
fn after_a_session(services: &str, body: &str) -> (World, serde_json::Value) {
    let body = format!("const earlier = (await ctx.sessionPersistence.list())[0]?.id\n{body}");
    let world = with_plugin(World::new(), services, &body);
    world.model.answers(|_| text("Mind the Kettle."));
    world.run(&["headless", "Make tea."]).ok();
    let result = probe_with(&world, |_| done());
    (world, result)
}

#[test]
fn stored_sessions_are_read_in_the_shapes_of_live_ones() {
    let (_world, result) = after_a_session(
        "sessionPersistence sessionQuery sessionProjections sessionProjectionCache",
        "const { sessionPersistence: store, sessionQuery: query } = ctx
         ctx.sessionProjections.register({ key: 'turns', init: () => 0, apply: (n, { type }) => n + (type === 'turn/end'), view: n => n })
         probe(async () => {
           const [{ meta, events }, handle] = [await store.inspect(earlier), await store.open(earlier, 'read')]
           const { items: [hit, ...others] } = await query.searchSessions({ query: 'kettle mind' })
           return {
             listed: (await store.list()).filter(item => item.id === earlier && item.header.id === item.id).length,
             tools: events.find(({ type }) => type === 'request/header').data.header.tools.some(({ name }) => name === 'probe'),
             last: [(await store.readFrom(earlier, events.length - 1)).events[0].type, (await handle.read()).events.at(-1).type],
             isLocated: store.locate(meta).path.endsWith('session.jsonl'),
             missing: [await code(() => store.load('../none')), await code(() => query.readSession('none'))],
             hit: [hit.header.id === earlier, hit.live, hit.bestMatch.snippet, others.length],
             title: (await query.readTitle(earlier)).title,
             said: (await query.readSurface(earlier)).events.at(-1).data.message.content[0].text,
             live: (await query.filterSessions([{ kind: 'availability', values: ['live'] }])).length,
             projected: (await ctx.sessionProjectionCache.coldSnapshot(earlier)).values,
           }
         })",
    );
    let expected = json!({
        "listed": 1, "tools": true, "last": ["turn/end", "turn/end"], "isLocated": true,
        "missing": ["session \"../none\" not found", "SESSION_QUERY_SESSION_NOT_FOUND"],
        "hit": [true, false, "Mind the Kettle.", 0], "title": "Make tea.", "said": "Mind the Kettle.",
        "live": 1, "projected": { "turns": 1 },
    });
    assert_eq!(result, expected);
}

#[test]
fn a_plugin_pages_through_a_search_and_traces_events() {
    let (_world, result) = after_a_session(
        "sessions sessionPersistence sessionQuery",
        "const query = ctx.sessionQuery
         probe(async () => {
           const made = ctx.sessions.create('made')
           const { seq } = made.append('user/message', { content: 'Black tea, 红茶' })
           made.append('user/message', { content: 'Green tea' }, { surfaceOp: { op: 'replace', start: seq, end: seq } })
           const search = { sessionId: 'made', query: 'TEA', limit: 1 }
           const first = await query.searchEvents(search)
           const second = await query.searchEvents({ ...search, cursor: first.nextCursor })
           const trace = await query.traceEvent({ sessionId: 'made', seq })
           return {
             pages: [first, second].map(({ items: [hit], nextCursor }) => [hit.snippet, hit.surface, Boolean(nextCursor)]),
             replacedBy: trace.replacedBy - seq,
             next: (await query.readEvent({ sessionId: 'made', seq, after: 9 })).events[1].data.content[0].text,
             filtered: (await query.filterEvents('made', [{ kind: 'text', text: 'tea,  红' }])).map(({ text }) => text),
             isListed: (await query.listEvents('made'))[seq].sessionId === 'made',
             refused: await Promise.all([{ limit: 0 }, { cursor: 'x' }, { query: 7 }, { filters: [{ kind: 'odd' }] }]
               .map(change => code(() => query.searchEvents({ ...search, ...change })))),
           }
         })",
    );
    let refused = ["LIMIT", "CURSOR", "QUERY", "FILTER"].map(|what| format!("SESSION_QUERY_INVALID_{what}"));
    let expected = json!({
        "pages": [["Green tea", "current", true], ["Black tea, 红茶", "shadowed", false]], "replacedBy": 1,
        "next": "Green tea", "filtered": ["Black tea, 红茶"], "isListed": true, "refused": refused,
    });
    assert_eq!(result, expected);
}

#[test]
fn a_session_that_a_plugin_makes_can_be_continued() {
    let (world, result) = after_a_session(
        "sessions sessionPersistence sessionQuery sessionTitle",
        "probe(async agent => {
           const { events } = await ctx.sessionPersistence.load(earlier)
           const copy = ctx.sessions.create('copy', { seed: events })
           copy.append('user/message', { content: 'With milk.' })
           ctx.sessionTitle.rename(ctx.sessions.fork(copy, undefined, 'fork'), ' Second\\ncup ')
           return [
             (await ctx.sessionQuery.traceSession('fork')).root.header.id, ctx.sessionTitle.get(agent.session).title,
             await code(() => ctx.sessions.fork(agent.session)), await code(() => ctx.sessions.create(earlier)),
           ]
         })",
    );
    assert_eq!(result, json!(["copy", "Do the task.", "OPEN_TURN", "SESSION_ALREADY_EXISTS"]));
    world.run(&["session", "list"]).ok().stdout.has("Second cup");
    world.run(&["headless", "--session-id", "fork", "And sugar."]).ok();
    world.model.requests().last().unwrap().user_text().has("Make tea.").has("With milk.").has("And sugar.");
}

#[test]
fn a_plugin_titles_new_sessions() {
    let generate = "async ({ messages }) => ({ title: messages[0].text.toUpperCase(), messageSeqs: [] })";
    let register = format!(
        "ctx.sessionTitle.register({{ id: 'loud', automatic: 'first-prompt', generate: {generate} }})"
    );
    let world = with_plugin(World::new(), "sessionTitle", &register);
    world.turn([done()]).ok();
    world.run(&["session", "list"]).ok().stdout.has("DO THE TASK.");
}
