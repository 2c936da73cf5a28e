//! `qdsh doctor`.

use crate::support::*;

#[test]
fn a_working_setup_is_described_without_its_key_or_a_request() {
    let world = World::native().patch("[]");
    world.file("../dsh/settings.yaml", "permission:\n  defaultPreset: read-only\n");
    let run = world.run(&["doctor"]);
    run.ok().stdout.has("patch-0.yml").has("settings.yaml").has("read-only by default").has("Faults: 0");
    run.stdout.has("DEEPSEEK_API_KEY comes from the environment").lacks(API_KEY);
    assert!(world.model.requests().is_empty());
    assert!(!world.exists("../dsh/qdsh"));
}

#[test]
fn a_missing_key_is_a_fault_and_a_stored_one_has_its_file_named() {
    let world = World::native().env("DEEPSEEK_API_KEY", "");
    world.run(&["doctor"]).exits(1).stdout.has("fault: no API key: DEEPSEEK_API_KEY");
    world.file(".env", "DEEPSEEK_API_KEY=sk-project\n");
    world.run(&["doctor"]).ok().stdout.has_path("workspace/.env").lacks("sk-project");
}

#[test]
fn one_fault_does_not_hide_the_next() {
    let world = World::native();
    world.file("../dsh/qdsh", "in the way");
    world.file("../dsh/.credentials.yaml", "KEY: [sk-secret\n");
    world.file("../dsh/settings.yaml", "agent-loop: { wide: 1 }\nshell: { timeoutMs: soon }\n");
    let run = world.run(&["doctor"]);
    run.exits(1).stdout.has("not a folder").has(".credentials.yaml:").lacks("sk-secret");
    run.stdout.has("settings.yaml:1").has("settings.yaml:2").has("Sandbox").has("Faults: 4");
}

#[test]
fn a_broken_skill_comes_with_its_fix() {
    let world = World::native();
    world.file("../dsh/skills/mute/SKILL.md", "---\nname: mute\n---\nBody.\n");
    world
        .run(&["doctor"])
        .exits(1)
        .stdout
        .has_path("mute/SKILL.md:")
        .has("description")
        .has("fix:")
        .has("Faults: 1");
}

#[test]
fn a_users_own_permission_preset_is_listed() {
    let world = World::native();
    world.file("../dsh/settings.yaml", include_str!("../../examples/config/settings.yaml"));
    world.run(&["doctor"]).ok().stdout.has("unattended: sandbox workspace-write, approval never - Writes");
}
