//! Skills: the catalogue, the tool, `/name` and `qdsh skill`.

use serde_json::json;

use crate::support::{Reply, Text, World, bash, call, done, symlink};

fn skill(description: &str, more: &str) -> String {
    format!("---\ndescription: {description}\n{more}---\nBody of {description}\n")
}

fn load(name: &str) -> Reply {
    call("skill", json!({ "name": name }))
}

#[test]
fn a_skills_lines_may_end_in_a_lone_cr() {
    let world = World::new();
    world.file(".agents/skills/run-tests.md", skill("old", "").replace('\n', "\r"));
    let [loaded] = world.calls([load("run-tests")]);
    loaded.has("<skill_instructions>\nBody of old\n</");
}

#[test]
fn the_best_ranked_skill_is_listed_once_and_read_at_each_load() {
    let world = World::new();
    world.file(
        ".agents/skills/run-tests.md",
        format!("\u{feff}\n{}", skill("near <b>", "")).replace('\n', " \r\n"),
    );
    world.file("../dsh/skills/run-tests/SKILL.md", skill("distant", ""));
    let append = bash("echo Appended >> .agents/skills/run-tests.md");
    let [first, _, second, wrong] =
        world.calls([load("run-tests"), append, load("run-tests"), load("run-test")]);
    first.has("start at .agents/skills.").has("<skill_instructions>\nBody of near <b>\n</");
    second.has("Appended");
    wrong.reports_error().has("\"run-tests\"?");
    let text = world.model.requests()[4].user_text();
    assert_eq!(text.matches("- `run-tests`: near &lt;b&gt;\n").count(), 1);
    text.has("`write-workflow`").lacks("distant").lacks("Body of");
    world.run(&["skill", "list"]).ok().stdout.has("shadows user-dsh").has("shadows shipped");
    world.run(&["skill", "check"]).ok().stdout.has("3 usable, 2 shadowed, 0 broken");
}

#[test]
fn a_skill_chooses_who_may_invoke_it() {
    let world = World::new();
    world.file(".dsh/skills/mine.md", skill("people", "disable-model-invocation: Yes\n"));
    world.file(".dsh/skills/theirs.md", skill("models", "user-invocable: 0\n"));
    world.model.steps([load("mine"), done()]);
    world.run(&["headless", "Use /mine and /theirs in /usr"]).ok().stderr.has("/theirs");
    let request = &world.model.requests()[1];
    request.user_text().has("Body of people").lacks("`mine`").lacks("Body of models");
    request.last_result().reports_error();
}

#[test]
fn a_skill_is_withheld_however_its_key_is_spelled() {
    let world = World::new();
    world.file(".dsh/skills/snake.md", skill("a", "disable_model_invocation: true\n"));
    world.file(".dsh/skills/capitals.md", skill("a", "Disable-Model-Invocation: true\n"));
    world.file(".dsh/skills/offered.md", skill("a", "user_invocable: false\n"));
    world.turn([done()]).ok();
    world.model.requests()[0].user_text().has("`offered`").lacks("`snake`").lacks("`capitals`");
}

#[test]
fn no_catalogue_is_sent_when_there_are_no_skills() {
    let world = World::new().patch("- id: skill-filesystem\n  config: { includeDefaultRoots: false }\n");
    world.turn([done()]).ok();
    world.model.requests()[0].user_text().lacks("<available_skills>");
}

#[test]
fn each_skill_that_cannot_load_is_reported() {
    let world = World::new();
    world.file(".dsh/skills/caps/SKILL.md", skill("x", "name: Run_It\n"));
    world.file(".dsh/skills/open.md", "---\ndescription: x\n");
    world.file(".dsh/skills/deep/er/SKILL.md", skill("x", ""));
    world.file("../home/real/SKILL.md", skill("behind a link", ""));
    symlink(world.path("../home/real"), world.path(".dsh/skills/linked")).unwrap();
    symlink("nowhere", world.path(".dsh/skills/dangling")).unwrap();
    symlink(world.file("../dsh/.env", "STORED=sk-hidden"), world.path(".dsh/skills/keys.md")).unwrap();
    let check = world.run(&["skill", "check"]);
    let report = check.exits(1).stdout.has("4 usable, 0 shadowed, 5 broken").lacks("sk-hidden");
    report
        .has_path("caps/SKILL.md:3")
        .has("name: run-it")
        .has("not closed")
        .has("too deep")
        .has("nowhere is broken");
    world.turn([done()]).ok().stderr.has_path("caps/SKILL.md:3");
    world.model.requests()[0].user_text().has("`linked`: behind a link");
}

#[test]
fn the_script_in_write_workflow_runs() {
    let text = include_str!("../../skills/write-workflow/SKILL.md");
    let (script, _) = text.split_once("```js\n").unwrap().1.split_once("```").unwrap();
    let world = World::new();
    world.model.steps([call("structured_output", json!({ "todos": ["one"] }))]);
    let run = world.workflow(script, &["--args", r#"{"files": ["a"]}"#]);
    assert_eq!(run.ok().json(), json!([{ "file": "a", "todos": ["one"] }]));
}

#[test]
fn skill_folders_override_each_other_in_order_of_precedence() {
    let world = World::new()
        .patch("- id: skill-filesystem\n  config: { customSkillDirs: [custom], bundledSkillDir: bundled }\n");
    let roots =
        ["bundled", "../home/.agents/skills", "../dsh/skills", "custom", ".agents/skills", ".dsh/skills"];
    for (index, root) in roots.iter().enumerate() {
        world.file(&format!("{root}/same/SKILL.md"), skill(&format!("number {index}"), ""));
        world.run(&["skill", "list"]).ok().stdout.has(&format!("same\n  number {index}\n"));
    }
}

#[test]
fn front_matter_needs_no_quotes() {
    let world = World::new();
    let as_written = [
        "Sort tickets. Use for: bugs",
        "Use for:",
        "`make` wrapper",
        "@team only",
        "*Always* use",
        "[beta] Deploys",
        "[beta]",
        "\"Ship it\" checklist",
        "Fixes bug #12 and C:\\temp",
        "2024",
    ];
    let joined = [
        ("First\n  use for: bugs", "First use for: bugs"),
        ("\n  Use for: bugs", "Use for: bugs"),
        ("Wrapped\nwithout an indent", "Wrapped without an indent"),
        ("Plain # a comment", "Plain"),
        ("'Quoted: text'", "Quoted: text"),
        (">\n  Folded: text", "Folded: text"),
    ];
    let cases: Vec<_> = as_written.map(|text| (text, text)).into_iter().chain(joined).collect();
    for (index, (written, _)) in cases.iter().enumerate() {
        world.file(&format!(".dsh/skills/a{index}.md"), skill(written, ""));
        world.file(&format!(".dsh/skills/b{index}.md"), skill(written, "argument-hint: [file] [line]\n"));
    }
    world.file(".dsh/skills/mine.md", skill("Use for: people", "disable-model-invocation: true\n"));
    world.file(".dsh/skills/indented.md", skill("Use for: people", "  disable-model-invocation: true\n"));
    world.file(".dsh/skills/late.md", skill("Use for: a\n  b", "name: Bad_Name\n"));
    world.turn([done()]).ok().stderr.has("indented.md:").has("late.md:4");
    let catalogue = world.model.requests()[0].user_text();
    catalogue.lacks("`mine`").lacks("`indented`");
    for (index, (_, read)) in cases.iter().enumerate() {
        catalogue.has(&format!("`a{index}`: {read}\n")).has(&format!("`b{index}`: {read}\n"));
    }
}
