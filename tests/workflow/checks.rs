//! Children that work in place: checks and tries, `writes`, undo, limits, and the order of calls.

use serde_json::{Value, json};

use super::commands::{report, with_plugin};
use crate::support::*;

/// Runs one child with these options, as the run `r`.
#[track_caller]
fn child(world: &World, options: &str) -> Run {
    world.workflow(&format!("return agent('go', {options})"), &["--run-id", "r"])
}

fn prompts(world: &World) -> Vec<String> {
    world.model.requests().iter().map(|request| request.prompt().to_owned()).collect()
}

#[test]
fn a_failed_check_goes_back_to_the_same_child_with_its_history_intact() {
    let world = World::new();
    world.file("check.sh", "grep -q good a || { seq 50000; echo 'a: wrong word' >&2; exit 4; }");
    world.model.steps([write("a", "bad"), text("first"), write("a", "good"), text("second")]);
    assert_eq!(child(&world, "{ check: ['sh', 'check.sh'] }").ok().json(), "second");
    let requests = world.model.requests();
    let told = requests[2].user_text();
    told.has("sh check.sh").has("exit code 4").has("a: wrong word");
    assert!(told.len() < 40_000, "{}", told.len());
    let [before, after] = [1, 2].map(|n| requests[n].body["messages"].as_array().unwrap());
    assert!(after.starts_with(before) && requests[1].body["tools"] == requests[2].body["tools"]);
    let agent = &report(&world)["agents"][0];
    assert_eq!(json!([agent["tries"], agent["check"]["passed"], world.text("a")]), json!([2, true, "good"]));
}

#[test]
fn a_child_has_three_tries_unless_it_is_given_another_number() {
    for (option, tries) in [("", 3), ("tries: 1", 1), ("tries: 5", 5)] {
        let world = World::new();
        let run = child(
            &world,
            &format!("{{ check: 'echo ran >> log; echo $((6 * 7)) errors; false', {option} }}"),
        );
        run.fails().stderr.has("42 errors");
        assert_eq!((run.json(), world.model.count()), (Value::Null, tries));
        assert_eq!(world.text("log").lines().count(), tries);
        assert_eq!(report(&world)["agents"][0]["tries"], tries);
    }
}

#[test]
fn a_child_with_a_schema_gives_a_new_result_after_a_failed_check() {
    let world = World::new();
    world.model.answers(|request| call("structured_output", json!({ "n": request.index })));
    let options = "{ schema: { type: 'object' }, check: 'test -e seen || { touch seen; false; }' }";
    assert_eq!(child(&world, options).ok().json(), json!({ "n": 1 }));
}

#[test]
fn a_check_is_guarded_and_confined() {
    let world = with_plugin("ctx.tools.guard(exec => exec.name === 'bash' ? 'no commands here' : undefined)");
    child(&world, "{ check: 'touch made' }").fails().stderr.has("no commands here");
    assert!(!world.exists("made") && world.model.count() == 1);
    let world = World::new();
    child(&world, "{ check: 'touch inside ../outside', tries: 1 }").fails();
    assert!(world.exists("inside") && !world.exists("../outside"));
}

#[test]
fn a_malformed_option_is_refused_before_any_request() {
    let world = World::new();
    for option in [
        "check: ''",
        "tries: 0",
        "tries: 1.5",
        "writes: 'a'",
        "writes: ['../a']",
        "maxSteps: 0",
        "timeoutMs: -1",
    ] {
        let run = world.workflow(&format!("return parallel([() => agent('go', {{ {option} }})])"), &[]);
        run.exits(1).stderr.has(option.split(':').next().unwrap());
    }
    assert_eq!(world.model.count(), 0);
}

#[test]
fn writes_allows_paths_folders_and_globs_and_takes_brackets_as_they_are() {
    let world = World::new();
    let allowed = ["app/[id]/page.js", "docs/deep/a.md", "src/é b.rs"];
    let refused = ["app/i/page.js", "docs2/a.md", "src/deep/a.rs", "docs/../other"];
    let edits = allowed.iter().chain(&refused).map(|path| write(path, "x")).reduce(Reply::and).unwrap();
    world.model.steps([edits, done()]);
    child(&world, "{ writes: ['app/[id]/page.js', 'docs', 'src/*.rs'] }").ok();
    assert_eq!(
        (allowed.map(|path| world.exists(path)), refused.map(|path| world.exists(path))),
        ([true; 3], [false; 4])
    );
    world.results()[3].reports_error().has("app/[id]/page.js");
}

