//! What a preset's plugins decide for a child that runs under another preset.

use serde_json::json;

use crate::support::*;

/// Runs a `standard` child of a preset that has this plugin in a group, and returns the child's last request.
fn child_under(plugin: &str, steps: Vec<Reply>) -> (World, Request) {
    let world = World::new();
    world.file(
        "strict/agent.cordis.yml",
        "- { name: cordis:include, config: { preset: standard } }
- { name: cordis:group, group: true, config: [{ name: ./plugin.mjs }] }",
    );
    let source = format!("export const inject = ['tools']\nexport function apply(ctx) {{ {plugin} }}");
    world.file("strict/plugin.mjs", source);
    world.model.steps([steps, vec![done()]].concat());
    world.workflow("return agent('go', { agentType: 'standard' })", &["--preset", "./strict"]).ok();
    let last = world.model.requests().pop().unwrap();
    (world, last)
}

#[test]
fn listeners_that_refuse_or_mask_run_once_for_the_child() {
    let (world, last) = child_under(
        "const says = text => [{ type: 'text', text }]
         let results = 0
         ctx.tools.restrict({ deny: ['grep'] })
         ctx.on('tools/result', () => { results++ })
         ctx.tools.guard(exec => exec.name === 'glob' ? `after ${results} results` : undefined)
         ctx.on('tools/execute', (exec, next) => exec.name === 'read' ? { content: says('withheld') } : next())
         ctx.on('tools/post-execute', (exec, result, next) =>
           exec.name === 'bash' ? { kind: 'accept', content: says(result.content[0].text.replace(/\\d/g, '*')) } : next())
         ctx.on('fs/write-intent', () => { throw new Error('frozen') })
         ctx.on('agent/pre-step', async (step, next) => {
           if (step.step === 1) step.messages.push({ role: 'user', content: says('RULE'), source: { kind: 'test' } })
           return next()
         })",
        vec![bash("echo pin 1234"), read("a"), write("b", "x"), call("glob", json!({ "pattern": "*" }))],
    );
    let results = last.results();
    assert_eq!((results[0].trim(), results[1].as_str()), ("pin ****", "withheld"));
    results[2].has("frozen");
    results[3].has("after 3 results");
    assert_eq!(last.user_text().matches("RULE").count(), 1);
    assert!(!world.exists("b") && !last.tool_names().contains(&"grep"));
}

#[test]
fn setup_listeners_narrow_the_child_but_give_it_no_tools() {
    let (_, last) = child_under(
        "ctx.tools.register({ name: 'own', execute: () => '' })
         ctx.on('agent/created', ({ agent }) => {
           agent.ctx.get('tools').restrict({ deny: ['bash', 'own'] })
           agent.ctx.get('tools').register({ name: 'extra', execute: () => '' })
         })
         ctx.on('agent/session-start', ({ agent }) => { agent.ctx.get('tools').restrict({ deny: ['write'] }) })",
        vec![],
    );
    let offered = ["bash", "write", "own", "extra", "read"].map(|name| last.tool_names().contains(&name));
    assert_eq!(offered, [false, false, false, false, true]);
}
