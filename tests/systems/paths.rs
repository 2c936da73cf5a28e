//! Paths come back the same on every system, however they were typed.

use std::path::MAIN_SEPARATOR_STR;

use serde_json::{Value, json};

use crate::support::*;

const FILES: &str = "return args.files";

fn native(path: &str) -> String {
    path.replace('/', MAIN_SEPARATOR_STR)
}

fn with_sources() -> World {
    let world = World::native();
    for name in ["src/a.rs", "src/gen/b.rs", "src/文档/c.md"] {
        world.file(name, "one\r\n");
    }
    world
}

fn repository() -> World {
    let world = with_sources();
    world.git("init -q -b main");
    world
}

/// Has each child make these calls.
fn children_make(world: &World, calls: Vec<Reply>) {
    world.model.answers(move |request| calls.get(request.step()).cloned().unwrap_or_else(done));
}

#[test]
fn tools_take_the_systems_separator_and_answer_with_slashes() {
    let world = with_sources();
    let [_, edited, written, found, matched, home] = world.calls([
        read(&native("./src/文档/../a.rs")),
        edit("src/a.rs", "one", "two"),
        write(world.path("src/new/d.rs").to_str().unwrap(), "x"),
        call("glob", json!({ "pattern": native("src/gen/*.rs") })),
        call("grep", json!({ "pattern": "one", "include": native("src/文档/*") })),
        read(&native("~/missing")),
    ]);
    assert_eq!((&*edited, &*found), ("Updated src/a.rs.", "src/gen/b.rs"));
    assert_eq!(world.text("src/a.rs"), "two\r\n");
    written.has(" src/new/d.rs");
    matched.has("\nsrc/文档/c.md\n");
    home.has("/home/missing\": not found").lacks("?");
}

#[test]
fn a_file_past_260_characters_is_still_in_the_workspace() {
    let world = World::native().env("DSH_PERMISSION_MODE", "workspace-write");
    let long = format!("{}f.txt", format!("{}/", "d".repeat(60)).repeat(5));
    let [_, edited, found] = world.calls([
        write(&long, "one"),
        edit(&long, "one", "two"),
        call("glob", json!({ "pattern": "f.txt" })),
    ]);
    assert_eq!(edited, format!("Updated {long}."));
    assert_eq!((found, world.text(&long)), (long, "two".to_owned()));
}

#[test]
fn a_list_of_files_has_slashes() {
    let world = with_sources();
    let flags =
        ["--files", &native("src/**/*.rs"), "--files", &native("src/文档"), "--files", &native("!src/gen")];
    assert_eq!(world.workflow(FILES, &flags).ok().json(), json!(["src/a.rs", "src/文档/c.md"]));
}

#[test]
fn a_finding_has_one_uri_and_one_fingerprint() {
    let world = with_sources();
    for file in [native("src/gen/b.rs"), world.path("src/gen/b.rs").display().to_string()] {
        let finding = json!({ "file": file, "line": 1, "severity": "low", "summary": "s" });
        world.workflow(&format!("return {{ findings: [{finding}] }}"), &["--sarif", "out.sarif"]).ok();
        let log: Value = serde_json::from_str(&world.text("out.sarif")).unwrap();
        let result = &log["runs"][0]["results"][0];
        assert_eq!(result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"], "src/gen/b.rs");
        assert_eq!(result["partialFingerprints"]["qdsh/v1"], "e72a2729bef513450093c7b2b0b3a8bb:1");
    }
}

#[test]
fn writes_take_the_systems_separator() {
    let world = World::native();
    children_make(&world, vec![write("src/a.rs", "x"), write("docs/b/c", "x"), write("src/b/a.rs", "x")]);
    let writes = json!([native("src/*.rs"), native("docs/b")]);
    world.workflow(&format!("return agent('Go', {{ writes: {writes} }})"), &[]).ok();
    assert!(world.exists("src/a.rs") && world.exists("docs/b/c"));
    world.results()[2].has("You may change only: src/*.rs, docs/b");
}

#[test]
fn a_tracked_file_is_found_in_an_ignored_folder() {
    let world = repository();
    world.git("add .");
    world.file(".gitignore", "gen/\r\n");
    world.file("src/gen/untracked.rs", "");
    assert_eq!(
        world.workflow(FILES, &["--files", "**/*.rs"]).ok().json(),
        json!(["src/a.rs", "src/gen/b.rs"])
    );
}

#[test]
fn a_checkout_with_crlf_lands_with_lf() {
    let world = repository();
    world.git("config core.autocrlf true");
    world.git("add .");
    world.git("commit -qm base");
    children_make(
        &world,
        vec![read("src/a.rs"), edit("src/a.rs", "one", "one\ntwo"), write("src/new/d.rs", "x\n")],
    );
    world.workflow("return agent('Go')", &["--branch", "work"]).ok();
    assert_eq!(world.git("diff --numstat main work"), "1\t0\tsrc/a.rs\n1\t0\tsrc/new/d.rs");
    assert_eq!(world.git("show work:src/a.rs"), "one\ntwo");
}

#[test]
fn a_package_is_added_by_its_full_path() {
    let world = World::native();
    let path =
        world.file("in/a.tgz", tarball(&json!({ "name": "a", "version": "1.0.0" }), &[("lib/b.js", "b")]));
    world.run(&["plugin", "--profile", "p", "add", path.to_str().unwrap()]).ok();
    assert_eq!(world.text("../dsh/profiles/p/node_modules/a/lib/b.js"), "b");
    world.text("../dsh/profiles/p/package.json").has("/workspace/in/a.tgz");
}

#[test]
fn a_time_zone_is_known_by_name() {
    let row = "- insert: [{ name: '@deepseek-ai/dsh-time-context', config: { timeZone: asia/shanghai } }]";
    let world = World::native().patch(row);
    world.turn([done()]).ok();
    world.model.requests()[0].user_text().has("+08:00");
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn letter_case_makes_no_second_file() {
    let world = with_sources();
    let [_, edited] = world.calls([read("SRC/A.RS"), edit("src/a.rs", "one", "two")]);
    assert_eq!(edited, "Updated src/a.rs.");
    let flags = ["--files", "SRC/A.RS", "--files", "src/**/*.rs", "--files", "!SRC/Gen"];
    assert_eq!(world.workflow(FILES, &flags).ok().json(), json!(["src/a.rs"]));
}

#[test]
#[cfg(any(windows, target_os = "macos"))]
fn letter_case_makes_no_second_branch() {
    let world = repository();
    world.git("commit -q --allow-empty -m base");
    world.workflow("return 1", &["--branch", "MAIN"]).fails().stderr.has("checked out");
}
