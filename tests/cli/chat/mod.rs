//! The chat, through a pseudo-terminal.

mod attachments;
mod calls;
mod sessions;
mod typing;
mod undo;

use serde_json::json;

use crate::support::*;

const ESCAPE: &str = "\x1b";
const CTRL_C: &str = "\x03";
const CTRL_D: &str = "\x04";

fn chat(world: &World) -> Terminal {
    Terminal::open(world, 100, &[])
}

/// A command that runs until the file `go` exists.
fn held() -> Reply {
    bash("until [ -e go ]; do sleep 0.01; done")
}

fn escalated(command: &str) -> Reply {
    bash(command).with("sandbox_permissions", "danger-full-access").with("justification", "Needed")
}

fn with_plugin(world: &World, source: &str) {
    let plugin = world.file("../plugin.mjs", source);
    let patch = json!([{ "insert": [{ "id": "mine", "name": plugin }] }]);
    world.file("../dsh/qdsh/cordis.patch.yml", patch.to_string());
}

fn last_user_text(world: &World) -> String {
    world.model.requests().last().unwrap().user_text()
}

#[test]
fn without_a_terminal_it_points_to_headless() {
    let world = World::new();
    world.run(&[]).exits(2).stderr.has("qdsh headless");
    world.run(&["--model", "other", "doctor"]).exits(2).stderr.has("after its name");
    let world = world.env("TERM", "dumb");
    let mut dumb = chat(&world);
    dumb.exits(2);
    dumb.shows("qdsh headless");
}

#[test]
fn a_turn_shows_reasoning_calls_diffs_and_tasks() {
    let world = World::new();
    let todos = json!({ "todos": [{ "content": "Count", "status": "in_progress" }] });
    world.model.steps([
        call("todo_write", todos).reasoning("Let me see."),
        write("a.txt", "one\n"),
        edit("a.txt", "one", "two"),
        bash("exit 3"),
        text("It is **done**."),
    ]);
    let chat = chat(&world);
    chat.say("Go");
    chat.prompts(
        "> Go\n\n┊ Let me see.\n✓ todo_write\n  [>] Count\n✓ write a.txt\n  @@ -0,0 +1 @@\n  +one\n\
         ✓ edit a.txt\n  @@ -1 +1 @@\n  -one\n  +two\n✗ bash exit 3\n  exit code: 3\n\nIt is done.\n\n>",
    );
    chat.raw().has("\x1b[31m-one").has("\x1b[32m+two").has("\x1b[2m┊ Let").has("\x1b[1mdone");
}

#[test]
fn markdown_fits_a_narrow_window_without_colour() {
    let world = World::new().env("NO_COLOR", "1");
    world.model.steps([text(
        "# Notes\n\n1. Call `run` and then wait for it\n   - 这是一段需要换行的中文句子\n\n\
         | Key | Meaning |\n|-|-|\n| a | the first letter of all |\n\n```sh\nls *a*\n```\n",
    )]);
    let chat = Terminal::open(&world, 24, &[]);
    chat.say("Go");
    chat.prompts(
        "# Notes\n\n1. Call `run` and then\n   wait for it\n   • 这是一段需要换行的\n     中文句子\n\n\
         Key: a\nMeaning: the first\n  letter of all\n\n  ls *a*\n\n>",
    );
    assert!(!regex::Regex::new("\x1b\\[[0-9;]*m").unwrap().is_match(&chat.raw()));
}

#[test]
fn control_sequences_are_shown_and_not_obeyed() {
    let (world, title) = (World::new(), "\x1b]0;owned\x07");
    world.model.steps([
        write("a.txt", title).reasoning(title),
        read(title),
        call("todo_write", json!({ "todos": [{ "content": title, "status": "pending" }] })),
        text(format!("{title} &#27;]0;owned `{title}` [a](&#27;]0;owned) \u{9b}2J\n```\n{title}\n```\nEnd")),
    ]);
    let chat = chat(&world);
    chat.say("Go");
    chat.prompts("End\n\n>").has("␛]0;owned");
    chat.raw().lacks("\x1b]").lacks("\x07").lacks("\u{9b}");
}

