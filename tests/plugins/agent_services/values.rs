//! What plugins get as the `value` of a built-in tool.

use serde_json::json;

use super::*;

#[test]
fn a_value_has_its_fields_and_still_reads_as_text() {
    let world = with_plugin(
        World::new(),
        "skills",
        "ctx.skills.register({ name: 'release', description: 'Cut one.', content: 'Tag it.' })
         const values = []
         ctx.on('tools/execute', (_, next) => next())
         ctx.on('tools/result', (_, { value }) => values.push(value))
         probe(() => {
           const [written, edited, read, found, listed, skill] = values
           return [
             [written, edited, read, found, listed, skill].map(value => ({ ...value })),
             [`${written}`, written, read.includes('1: two'), /two/.test(found), written.length],
             ['read', 'write', 'probe'].map(name => ctx.tools.executionMode({ name }).kind),
           ]
         })",
    );
    let seen = world.turn([
        write("a", "one"),
        edit("a", "one", "two"),
        read("a"),
        call("grep", json!({ "pattern": "two" })),
        call("glob", json!({ "pattern": "a" })),
        call("skill", json!({ "name": "release" })),
        use_probe(),
        echo(),
    ]);
    let fields = json!([
        { "path": "a", "operation": "create", "before": null, "after": "one" },
        { "path": "a", "operation": "update", "before": "one", "after": "two" },
        { "path": "a", "offset": 1, "lines": [{ "number": 1, "text": "two" }], "totalLines": 1 },
        { "matches": [{ "path": "a", "lineNumber": 1, "line": "two" }], "total": 1 },
        { "root": ".", "paths": ["a"], "total": 1 },
        { "name": "release", "provider": "runtime", "content": "Tag it." },
    ]);
    let as_text = json!(["Created a.", "Created a.", true, true, 10]);
    assert_eq!(seen.ok().json(), json!([fields, as_text, ["parallel", "exclusive", "exclusive"]]));
}

#[test]
fn text_that_a_listener_has_replaced_is_gone_from_the_value() {
    let world = with_plugin(
        World::new(),
        "agents",
        "ctx.on('tools/post-execute', (exec, _, next) => (exec.name === 'read' ? { kind: 'accept', content: say('masked') } : next()))
         probe(async agent => (await ctx.tools.execute({ agent, name: 'read', arguments: { file_path: 'a' } })).value.lines ?? 'no lines')",
    );
    world.file("a", "secret");
    assert_eq!(world.calls([use_probe()]), ["no lines"]);
}
