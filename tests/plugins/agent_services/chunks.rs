//! `assistant/chunk`.

use serde_json::json;

use super::*;

#[test]
fn a_guard_has_the_reasoning_of_a_step_before_it_judges_the_calls() {
    let world = with_plugin(
        World::new(),
        "agents",
        "const heard = []
         ctx.on('session/event', (_, event) => heard.push(event))
         const thought = events => events.filter(e => e.type === 'assistant/chunk' && e.data.chunk.type === 'reasoning-delta').map(e => e.data.chunk.text).join('')
         ctx.tools.guard(({ agent }) => (thought(heard) && thought(agent.session.events) ? undefined : 'think first'))
         probe(({ session }) => {
           const step = heard.filter(({ data }) => data.step === 2).map(({ type, data }) => data.chunk?.type ?? type)
           const isOrdered = events => events.every((event, at) => at === 0 || event.seq > events[at - 1].seq)
           return [thought(heard), thought(session.events), step.filter((type, at) => type !== step[at - 1]), isOrdered(heard), isOrdered(session.events)]
         })",
    );
    let seen = world.turn([use_probe(), use_probe().reasoning("Let me see."), echo()]).ok().json();
    world.results()[0].has("think first");
    let order = "step/start block-start reasoning-delta block-end block-start tool-call-delta block-end usage finish \
        assistant/message tool/call";
    assert_eq!(seen, json!(["Let me see.", "Let me see.", order.split(' ').collect::<Vec<_>>(), true, true]));
    json!(world.session_log()).to_string().lacks("assistant/chunk");
}

#[test]
fn deltas_arrive_while_the_reply_is_still_open() {
    let world = with_plugin(
        World::new(),
        "agents",
        "ctx.on('session/event', (session, { data }) => {
           if (data.chunk?.type === 'text-delta') console.error(`heard step ${data.step}`), ctx.agents.get(session.id).cancel()
         })",
    );
    world.turn([text("and on and on").silent()]).fails().stderr.has("heard step 1");
}

#[test]
fn code_that_looks_events_up_by_seq_finds_them_there() {
    let seen = probe(
        "agents",
        "probe(({ session: { events } }) => [events.some(e => e.type === 'assistant/chunk'), events.every(event => events[event.seq] === event)])",
    );
    assert_eq!(seen, json!([false, true]));
}