#[test]
fn a_link_does_not_widen_writes() {
    let world = World::new();
    world.file("theirs/a", "kept");
    world.file("mine/own", "");
    for (target, link) in
        [("../theirs/a", "mine/file"), ("../theirs", "mine/folder"), ("../theirs/c", "mine/broken")]
    {
        symlink(target, world.path(link)).unwrap();
    }
    let edits = write("mine/file", "x").and(write("mine/folder/b", "x")).and(write("mine/broken", "x"));
    world.model.steps([read("mine/file"), edits, done()]);
    child(&world, "{ writes: ['mine'] }").ok();
    assert!(world.text("theirs/a") == "kept" && !world.exists("theirs/b") && !world.exists("theirs/c"));
    world.results()[1].reports_error().has("only: mine");
}

#[test]
fn with_writes_the_commands_of_a_child_are_read_only() {
    for (preset, mode) in
        [("standard", "workspace-write"), ("minimal", "workspace-write"), ("standard", "danger-full-access")]
    {
        let world = World::new().env("DSH_PERMISSION_MODE", mode);
        let command = "touch mine other; echo ran $((1 + 1))";
        let step =
            if preset == "minimal" { call("bash", json!({ "command": command })) } else { bash(command) };
        world.model.steps([step, echo()]);
        world
            .workflow("return agent('go', { writes: ['mine'] })", &["--preset", preset])
            .ok()
            .stdout
            .has("ran 2");
        assert!(!world.exists("mine") && !world.exists("other"), "{preset}, {mode}");
    }
}

#[test]
fn writes_grants_nothing_when_it_is_empty_or_the_run_is_read_only() {
    for (writes, mode) in [("[]", "workspace-write"), ("['a']", "read-only")] {
        let world = World::new().env("DSH_PERMISSION_MODE", mode);
        world.model.steps([write("a", "x"), done()]);
        child(&world, &format!("{{ writes: {writes} }}")).ok();
        assert!(!world.exists("a"), "{mode}");
    }
}

#[test]
fn a_subagent_is_held_to_the_same_writes_and_its_edits_are_undone_too() {
    let world = World::new();
    world.model.answers(|request| match (request.prompt(), request.step()) {
        ("go", 0) => {
            call("subagent", json!({ "description": "Help", "prompt": "help", "run_in_background": false }))
        }
        ("help", 0) => write("mine", "x").and(write("other", "x")).and(bash("touch third")),
        _ => done(),
    });
    child(&world, "{ writes: ['mine'], check: 'cp mine seen; false', tries: 1 }").fails();
    assert_eq!(
        ["seen", "mine", "other", "third"].map(|name| world.exists(name)),
        [true, false, false, false]
    );
}

#[test]
fn a_failed_child_has_its_edits_undone_and_one_with_neither_option_keeps_them() {
    let original = "\u{feff}one\r\ntwo\r\n";
    for (options, is_undone) in [("{ check: 'true' }", true), ("{ writes: ['.'] }", true), ("{}", false)] {
        let world = World::new();
        world.file("old", original);
        let edits = edit("old", "one", "1").and(edit("old", "two", "2")).and(write("new/deep/file", "x"));
        world.model.steps([read("old"), edits, status(400, "gave up")]);
        child(&world, options).fails();
        assert_eq!(
            (world.text("old") == original, !world.exists("new")),
            (is_undone, is_undone),
            "{options}"
        );
        let undone = if is_undone { json!(["old", "new/deep/file"]) } else { json!([]) };
        assert_eq!(report(&world)["agents"][0]["undone"], undone);
    }
}

