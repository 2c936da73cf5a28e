//! Runs with `--branch`. Each is the run `r`, on the branch `work`.

mod conflicts;
mod history;
mod kills;
mod leftovers;
mod others;
mod pool;
mod queue;
mod repositories;
mod tool;

use std::fs;

use serde_json::Value;

use crate::support::*;

const NO_BAD_LINE: &str = "! grep BAD *.txt";
/// Scripts start with these. `late` holds a command until something else has landed.
const PRELUDE: &str = r#"const late = command =>
  `until test $(git rev-parse work) != $(git rev-parse HEAD); do sleep 0.02; done; ${command}`
const child = (label, commands, options) => agent([commands].flat().join(' ;; '), { label, ...options })
"#;

/// One commit and no identity.
fn repository() -> World {
    let world = World::new();
    world.git("init -b main");
    commit(&world, &[("a.txt", "base\n"), (".gitignore", "*.ignored\n")]);
    world.model.answers(run_prompt);
    world
}

/// A prompt is a command for each try, with ` ;; ` between. The answer is the command's output.
fn run_prompt(request: &Request) -> Reply {
    match request.step() % 2 {
        0 => bash(request.prompt().split(" ;; ").nth(request.step() / 2).unwrap_or("true")),
        _ => echo(),
    }
}

fn commit(world: &World, files: &[(&str, &str)]) {
    for (name, content) in files {
        world.file(name, content);
    }
    world.git("add .");
    world.git("commit -m base");
}

fn start_in(world: &World, folder: &str, script: &str, flags: &[&str]) -> Running {
    let flow = world.file("../flow.js", format!("{PRELUDE}{script}"));
    let args = ["workflow", "run", flow.to_str().unwrap(), "--run-id", "r", "--branch", "work"];
    world.spawn_in(folder, &[&args, flags].concat())
}

#[track_caller]
fn land(world: &World, script: &str, flags: &[&str]) -> Run {
    start_in(world, "", script, flags).wait()
}

#[track_caller]
fn resume(world: &World, flags: &[&str]) -> Run {
    world.run(&[&["workflow", "resume", "r"], flags].concat())
}

#[track_caller]
fn report(world: &World) -> Value {
    world.run(&["workflow", "show", "r", "--json"]).json()
}

#[track_caller]
fn agent(world: &World, label: &str) -> Value {
    let report = report(world);
    report["agents"].as_array().unwrap().iter().find(|agent| agent["label"] == label).expect(label).clone()
}

/// The subjects of the commits that the branch has gained, oldest first.
#[track_caller]
fn landed(world: &World) -> Vec<String> {
    world.git("log --reverse --format=%s main..work").lines().map(str::to_owned).collect()
}

#[track_caller]
fn changed_paths(world: &World) -> String {
    world.git("-c core.quotePath=false diff --name-only --no-renames main work")
}

/// All that any child has been told.
fn told(world: &World) -> String {
    let texts: Vec<_> = world.model.requests().iter().map(Request::user_text).collect();
    texts.iter().filter_map(|text| Some(&text[text.find("not accepted")?..])).collect()
}

/// A command that waits for the test to write the file `../NAME`.
fn wait_for(world: &World, name: &str) -> String {
    format!("until test -e '{}'; do sleep 0.02; done", slashed(&world.path("..").join(name)))
}

/// `path` for a script's string, where a backslash would be an escape.
fn slashed(path: &std::path::Path) -> String {
    path.display().to_string().replace('\\', "/")
}

/// Puts a shell script in git's place. It can call the real one as `git`.
#[cfg(unix)]
fn with_git(world: World, script: &str) -> World {
    let path = std::env::var("PATH").unwrap();
    let wrapper = world.file("../bin/git", format!("#!/bin/sh\nPATH='{path}'\n{script}\n"));
    set_mode(wrapper, 0o755);
    world.with_bin()
}

#[track_caller]
fn assert_no_tip_had(world: &World, pattern: &str) {
    for tip in world.git("reflog --format=%H work").lines() {
        assert_eq!(world.git(&format!("diff -G{pattern} main {tip}")), "", "{tip}");
    }
}

/// The report names the child's commit, and a ref outside `refs/heads` keeps it.
#[track_caller]
fn kept_commit(world: &World, label: &str) -> String {
    let commit = agent(world, label)["commit"].as_str().expect("a commit").to_owned();
    let refs = world.git(&format!("for-each-ref --format=%(refname) --contains {commit}"));
    refs.has("refs/").lacks("refs/heads/");
    commit
}
