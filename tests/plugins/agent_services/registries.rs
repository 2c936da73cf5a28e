//! Skills, commands and web providers.

use serde_json::json;

use super::*;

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
fn the_web_row_picks_the_providers_of_a_plugin() {
    let world = with_plugin(
        World::new().patch("- id: web\n  config: { searchProvider: mine, fetchProvider: mine }\n"),
        "web",
        "let isUp = true
         ctx.web.registerSearchProvider({ id: 'mine', available: () => isUp,
           search: async ({ query }) => ({ sources: [1, 2].map(n => ({ url: `mem:${n}`, title: `${query} ${n}` })) }) })
         ctx.web.registerFetchProvider({ id: 'mine', fetch: async ({ url }) => ({ url, statusCode: 200, body: { kind: 'text', content: 'PAGE' } }) })
         probe(async () => {
           const { sources, truncated } = await ctx.web.search({ query: 'q', maxResults: 1 })
           isUp = false
           return [sources.length, truncated, (await ctx.web.fetch({ url: 'mem:1' })).body.content, await code(() => ctx.web.search({ query: 'q' }))]
         })",
    );
    let [found, seen] = world.calls([call("web_search", json!({ "queries": ["cats"] })), use_probe()]);
    found.has("[cats 2](mem:2)");
    assert_eq!(seen, r#"[1,true,"PAGE","WEB_PROVIDER_CONFIGURED_UNAVAILABLE"]"#);
}
