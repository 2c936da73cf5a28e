//! Agents in Markdown as `agentType`.

use serde_json::json;

use crate::support::*;

const CALL: &str = "return agent('go', { agentType: 'reader' })";

fn with_agent(keys: &str) -> World {
    let world = World::new();
    world.file(".claude/agents/a.md", format!("---\nname: reader\n{keys}\n---\nPERSONA"));
    world
}

fn last_request(world: &World) -> Request {
    world.model.requests().pop().expect("a request")
}

#[test]
fn the_nearest_agent_gives_the_persona_as_it_is_written() {
    let world = World::new();
    for path in
        ["../home/.claude/agents/reader.md", "../.claude/agents/reader.md", ".claude/agents/team/reader.MD"]
    {
        world.file(
            path,
            format!(
                "\u{feff}\r\n--- \r\ndescription: Use for: bugs\r\n---\r\nI am {{{{name}}}} in {path}\r\n"
            ),
        );
        world.workflow(CALL, &[]).ok();
        last_request(&world).system_text().has(&format!("I am {{{{name}}}} in {path}"));
    }
    world.file(".claude/agents/twin.md", "---\nname: 'reader' # again\n---\n");
    world.workflow(CALL, &[]).exits(1).stderr.has("twin.md").has("reader.MD");
}

#[test]
fn tools_are_read_as_people_write_them_and_never_widen() {
    let example = "description: Use it. Examples:\n<example>\nuser: a\n</example>\n<example>\nuser: b\n</example>\ntools: [Grep]";
    for (keys, tools, warning) in [
        ("tools: Read, Grep", "grep read", ""),
        ("Tools: read grep", "grep read", ""),
        ("tools: \"Read\"，\"Grep\"", "grep read", ""),
        ("allowed-tools:\n  - Glob\n  - web_fetch", "glob web_fetch", ""),
        (example, "grep", ""),
        ("tools: []", "", ""),
        ("tools: Grep, Bash(git:*)", "grep", "`Bash(git:*)` allows nothing"),
        ("tools: [Grep, Bash (echo $(a), Write, b)]", "grep", "allows nothing"),
        ("tools: Grep, Telepathy", "grep", "no tool `Telepathy`"),
        ("tools: Grep, Bash(*), Edit\ndisallowedTools: Edit, NotebookEdit", "bash grep", ""),
        ("tools: Grep, Bash\ndisallowed-tools: Bash(rm:*)", "grep", "forbids bash"),
        ("tools: Grep, web_*\ndisallowedTools: web_s*", "grep web_fetch", ""),
        (
            "tools: Grep\nmemory: user\npermissionMode: bypassPermissions",
            "grep",
            "`memory`, `permissionMode`",
        ),
    ] {
        let world = with_agent(keys);
        world.workflow(CALL, &[]).ok().stderr.has(warning);
        let request = last_request(&world);
        assert_eq!(request.tool_names().join(" ").replace(" read_image", ""), tools, "{keys}");
    }
}

#[test]
fn what_could_leave_an_agent_too_much_is_refused_and_no_farther_agent_stands_in() {
    for (keys, cause) in [
        ("tools:", "has no value"),
        ("tool: Read", "did you mean `tools`?"),
        ("tools: Bash(git:*", "not a list of tools"),
        ("tools: Bash git:*", "not a list of tools"),
        ("tools: { write: false }", "expected names of tools"),
        ("tools: Read\nallowed-tools: Bash", "repeats an earlier key"),
        ("description: a: b\n  tools: Read", "part of the value above"),
        ("description: a\ntools:Read", "part of the value above"),
        ("description: a\n  Tools: Read", "part of the value above"),
        ("description: a\nallowed-tools：Read", "part of the value above"),
        ("description: a\ndisallowed_tools:Bash", "part of the value above"),
        ("disallowedTools: Bsah", "did you mean `Bash`?"),
        ("permissionMode: readonly", "no permission mode"),
        ("hooks: { PreToolUse: [] }", "`hooks`"),
        ("maxTurns: many", "`maxTurns`"),
        ("model: claude-opus-4", "lists no model"),
    ] {
        let world = with_agent(keys);
        world.file("../home/.claude/agents/reader.md", "---\n---\nFARTHER");
        world.workflow(CALL, &[]).exits(1).stderr.has(".claude/agents/a.md").has(cause);
        assert_eq!(world.model.count(), 0, "{keys}");
    }
}

