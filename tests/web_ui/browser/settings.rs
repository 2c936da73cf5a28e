//! The settings and configuration screens.

use crate::support::*;

const SETTINGS: &str = "../dsh/settings.yaml";

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn what_is_typed_outlasts_other_saves_refusals_and_other_screens() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.file(".env", "DEEPSEEK_API_KEY=sk-in-dotenv\n");
    play(&world, "settings", "typed");
    world.text(SETTINGS).has("defaultPreset: read-only").has("model: mine").lacks("nope");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_provider_is_added_with_the_models_of_its_server() {
    let world = World::new();
    let site = Site::start(|request| {
        let list = if request.contains("/empty/") {
            r#"{ "data": [] }"#
        } else {
            r#"{ "data": [{ "id": "large" }] }"#
        };
        ("200 OK".to_owned(), list)
    });
    world.file("address", site.url());
    play(&world, "settings", "provider");
    world.text(SETTINGS).has("id: typed").has("id: large");
    world.text("../dsh/.credentials.yaml").has("QDSH_DEEPSEEK_API_KEY: \"sk-its-own\"");
}

#[test]
#[ignore = "needs Chromium, Node and `npm ci`"]
fn a_broken_default_is_mended_in_its_form_and_rows_show_what_holds() {
    let world = World::new();
    world.file(SETTINGS, "agent-presets: { default: gone }\n");
    world.file(
        "../dsh/cordis.patch.yml",
        "- { id: approval, config: { policy: never } }\n- { id: aproval }\n",
    );
    play(&world, "settings", "mend");
    world.text(SETTINGS).has("default: minimal").has("askAboveCost: 2.5").lacks("permission");
}
