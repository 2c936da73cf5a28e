//! Reuse across clones and folders.

use std::fs::{self, File};
use std::path::PathBuf;
use std::time::{Duration, SystemTime};

use serde_json::json;

use crate::support::*;

const EACH: &str = "return pipeline(args, prompt => agent(prompt))";

fn stored(world: &World) -> Vec<PathBuf> {
    let entries = fs::read_dir(world.path("../dsh/qdsh/replies")).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.sort();
    files
}

#[cfg(unix)]
#[test]
fn a_shallow_clone_with_only_the_replies_folder_sends_no_request() {
    let world = World::new().patch("- { id: system-prompt, config: { personaPrefix: 'Work in {{cwd}}.' } }");
    world.file("AGENTS.md", "Be brief.");
    world.file(".agents/skills/tidy/SKILL.md", "---\nname: tidy\ndescription: Tidies\n---\nTidy up.");
    for name in ["app/a", "app/b"] {
        world.file(name, "text");
    }
    world.git("init -b main");
    world.git("add .");
    world.git("commit -m base");
    world.model.steps([
        call("glob", json!({ "pattern": "*" })),
        bash("pwd; realpath a ../AGENTS.md; ls \"$PWD/gone\""),
        read("../AGENTS.md").and(read("../gone")),
        call("grep", json!({ "pattern": "brief", "path": ".." })),
        call("skill", json!({ "name": "tidy" })),
        bash("seq 30000"),
        done(),
    ]);
    let script = "await agent('/tidy a')\nreturn (await agent({ run: 'pwd -P' })).stdout";
    let flow = world.file("../flow.js", script);
    let run = ["workflow", "run", flow.to_str().unwrap(), "--reuse"];
    let exact = format!("{}\n", canonical(world.path("app")).display());
    assert_eq!(world.spawn_in("app", &run).wait().ok().json(), exact);
    let (request, root) = (world.model.requests().pop().unwrap(), canonical(world.path("..")));
    let seen = [request.system_text(), request.user_text(), request.results().join("\n")].concat();
    seen.lacks(root.to_str().unwrap())
        .has("Work in ..")
        .has(".\na\n../AGENTS.md")
        .has("$DSH_HOME/qdsh/spill/");

    world.git("clone --no-local --depth 1 . ../far/away");
    let setup = "mkdir -p ../ci/qdsh && cp -r ../dsh/qdsh/replies ../ci/qdsh && export DSH_HOME=\"${PWD%/*}/ci\" \
        && cd ../far/away/app && touch -t 200001010000 a && touch -t 200101010000 b";
    world.spawn_after(setup, &run).wait().ok().stderr.has("saved 7 requests");
    assert_eq!(world.model.count(), 7);
    assert_eq!(fs::read_dir(world.path("../ci/qdsh/replies")).unwrap().count(), 1);
}

#[cfg(unix)]
#[test]
fn shortened_paths_still_work_and_other_text_is_left_alone() {
    let world = World::new();
    let workspace = canonical(world.path("")).display().to_string();
    world.file("config", format!("root={workspace}/data"));
    world.file("../dsh/notes/a", "kept in the home");
    world.model.steps([
        read("config").and(call("grep", json!({ "pattern": "root" }))),
        bash("echo $PWD-old /mnt$PWD $PWD.bak file://$PWD/a $PWD/ \"$HOME/b\" $DSH_HOME/notes"),
        read("$DSH_HOME/notes/a").and(bash("cat a").with("workdir", "$DSH_HOME/notes")),
        done(),
    ]);
    world.workflow("return agent('Go.')", &[]).ok();
    let [shown, found, echoed, note, printed]: [String; 5] = world.results().try_into().unwrap();
    shown.has(&workspace);
    found.has(&workspace);
    assert_eq!(echoed, format!("{workspace}-old /mnt{workspace} {workspace}.bak a ./ ~/b $DSH_HOME/notes"));
    note.has("<path>$DSH_HOME/notes/a</path>").has("kept in the home");
    printed.has("kept in the home");

    let [plain] = world.calls([bash("pwd")]);
    assert_eq!(plain, workspace);
    world.model.requests().pop().unwrap().user_text().has(&workspace);
}

#[cfg(unix)]
#[test]
fn a_workspace_that_was_entered_through_a_link_is_shortened_too() {
    let world = World::new();
    world.file("flow.js", "return agent('Go.')");
    world.model.steps([bash("pwd"), done()]);
    let setup = "ln -s workspace ../link && cd ../link && export PWD";
    world.spawn_after(setup, &["workflow", "run", "flow.js"]).wait().ok();
    assert_eq!(world.results(), ["."]);
}

#[test]
fn replies_go_with_the_last_run_that_used_them() {
    let world = World::new();
    for id in ["first", "second"] {
        world.workflow(EACH, &["--args", "[\"a\"]", "--reuse", "--run-id", id]).ok();
    }
    world.run(&["workflow", "remove", "first"]).ok();
    world.workflow(EACH, &["--args", "[\"a\"]", "--reuse", "--run-id", "third"]).ok();
    world.run(&["workflow", "remove", "second", "third"]).ok();
    assert_eq!((world.model.count(), stored(&world).len()), (1, 0));
}

#[test]
fn imported_replies_expire_unless_they_are_used() {
    let world = World::new();
    for prompts in ["[\"stale\"]", "[\"used\"]"] {
        world.workflow(EACH, &["--args", prompts]).ok();
    }
    fs::remove_dir_all(world.path("../dsh/qdsh/runs")).unwrap();
    let files = stored(&world);
    for (file, days) in files.iter().zip([100, 60]) {
        File::open(file)
            .unwrap()
            .set_modified(SystemTime::now() - Duration::from_secs(days * 86_400))
            .unwrap();
    }
    for _ in 0..2 {
        world.workflow(EACH, &["--args", "[\"used\"]", "--reuse"]).ok();
    }
    assert_eq!((world.model.count(), stored(&world)), (2, files[1..].to_vec()));
}

#[test]
fn a_damaged_reply_is_requested_again_and_replaced() {
    let world = World::new();
    let run = || world.workflow(EACH, &["--args", "[\"a\"]", "--reuse"]).ok().json();
    run();
    let file = stored(&world).remove(0);
    fs::write(&file, format!("{:.70}\n\0torn", fs::read_to_string(&file).unwrap())).unwrap();
    assert_eq!((run(), run(), world.model.count()), (json!(["done"]), json!(["done"]), 2));
}

#[test]
fn replies_with_no_header_are_reused_and_those_of_a_newer_version_are_not() {
    for (header, requests) in [("", 1), ("{\"type\":\"replies\",\"version\":99}\n", 2)] {
        let world = World::new();
        world.workflow(EACH, &["--args", "[\"a\"]"]).ok();
        let file = stored(&world).remove(0);
        let text = fs::read_to_string(&file).unwrap();
        let replies = text.strip_prefix("{\"type\":\"replies\",\"version\":1}\n").unwrap();
        fs::write(&file, format!("{header}{replies}")).unwrap();
        world.workflow(EACH, &["--args", "[\"a\"]", "--reuse"]).ok();
        assert_eq!(world.model.count(), requests);
    }
}