#[test]
fn a_withheld_tool_cannot_be_called_by_the_child_or_its_descendants() {
    let world = with_agent("tools: Read, delegate");
    world.file(
        "p/agent.cordis.yml",
        "- { name: cordis:include, config: { preset: standard } }\n- name: ./delegate.mjs",
    );
    world.file(
        "p/delegate.mjs",
        "export const inject = ['tools', 'subagents']
         export const apply = ctx => { ctx.tools.register({ name: 'delegate', async execute(_, { agent }) {
           const child = await ctx.subagents.start('spawn', { parent: agent, prompt: [{ type: 'text', text: 'inner' }] })
           await child.result
           return 'delegated'
         } }) }",
    );
    world.model.answers(|request| match (request.prompt(), request.step()) {
        (_, 0) => bash("touch made"),
        ("go", 1) => call("delegate", json!({})),
        _ => done(),
    });
    world.workflow(CALL, &["--preset", "./p"]).ok();
    assert!(world.model.requests().iter().any(|request| request.prompt() == "inner" && request.step() == 1));
    assert!(!world.exists("made"));
}

#[test]
fn its_settings_are_defaults_for_the_call() {
    let world = with_agent("model: opus\neffort: max\nmaxTurns: 1\npermissionMode: plan");
    world.model.steps([bash("touch made"), done()]);
    world.workflow(CALL, &[]).exits(3);
    let request = last_request(&world);
    assert_eq!(request.body["model"], "deepseek-v4-pro");
    request.body.to_string().has("\"max\"");

    world.workflow("return agent('go', { agentType: 'reader', model: 'haiku', maxSteps: 2 })", &[]).ok();
    assert_eq!(last_request(&world).body["model"], "deepseek-flash");
    assert!(!world.exists("made"));
}

#[test]
fn a_child_with_no_tools_can_still_answer() {
    let world = with_agent("tools: []");
    world.model.steps([call("structured_output", json!({ "n": 1 }))]);
    let script = "return agent('go', { agentType: 'reader', schema: { type: 'object' } })";
    assert_eq!(world.workflow(script, &[]).ok().json(), json!({ "n": 1 }));
}

#[test]
fn a_script_names_the_agents_of_its_plugin_and_a_resume_follows_their_edits() {
    let world = World::new();
    world.file("v1/.claude-plugin/plugin.json", r#"{ "name": "kit", "agents": "./more/b.md" }"#);
    world.file("v1/agents/a.md", "---\n---\nSee ${CLAUDE_PLUGIN_ROOT}/notes");
    world.file("v1/more/b.md", "---\n---\nOLD");
    world.file(
        "v1/workflows/go.js",
        "for (const agentType of ['kit:a', 'kit:b']) await agent('go', { agentType })",
    );
    world.run(&["workflow", "run", "v1/workflows/go.js", "--run-id", "r"]).ok();
    world.model.requests()[0].system_text().has_path("See ./v1/notes");

    world.file("v1/more/b.md", "---\n---\nNEW");
    world.run(&["workflow", "resume", "r"]).ok();
    assert_eq!(world.model.count(), 3);
    last_request(&world).system_text().has("NEW");

    let outside = world.workflow("return agent('go', { agentType: 'kit:a' })", &[]);
    outside.exits(1).stderr.has("the folder of the plugin `kit`");
}

#[test]
fn a_preset_comes_before_an_agent_of_its_name() {
    let world = World::new();
    world.file(".claude/agents/readonly.md", "---\n---\nPERSONA");
    world
        .workflow("return agent('go', { agentType: 'readonly' })", &[])
        .ok()
        .stderr
        .has("readonly.md is not used");
    last_request(&world).system_text().lacks("PERSONA");
}
