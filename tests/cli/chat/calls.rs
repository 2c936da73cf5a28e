//! How commands, approvals, workflows and plugins' tools are shown.

use super::*;

#[test]
fn a_command_shows_its_last_lines_while_it_runs_and_when_it_fails() {
    let world = World::new();
    let command = r"seq 9; printf '\033[31m%s\033[0m\n' 坏了; until [ -e go ]; do sleep 0.01; done; exit 3";
    world.model.steps([bash(command), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows("│ 9\n  │ 坏了");
    world.file("go", "");
    chat.prompts("│ 9\n  │ 坏了\n  exit code: 3\n\ndone\n\n>").has("✗ bash seq").lacks("│ 1");
}

#[test]
fn a_command_after_an_exclamation_mark_runs_with_no_request_and_can_be_stopped() {
    let world = World::new();
    world.model.steps([done()]);
    let chat = chat(&world);
    chat.answer_to("!seq 41 50; exit 2").has("✗ ! seq").has("  41\n  42").has("50\n  exit code: 2");
    chat.say("!echo $$ > pid; sleep 60");
    world.pid("pid");
    chat.press(ESCAPE);
    world.wait_gone("pid");
    assert_eq!(world.model.count(), 0);
    chat.answer_to("![shot](a.png) Why?").has("done");
    last_user_text(&world).has("41\n42");
}

#[test]
fn a_command_that_is_stopped_keeps_its_last_lines() {
    let world = World::new();
    world.model.steps([bash("seq 2; sleep 60")]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows("│ 2");
    chat.press(ESCAPE);
    chat.prompts("Stopped.\n\n>").has("✗ bash seq 2; sleep 60\n  │ 1\n  │ 2");
}

#[test]
fn a_program_s_edit_is_shown_and_taken_back() {
    let world = World::new();
    let code = "await tools.write({ file_path: 'a.txt', content: 'one\\n' })";
    world.model.steps([call("run_code", json!({ "code": code, "description": "Writes" })), done()]);
    let chat = Terminal::open(&world, 100, &["--preset", "ptc"]);
    chat.answer_to("Go").has("✓ ↳ write a.txt\n  @@ -0,0 +1 @@\n  +one");
    assert_eq!(chat.answer_to("/undo"), "Removed: a.txt");
}

#[test]
fn an_approval_for_the_session_states_its_pattern_and_covers_only_that() {
    let world = World::new();
    world.model.steps([escalated("uname -s"), escalated("uname -s"), escalated("touch a"), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.prompts("[y/a/N]").has("a allows exactly `uname -s`").has("for the rest of this session");
    chat.enter("a");
    assert_eq!(chat.shows("command: touch a").matches("needs your approval").count(), 2);
    chat.prompts("/N]");
    chat.enter("n");
    chat.prompts("done\n\n>");
    chat.shows("workspace-write + 1 approval");
    assert!(!world.exists("a"));
}

#[test]
fn escape_at_an_approval_stops_the_turn() {
    let world = World::new();
    world.model.attempts([escalated("touch a"), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.prompts("/N]");
    chat.press("\x1b");
    chat.prompts("\n>");
    assert_eq!((world.exists("a"), world.model.count()), (false, 1));
}

#[test]
fn a_workflow_shows_its_script_and_a_command_that_shows_its_run() {
    let world = World::new();
    let flow =
        json!({ "meta": { "name": "sum", "description": "d" }, "script": "const a = 1\nreturn a + 1" });
    world.model.steps([call("workflow", flow), done()]);
    let shown = chat(&world).answer_to("Go");
    shown.has("workflow sum\n  const a = 1\n  return a + 1");
    assert_eq!(shown.matches("const a").count(), 1);
    let command = shown.lines().find_map(|line| line.strip_prefix("  qdsh ")).unwrap();
    world.run(&command.split(' ').collect::<Vec<_>>()).ok().stdout.has("sum");
}

#[test]
fn a_background_workflow_does_not_draw_over_the_prompt() {
    let world = World::new();
    let script = "await agent('Child 1'); log('Halfway'); return agent('Child 2')";
    let flow = call("workflow", json!({ "meta": { "name": "w", "description": "d" }, "script": script }));
    let go = world.path("go");
    world.model.answers(move |request| match (request.prompt(), request.step()) {
        (prompt, _) if prompt.contains("Child 1") => {
            wait_until("the user has typed", || go.exists());
            done()
        }
        (prompt, _) if prompt.contains("Child 2") => text("Hm").silent(),
        (_, 0) => flow.clone().with("run_in_background", true),
        _ => text("Started."),
    });
    let chat = chat(&world);
    chat.answer_to("Go");
    chat.press("!true");
    chat.prompts("> !true");
    world.file("go", "");
    wait_until("the second child asks", || world.model.count() == 4);
    chat.press(" 2");
    chat.prompts("Started.\n\n> !true 2").lacks("\nHalfway");
    chat.enter("");
    chat.shows("> !true 2\nHalfway");
}

#[test]
fn a_plugin_presents_its_calls() {
    let world = World::new();
    with_plugin(
        &world,
        "export const inject = ['tools']
         export function apply(ctx) {
           ctx.tools.register({
             name: 'deploy', description: 'Deploys.', parameters: { type: 'object', properties: {} },
             output: { schema: { type: 'string' }, render: (_, text) => [{ type: 'text', text }] },
             execute: async () => 'for the model',
             presentCall: () => ({ card: 'generic', title: 'Going to staging' }),
             presentResult: () => ({ card: 'generic', content: [{ type: 'text', text: 'for the user' }] }),
           })
         }",
    );
    world.model.steps([call("deploy", json!({})), done()]);
    chat(&world).answer_to("Go").has("✓ deploy Going to staging\n  │ for the user");
}

#[test]
fn an_approval_writes_out_the_characters_that_would_reorder_it() {
    let world = World::new();
    let command = bash("echo \u{202e}a").with("sandbox_permissions", "danger-full-access");
    world.model.steps([command.with("justification", "Needs home")]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows(r"command: echo \u202ea");
}