#[test]
fn ctrl_c_stops_the_turn_and_the_session_goes_on_later() {
    let world = World::new();
    world.model.attempts([bash("echo $$ > pid; sleep 60"), text("Half a").silent(), text("Fine."), done()]);
    let mut first = chat(&world);
    first.say("Wait");
    world.pid("pid");
    first.press(CTRL_C);
    world.wait_gone("pid");
    first.say("Talk");
    first.shows("Half a");
    first.press(CTRL_C);
    first.say("Again");
    first.prompts("Half a\n\nStopped.\n\n> Again\n\nFine.\n\n>");
    first.press(CTRL_D);
    first.exits(0);
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    first.shows(&format!("qdsh --session-id {id}"));

    let second = Terminal::open(&world, 100, &["--session-id", &id]);
    second.prompts("> Again\n\nFine.\n\n>");
    second.press("\x1b[A\x1b[A");
    second.prompts("> Talk");
    second.enter(" more");
    second.shows("done");
    last_user_text(&world).has("Wait").has("Talk more");
}

#[test]
fn a_signal_at_the_prompt_restores_the_terminal() {
    let world = World::new();
    let mut chat = chat(&world);
    chat.prompts("\n>");
    chat.signal(Signal::TERM);
    chat.exits(130);
}

#[test]
fn pasted_and_continued_lines_are_one_message() {
    let world = World::new();
    world.model.steps([text("First."), text("Second.")]);
    let chat = chat(&world);
    chat.say("\x1b[200~make \\\r  全部\x1b[201~目的\x7f标");
    chat.say("one\\\rtwo");
    chat.shows("Second.");
    last_user_text(&world).has("make \\\n  全部目标").has("one\ntwo");
}

#[test]
fn tab_completes_commands_skills_and_paths() {
    let world = World::new();
    world.file(".agents/skills/tidy-up/SKILL.md", "---\nname: tidy-up\ndescription: Tidies.\n---\nSweep.");
    world.file("notes/计划.md", "");
    let chat = chat(&world);
    chat.prompts("\n>");
    for (keys, line) in [
        ("/perm\t", "> /permission [name]"),
        ("\x15/preset mini\t", "> /preset minimal"),
        ("\x15/tid\t看：no\t\t", "> /tidy-up 看：notes/计划.md"),
    ] {
        chat.press(keys);
        chat.prompts(line);
    }
}

#[test]
fn only_an_answer_given_after_the_question_approves() {
    let world = World::new();
    world.model.steps([held(), escalated("touch refused"), escalated("touch allowed"), done()]);
    let chat = chat(&world);
    chat.say("Go");
    chat.shows("bash until");
    chat.press("y\r");
    chat.shows("waiting: y");
    world.file("go", "");
    chat.prompts("/N]").has("command: touch refused");
    chat.enter("");
    chat.shows("command: touch allowed");
    chat.prompts("/N]");
    chat.enter("Y");
    chat.prompts("done\n\n>");
    assert!(world.exists("allowed") && !world.exists("refused"));
}

