//! The configuration screen's route: values in force, their layers, warnings and broken presets.

use serde_json::{Value, json};

use crate::support::*;

const PATCH: &str = "../dsh/cordis.patch.yml";

#[track_caller]
fn row<'a>(inspection: &'a Value, id: &str) -> &'a Value {
    inspection["rows"].as_array().unwrap().iter().find(|row| row["id"] == id).unwrap()
}

/// A value of a row, and the layer that set it.
#[track_caller]
fn value(inspection: &Value, id: &str, path: &str) -> (Value, String) {
    let found =
        row(inspection, id)["values"].as_array().unwrap().iter().find(|it| it["path"] == path).unwrap();
    let (role, place) = found["layer"].as_str().unwrap().split_once(' ').unwrap();
    (found["value"].clone(), format!("{role} {}", place.rsplit(std::path::is_separator).next().unwrap()))
}

#[test]
fn a_row_shows_each_value_in_force_and_its_layer() {
    let world = World::new();
    world.file("../dsh/settings.yaml", "agent-default-model:\n  model: from-settings\n");
    world.file("../dsh/idle.mjs", "export function apply() {}");
    world.file(
        PATCH,
        "- { id: agent-default-model, config: { model: patched, maxTokens: !!js 100 * 3 } }
- { id: goal-round-driver, disabled: !!js 1 < 2 }
- { preset: minimal, id: persona, config: { text: Patched. } }
- insert:
    - { id: idle, name: ./idle.mjs, config: { count: !!js 'globalThis.n = (globalThis.n ?? 0) + 1' } }
    - { id: off, name: cordis:group, disabled: true, config: [{ id: inner, name: ./idle.mjs }] }
",
    );
    let page = Page::start(&world);
    page.get("/api/inspect");
    let shown = page.get("/api/inspect?preset=minimal");
    for (id, path, wanted, layer) in [
        ("agent-default-model", "model", json!("from-settings"), "settings settings.yaml:2"),
        ("agent-default-model", "maxTokens", json!(300), "home cordis.patch.yml:1"),
        ("goal-round-driver", "disabled", json!(true), "home cordis.patch.yml:2"),
        ("persona", "text", json!("Patched."), "home cordis.patch.yml:3"),
        ("idle", "count", json!(1), "home cordis.patch.yml:5"),
        ("inner", "disabled", json!(true), "home cordis.patch.yml:6"),
    ] {
        assert_eq!(value(&shown, id, path), (wanted, layer.to_owned()), "{id}");
    }
    row(&shown, "agent-default-model")["yaml"].to_string().has("from-settings").lacks("patched");

    world.file(PATCH, "- { id: agent-default-model, config: { maxTokens: 5, modle: typo } }");
    let shown = page.get("/api/inspect");
    shown["editFault"].to_string().has("modle");
    assert_eq!(value(&shown, "agent-default-model", "maxTokens").0, 300);
}

#[test]
fn warnings_show_for_as_long_as_their_cause_does() {
    let world = World::new();
    world
        .file(PATCH, "- { id: aproval, disabled: true }\n- { preset: minimal, id: persnoa, disabled: true }");
    world.file("../dsh/settings.yaml", "weather: { unit: celsius }");
    let page = Page::start(&world);
    let warnings = || page.get("/api/inspect")["warnings"].to_string();
    warnings().has("did you mean `approval`?").has("did you mean `persona`?").has("`weather`");
    world.file("../dsh/settings.yaml", "");
    warnings().has("did you mean `approval`?").lacks("`weather`");
    world.file(PATCH, "[]");
    assert_eq!(warnings(), "[]");
}

#[test]
fn a_broken_preset_shows_its_fault_without_being_run() {
    let world = World::new();
    let persona = |config: &str| format!("- {{ name: '@deepseek-ai/dsh-persona', config: {{ {config} }} }}");
    let plugin = || "- name: ./plugin.mjs".to_owned();
    let marking = format!("import fs from 'node:fs'\nfs.writeFileSync({}, '')", json!(world.path("ran")));
    let cases = [
        ("syntax", plugin(), "export function apply( {\n", Some("plugin.mjs:")),
        ("import", plugin(), "import './absent.mjs'", Some("absent.mjs")),
        ("file", "- name: ./missing.mjs".to_owned(), "", Some("missing.mjs")),
        (
            "include",
            "- { name: cordis:include, config: { path: ./gone.yml } }".to_owned(),
            "",
            Some("gone.yml"),
        ),
        ("row", "- name: '@deepseek-ai/dsh-tool-bsah'".to_owned(), "", Some("dsh-tool-bash")),
        ("key", persona("prefx: x"), "", Some("did you mean `prefix`?")),
        ("computed", persona("prefix: !!js String(1), sufix: x"), "", Some("did you mean `suffix`?")),
        ("off", "- { name: ./missing.mjs, disabled: !!js true }".to_owned(), "", None),
        ("healthy", format!("{}\n{}", plugin(), persona("prefix: !!js String(1)")), &*marking, None),
    ];
    for (id, rows, source, _) in &cases {
        world.file(&format!("../dsh/.agent-presets/{id}/agent.cordis.yml"), rows);
        world.file(&format!("../dsh/.agent-presets/{id}/plugin.mjs"), source);
    }
    let (shown, list) = (Page::start(&world).get("/api/inspect"), world.run(&["preset", "list"]));
    for preset in shown["presets"].as_array().unwrap() {
        match cases.iter().find(|(id, ..)| preset["name"] == *id).and_then(|case| case.3) {
            Some(cause) => {
                preset["fault"].to_string().has(cause);
                list.stdout.has(cause);
            }
            None => assert_eq!(preset["fault"], Value::Null),
        }
    }
    assert_eq!(list.ok().stdout.matches("broken: ").count(), 7);
    assert!(!world.exists("ran"));
}
