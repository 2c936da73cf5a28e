//! The first command of the README does what the README shows.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use regex::Regex;

use crate::support::*;

const README: &str = include_str!("../../README.md");

/// The first code block in this language.
fn block<'a>(page: &'a str, language: &str) -> &'a str {
    let (_, rest) = page.split_once(&format!("```{language}\n")).unwrap();
    rest.split_once("```").unwrap().0
}

/// The lines of a run's output, without what varies: their order, ids, token counts and the queue's batches.
fn stable_lines(output: &str) -> BTreeSet<String> {
    let varying =
        Regex::new(r"run-\w+|\w+\.\.|\d+/|[\d,]+ (tokens in|out)|check (passed|failed) on \d+ changes?")
            .unwrap();
    output.lines().map(|line| varying.replace_all(line, "...").into_owned()).collect()
}

/// A clone as CI makes one: on no branch, and with no git identity.
fn fresh_clone() -> World {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    for folder in ["examples/legacy", "examples/offline"] {
        for file in fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)).unwrap().flatten() {
            world.file(&format!("{folder}/{}", file.file_name().display()), fs::read(file.path()).unwrap());
        }
    }
    for line in ["init -q -b trunk", "add .", "commit -qm start", "checkout -q --detach"] {
        world.git(line);
    }
    world
}

#[test]
fn the_first_command_lands_a_checked_branch_and_can_be_run_twice() {
    let command = block(README, "sh").strip_prefix("cargo run -- ").unwrap().replace("\\\n", "");
    let word = Regex::new(r"'[^']*'|\S+").unwrap();
    let args: Vec<_> = word.find_iter(&command).map(|found| found.as_str().trim_matches('\'')).collect();
    let world = fresh_clone();
    // The command must not reach the model that a user of dsh has chosen.
    world.file(
        "../dsh/settings.yaml",
        "agent-default-model: { provider: deepseek-official, model: deepseek-flash }",
    );

    let run = world.run(&args);
    let printed = format!("{}{}", run.ok().stderr, run.stdout);
    assert_eq!(stable_lines(&printed), stable_lines(block(README, "text")));
    world.git("show tidy:examples/legacy/words.sh").has("words=$(echo").has("in $words;");
    assert_eq!(world.git("status --short"), "");

    world.run(&args).ok().stderr.has("nothing landed on tidy");
    assert!(world.model.requests().is_empty());
}

#[test]
fn the_chinese_readme_shows_the_same_command_and_output() {
    for language in ["sh", "text"] {
        assert_eq!(block(include_str!("../../README.zh.md"), language), block(README, language));
    }
}
