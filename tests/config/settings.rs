//! The settings file, and permission presets.

use crate::support::*;

const FILE: &str = "../dsh/settings.yaml";

fn with_settings(text: &str) -> World {
    let world = World::new();
    world.file(FILE, text);
    world
}

/// Whether a command can write in the workspace.
fn writes(world: &World, flags: &[&str]) -> bool {
    world.model.steps([bash("touch made"), done()]);
    world.run(&[&["headless", "Do the task."], flags].concat()).ok();
    std::fs::remove_file(world.path("made")).is_ok()
}

#[test]
fn the_example_runs() {
    let world = with_settings(include_str!("../../examples/config/settings.yaml"));
    assert_eq!(world.turn([done()]).ok().stderr, "");
    let body = &world.model.requests()[0].body;
    assert_eq!([&body["model"], &body["reasoning_effort"]], ["deepseek-v4-pro", "max"]);
    assert!(!writes(&world, &[]));
    assert!(writes(&world, &["--permission", "unattended"]));
    assert!(writes(&world, &["--permission", "workspace-write"]));
}

#[test]
fn a_namespace_merges_into_the_patched_config() {
    for config in ["{ model: patched, maxTokens: 77 }", "!!js \"({ model: 'patched', maxTokens: 77 })\""] {
        let world = with_settings("agent-default-model:\n  model: mine\n")
            .patch(&format!("- id: agent-default-model\n  config: {config}\n"));
        world.turn([done()]).ok();
        let body = &world.model.requests()[0].body;
        assert_eq!((&body["model"], &body["max_tokens"]), (&"mine".into(), &77.into()));
    }
}

#[test]
fn the_shell_namespace_reaches_commands() {
    let [result] = with_settings("shell:\n  timeoutMs: 50\n").calls([bash("sleep 60")]);
    result.has("timed out");
}

#[test]
fn every_format_and_way_of_saving_gives_the_same() {
    let utf16 = "\u{feff}agent-default-model:\r\n  model: 模型\r\n".encode_utf16().flat_map(u16::to_le_bytes);
    let files: [(&str, Vec<u8>); 4] = [
        ("yaml", "\u{feff}# mine\r\n\r\nagent-default-model:  \r\n\r\n  model: 模型  ".into()),
        ("yaml", utf16.collect()),
        ("yml", "---\nagent-loop:\nagent-default-model: { model: 模型 }\n".into()),
        ("json", "\u{feff}{\r\n\t\"agent-default-model\":{\r\n\t\t\"model\":\"模型\"\r\n\t}\r\n}".into()),
    ];
    for (extension, content) in files {
        let world = World::new();
        world.file(&format!("../dsh/settings.{extension}"), content);
        assert_eq!(world.turn([done()]).ok().stderr, "");
        assert_eq!(world.model.requests()[0].body["model"], "模型");
    }
}

#[test]
fn a_mistake_fails_at_startup_and_names_its_line() {
    let mistakes = [
        ("agent-loop:\n  maxParallelToolCalls: many\n", 2, "maxParallelToolCalls"),
        ("agent-default-model:\n  model: a\n  provider: [b]\n", 3, "expected a string"),
        ("permission:\n  defaultpreset: read-only\n", 2, "did you mean `defaultPreset`"),
        ("permission:\n  defaultPreset: safe\n", 2, "read-only, workspace-write"),
        ("permission:\n  presets:\n    mine:\n      sandbox: none\n", 4, "danger-full-access"),
        ("permission:\n  presets: { custom: { sandbox: read-only, approval: ask } }\n", 2, "reserved"),
        ("permision:\n  defaultPreset: read-only\n", 1, "did you mean `permission`"),
        ("permission:\ndefaultPreset: read-only\n", 2, "indent"),
        ("shell:\n  timeoutMs: !!js 1 + 1\n", 2, "in a patch"),
        ("- id: permission\n", 1, "map of namespaces"),
    ];
    for (text, line, cause) in mistakes {
        let world = with_settings(text);
        world.headless().exits(2).stderr.has(&format!("settings.yaml:{line}:")).has(cause);
        assert!(world.model.requests().is_empty());
    }
}

#[test]
fn a_mistake_in_the_patch_underneath_names_the_patch() {
    let presets =
        "- id: permission\n  config:\n    presets: { custom: { sandbox: read-only, approval: ask } }\n";
    let world = with_settings("permission:\n  defaultPreset: custom\n").patch(presets);
    world.headless().exits(2).stderr.has("patch-0.yml:3");
}

#[test]
fn what_has_no_effect_is_named_unless_it_is_for_the_web_app() {
    for quiet in ["", "# nothing\n", "ui-theme: { preference: dark }\nlocale: { preference: zh }\n"] {
        assert_eq!(with_settings(quiet).turn([done()]).ok().stderr, "");
    }
    let world = with_settings("my-plugin: { a: 1 }\nagent-loop: { maxParallelToolCalls: 2 }\n")
        .patch("- { id: agent-loop, disabled: true }\n");
    world.file("../dsh/settings.json", "{}");
    let run = world.turn([done()]);
    run.ok().stderr.has("settings.yaml:1: qdsh has no").has("settings.yaml:2: `agent-loop` has no effect");
    run.stderr.has("settings.json is not read");
}

#[test]
fn the_flag_wins_over_the_variable_and_that_over_the_settings() {
    let world = with_settings("permission:\n  defaultPreset: read-only\n");
    assert!(!writes(&world, &[]));
    let world = world.env("DSH_PERMISSION_MODE", "workspace-write");
    assert!(writes(&world, &[]));
    assert!(!writes(&world, &["--permission", "Read-Only"]));
}

#[test]
fn presets_in_a_patch_replace_the_standard_ones() {
    let world = World::new().patch(
        "- id: permission
  config:
    presets:
      audit: { sandbox: read-only, approval: ask, name: 审计, description: Reads only. }
      build: { sandbox: workspace-write, approval: never }
    defaultPreset: audit
",
    );
    assert!(!writes(&world, &[]));
    assert!(writes(&world, &["--permission", "build"]));
    world.run(&["headless", "Go.", "--permission", "danger-full-access"]).exits(2).stderr.has("audit, build");
}

#[test]
fn a_character_that_passes_for_a_space_or_a_colon_is_named() {
    let world = World::new();
    for (text, note) in [
        (
            "permission:\n\u{a0}\u{a0}defaultPreset: read-only\n",
            "line 2 has U+00A0 in place of a plain space",
        ),
        ("permission:\u{3000}\n  defaultPreset: read-only\n", "line 1 has U+3000 in place of a plain space"),
        ("permission:\n  defaultPreset：read-only\n", "line 2 has U+FF1A in place of a plain colon"),
    ] {
        world.file("../dsh/settings.yaml", text);
        world.headless().exits(2).stderr.has(note);
    }
    world.file("../dsh/settings.yaml", "# 注意：只读\npermission: 只读：是\n");
    world.headless().exits(2).stderr.lacks("note:");
}

#[test]
fn only_the_first_of_very_many_mistakes_are_shown() {
    let world = World::new();
    world.file("../dsh/settings.yaml", (0..150).map(|n| format!("k{n}: a\n")).collect::<String>());
    world.headless().exits(2).stderr.has("`k99`").lacks("`k100`").has("and 50 more");
}