#[test]
fn questions_and_plans_are_answered() {
    let world = World::new();
    let options = json!([{ "label": "Red" }, { "label": "Blue" }]);
    let questions = json!([
        { "id": "a", "question": "Colours?", "options": options, "multi_select": true },
        { "id": "b", "question": "Name?" },
    ]);
    let submit = |plan| call("exit_plan_mode", json!({ "plan": plan }));
    let ask = call("ask_user_question", json!({ "questions": questions }));
    world.model.steps([ask, submit("# Paint"), submit("# Prime"), done()]);
    let chat = chat(&world);
    chat.say("/plan Decorate");
    for (shown, answer) in [
        ("2. Blue", "3"),
        ("Answer: 3", "1，2"),
        ("Name?", "小明"),
        ("# Paint", "Prime first"),
        ("# Prime", "1"),
    ] {
        chat.shows(shown);
        chat.prompts("Answer:");
        chat.enter(answer);
    }
    chat.shows("done");
    let results = world.results();
    results[0].has(r#""selected":["Red","Blue"]"#).has(r#""custom":"小明""#);
    results[1].has("Prime first");
    results[2].has("Plan approved");
}

#[test]
fn a_turn_that_starts_by_itself_is_shown_and_keeps_the_typed_input() {
    let world = World::new();
    let job = held().with("run_in_background", true);
    world.model.steps([job, text("Started."), text("It has ended.")]);
    let chat = chat(&world);
    chat.say("Go");
    chat.prompts("Started.\n\n>");
    chat.press("半句");
    chat.prompts("> 半句");
    world.file("go", "");
    chat.prompts("It has ended.\n\n> 半句").has("Started.\n\n• bash until");
}

#[test]
fn a_workflow_shows_progress_bars() {
    let world = World::new();
    let flow = json!({ "meta": { "name": "w", "description": "d" }, "script": "phase('Look'); return agent('Child')" });
    let replies = [call("workflow", flow), text("Thinking aloud").silent()];
    world.model.answers(move |request| replies[usize::from(request.prompt().contains("Child"))].clone());
    for (columns, bar) in [(100, "1 running"), (30, "\nLook       ─────────────── 0/1")]
    {
        let chat = Terminal::open(&world, columns, &[]);
        chat.say("Go");
        chat.shows(bar).lacks("Thinking aloud");
    }
}

#[test]
fn commands_change_the_model_the_preset_and_the_session() {
    let world = World::new();
    world.model.steps([done()]);
    let mut chat = chat(&world);
    for line in
        ["/help", "/hlep", "/preset nowhere", "/model other", "/preset minimal", "First", "/preset standard"]
    {
        chat.say(line);
    }
    chat.shows("/new first").has("/compact").has("did you mean /help?").has("other · minimal");
    chat.say("/new");
    chat.say("Second");
    chat.say("/exit");
    chat.exits(0);
    let requests = world.model.requests();
    assert_eq!(requests.len(), 2);
    assert!(requests.iter().all(|request| request.body["model"] == "other"));
    assert!(!requests[1].tool_names().contains(&"grep"));
    last_user_text(&world).has("Second").lacks("First");
}

#[test]
fn an_unknown_command_is_refused_but_a_path_and_a_program_s_line_are_sent() {
    let world = World::new();
    world.file(".agents/skills/release/SKILL.md", "---\nname: release\ndescription: Ships.\n---\nShip.");
    world.file(".agents/skills/diff/SKILL.md", "---\nname: diff\ndescription: Compares.\n---\nCompare well.");
    world.model.answers(|_| done());
    let chat = chat(&world);
    chat.answer_to("/relase now").has("did you mean /release?");
    chat.answer_to("/帮助").has("/help lists them");
    chat.answer_to("/cost of it").has("takes nothing more");
    assert_eq!(world.model.count(), 0);
    for (line, sent) in
        [("/no/such.rs fails", "/no/such.rs"), ("/tmp is full", "/tmp"), ("/diff", "Compare well.")]
    {
        chat.answer_to(line).has("done");
        last_user_text(&world).has(sent);
    }
    world.run(&["headless", "/undo @.agents/skills/release/SKILL.md"]).ok();
    last_user_text(&world).has("/undo @").lacks("Ship.");
}

#[test]
fn the_status_line_and_the_reports_give_the_context_and_the_cost() {
    let world = World::new();
    let model = json!({ "id": "dear", "contextWindow": 100_000, "cost": { "input": 100, "output": 1000 } });
    let gate = json!({ "api": "openai-completions", "baseURL": world.model.url(), "models": [model] });
    world.file("../dsh/settings.yaml", json!({ "llm-pi-ai": { "providers": { "gate": gate } } }).to_string());
    world.model.steps([done().usage(10_000, 0, 500)]);
    for (columns, status) in
        [(100, "\n>\n  gate/dear · 10% context · $1.50 · workspace-write"), (24, "\n>\ndear · 10% · $1.50")]
    {
        let chat = Terminal::open(&world, columns, &["--model", "gate/dear"]);
        chat.answer_to("Go");
        chat.shows(status);
    }
    let chat = Terminal::open(&world, 100, &["--continue"]);
    chat.answer_to("/cost").has("gate/dear: $1.50 for 1 request").has("10,000 tokens in (0 cached), 500 out");
    chat.answer_to("/context").has("10,500 of 100,000 tokens (10%)").has("Tool definitions");
    chat.press(CTRL_C);
    assert_eq!(chat.prompts("again to leave.\n\n>").matches("10% context").count(), 0);
}

#[test]
fn a_first_run_asks_for_the_key_and_stores_it_privately() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.model.steps([done()]);
    let chat = chat(&world);
    chat.shows("Paste your DEEPSEEK_API_KEY");
    chat.press("not a key\r");
    chat.shows("paste it again");
    chat.press(&format!("{API_KEY}\r"));
    chat.say("Go");
    chat.shows("done");
    chat.raw().lacks(API_KEY);
    world.text("../dsh/.credentials.yaml").has(API_KEY);
    assert_eq!(mode(world.path("../dsh/.credentials.yaml")), 0o600);
}