#[test]
fn undo_leaves_a_file_that_someone_else_has_changed_and_says_so() {
    let world = World::new();
    let [after, between] = ["after", "between"].map(|name| world.path(name));
    world.model.answers(move |request| match request.step() {
        0 => write("after", "child").and(write("between", "child")).and(write("alone", "child")),
        1 => {
            std::fs::write(&after, "user").unwrap();
            std::fs::write(&between, "child, user").unwrap();
            read("between")
        }
        2 => edit("between", "child", "again"),
        _ => done(),
    });
    child(&world, "{ check: 'false', tries: 1 }").fails().stderr.has("undone: alone").has("not undone");
    assert_eq!([world.text("after"), world.text("between")], ["user", "again, user"]);
    assert!(!world.exists("alone"));
    assert_eq!(report(&world)["agents"][0]["notUndone"], json!(["after", "between"]));
}

#[test]
fn undo_reaches_the_edits_of_an_attempt_that_was_stopped() {
    let world = World::new();
    world.file("a", "original");
    world.model.steps([read("a"), write("a", "half done"), status(402, "no balance")]);
    child(&world, "{ check: 'false', tries: 1 }").exits(1).stderr.has("no balance");
    world.model.answers(|_| done());
    world.run(&["workflow", "resume", "r"]).fails();
    assert_eq!(world.text("a"), "original");
}

#[test]
fn the_retry_of_a_child_that_can_write_nothing_keeps_later_answers() {
    for (options, expected) in
        [("{ writes: [] }", &["first", "first"][..]), ("{}", &["first", "first", "later"])]
    {
        let world = World::new();
        world.model.attempts([status(400, "not now"), done(), bash("true"), done(), done()]);
        let script = format!("await agent('first', {options}); return agent('later')");
        world.workflow(&script, &["--run-id", "r"]).fails();
        world.run(&["workflow", "resume", "r"]).ok();
        assert_eq!(prompts(&world)[2..], *expected);
    }
}

#[test]
fn max_steps_counts_requests_over_all_tries_and_the_flag_is_its_default() {
    let world = World::new();
    world.model.answers(|request| if request.prompt() == "checked" { done() } else { read("absent") });
    let script = "return [await agent('default'), await agent('own', { maxSteps: 4 }),
        await agent('checked', { check: 'false', tries: 9, maxSteps: 3 })]";
    let run = world.workflow(script, &["--max-steps", "2"]);
    assert_eq!(run.fails().json(), json!([null, null, null]));
    assert_eq!(prompts(&world), [&["default"; 2][..], &["own"; 4], &["checked"; 3]].concat());
    world.model.steps([read("absent"), done()]);
    assert_eq!(child(&world, "{ maxSteps: 2 }").ok().json(), "done");
}

#[test]
fn timeout_ms_ends_a_child_that_hangs_in_a_request_a_command_or_its_check() {
    for (step, check) in [(done().silent(), "true"), (bash("sleep 600"), "true"), (done(), "sleep 600")] {
        let world = World::new();
        world.model.steps([step]);
        let run = child(&world, &format!("{{ timeoutMs: 200, check: '{check}' }}"));
        run.fails().stderr.has("timeoutMs");
        assert_eq!(run.json(), Value::Null);
    }
}

#[test]
fn changing_a_limit_replays_an_answer_and_changing_its_check_does_not() {
    let world = World::new();
    child(&world, "{ check: 'true' }").ok();
    for (options, requests) in
        [("{ check: 'true', tries: 5, maxSteps: 9, timeoutMs: 9e6 }", 1), ("{ check: 'exit 0' }", 2)]
    {
        world.file("../flow.js", format!("return agent('go', {options})"));
        world.run(&["workflow", "resume", "r"]).ok();
        assert_eq!(world.model.count(), requests, "{options}");
    }
}

#[test]
fn an_item_goes_through_its_stages_before_the_next_one_starts() {
    let world = World::new();
    let script = "return pipeline(['a', 'b', 'c'], item => agent('edit ' + item),
        (_, item) => parallel([1, 2].map(n => () => agent(`check ${item}${n}`))))";
    world.workflow(script, &["--concurrency", "1"]).ok();
    let stages = |item| [format!("edit {item}"), format!("check {item}1"), format!("check {item}2")];
    assert_eq!(prompts(&world), ["a", "b", "c"].map(stages).concat());
}
