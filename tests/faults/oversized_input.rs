//! Input past a limit of `docs/limits.md` is refused by name, and input at the limit can be read back.

use serde_json::{Value, json};

use crate::support::*;

fn nested(levels: usize) -> String {
    "[".repeat(levels) + &"]".repeat(levels)
}

/// The file is sparse, so it takes no disk space.
fn grow(world: &World, name: &str, bytes: u64) {
    std::fs::File::options().append(true).open(world.path(name)).unwrap().set_len(bytes).unwrap();
}

#[test]
fn yaml_is_limited_in_size_depth_and_aliases() {
    let doubling: String = (0..30).map(|n| format!("a{}: &a{} [*a{n}, *a{n}]\n", n + 1, n + 1)).collect();
    for (yaml, refusal) in [
        ("#".repeat((8 << 20) + 1), "8 MiB"),
        (nested(66), "64 levels"),
        (nested(1000), "64 levels"),
        (format!("a0: &a0 x\n{doubling}"), "16 MiB"),
    ] {
        World::new().patch(&yaml).run(&["--dump-config"]).exits(2).stderr.has(refusal);
    }
}

#[test]
fn args_are_limited_in_size_and_depth() {
    let world = World::new();
    world.workflow("return args", &["--args", &nested(100), "--run-id", "deep"]).ok();
    world.run(&["workflow", "show", "deep"]).ok();
    for levels in [101, 1000] {
        world.file("args.json", nested(levels));
        for args in [&nested(levels), "@args.json"] {
            world.workflow("return 1", &["--args", args]).exits(2).stderr.has("100 levels");
        }
    }
    grow(&world, "args.json", 1 << 30);
    world.workflow("return 1", &["--args", "@args.json"]).exits(2).stderr.has("32 MiB");
}

#[test]
fn an_answer_too_deep_for_the_journal_is_asked_for_again() {
    let world = World::new();
    let answer = |levels| call("structured_output", json!({ "a": nested(levels).parse::<Value>().unwrap() }));
    world.model.steps([answer(126), answer(99)]);
    world.workflow("await agent('Go.', { schema: { type: 'object' } })", &["--run-id", "deep"]).ok();
    world.results()[0].has("100 levels");
    world.run(&["workflow", "show", "deep"]).ok();
}

#[test]
fn a_schema_is_limited_in_size() {
    let script = "await agent('Go.', { schema: { description: 'x'.repeat(1 << 20) } })";
    World::new().workflow(script, &[]).fails().stderr.has("1 MiB");
}

#[test]
fn a_journal_past_the_limit_is_not_loaded() {
    let world = World::new();
    world.workflow("return 1", &["--run-id", "big"]).ok();
    grow(&world, "../dsh/qdsh/runs/big/journal.jsonl", 3 << 30);
    for command in ["show", "resume"] {
        world.run(&["workflow", command, "big"]).fails().stderr.has("2 GiB");
    }
}

#[test]
fn front_matter_is_limited_in_length() {
    let world = World::new();
    let keys: String = (0..2000).map(|n| format!("k{n}: a\n")).collect();
    world.file(".dsh/skills/long.md", format!("---\ndescription: a\n{keys}---\nBody"));
    world.turn([done()]).ok().stderr.has("long.md:1").has("2000 lines");
}

#[test]
fn an_env_file_is_limited_in_length() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    let with_lines = |count: usize| "\n".repeat(count - 1) + &format!("DEEPSEEK_API_KEY={API_KEY}\n");
    world.file(".env", with_lines(100_001));
    world.headless().fails().stderr.has(".env: it is longer than the limit of 100000 lines");
    world.file(".env", with_lines(100_000));
    world.turn([done()]).ok().stderr.lacks("warning");
}

#[test]
fn a_huge_ignore_file_is_named_and_not_read() {
    let world = World::new();
    world.file("plain", "needle");
    world.file(".gitignore", "*.log\n");
    grow(&world, ".gitignore", 33 << 20);
    let [found] = world.calls([call("grep", json!({ "pattern": "needle" }))]);
    found.has("plain\n").has(".gitignore").has("32 MiB");
}

#[test]
fn a_packed_manifest_is_limited_in_size() {
    let world = World::new();
    world.file("a.tgz", tarball(&json!({ "name": "a", "description": " ".repeat(8 << 20) }), &[]));
    world.run(&["plugin", "add", "./a.tgz"]).fails().stderr.has("package.json").has("8 MiB");
}
