//! Profiles, the order of layers, dumps and `config explain`.

use serde_json::json;

use crate::support::*;

const BASE: &str = "@deepseek-ai/dsh-base";
const HEADLESS: &str = "@deepseek-ai/dsh-headless";

fn model(name: &str) -> String {
    format!("- id: agent-default-model\n  config:\n    provider: deepseek-official\n    model: {name}\n")
}

fn profile(world: &World, name: &str, bundles: &[&str]) {
    let manifest = json!({ "dsh": { "profile": { "bundles": bundles } } });
    world.file(&format!("../dsh/profiles/{name}/package.json"), format!("{manifest:#}"));
}

fn model_used(world: &World, args: &[&str]) -> String {
    world.model.answers(|_| done());
    world.run(args).ok();
    world.model.requests().last().unwrap().body["model"].as_str().unwrap().to_owned()
}

fn dump(world: &World) -> String {
    world.run(&["--dump-config"]).ok().stdout.clone()
}

#[test]
fn each_layer_overrides_the_one_before() {
    let world = World::new();
    profile(&world, "mine", &[BASE, HEADLESS, "pack"]);
    world.file(
        "../dsh/profiles/mine/node_modules/pack/package.json",
        r#"{"dsh":{"bundle":{"patch":"./p.yml"}}}"#,
    );
    for (file, name) in [
        ("profiles/mine/node_modules/pack/p.yml", "from-bundle"),
        ("profiles/mine/cordis.patch.yml", "from-profile"),
        ("cordis.patch.yml", "from-home"),
        ("qdsh/cordis.patch.yml", "from-qdsh"),
    ] {
        world.file(&format!("../dsh/{file}"), model(name));
        assert_eq!(model_used(&world, &["mine", "Go."]), name);
    }
    world.file("a.yml", model("from-a") + "- { id: tool-bash, disabled: true }\n");
    world.file("b.yml", model("from-b"));
    assert_eq!(model_used(&world, &["--patch", "a.yml", "--profile=mine", "Go.", "--patch=b.yml"]), "from-b");
    assert!(!world.model.requests().last().unwrap().tool_names().contains(&"bash"));
    world.run(&["mine", "--dump-default-config"]).ok().stdout.has("from-bundle").lacks("from-qdsh");
}

#[test]
fn commands_use_the_headless_profile_unless_told_otherwise() {
    let world = World::new();
    world.file(
        "flow.js",
        "export const meta = { name: 'one', description: 'One agent' }\nreturn agent('Go.')",
    );
    world.file("../dsh/profiles/headless/cordis.patch.yml", model("for-headless"));
    world.file("../dsh/profiles/web/cordis.patch.yml", model("!!js baseUrl.split('/').at(-2)"));
    assert_eq!(model_used(&world, &["workflow", "run", "flow.js"]), "for-headless");
    assert_eq!(model_used(&world, &["--profile", "web", "workflow", "run", "flow.js"]), "web");
    assert_eq!(model_used(&world, &["--profile", "web", "headless", "Go."]), "web");
}

#[test]
fn a_task_may_look_like_a_command_or_a_flag() {
    let world = World::new();
    for (args, task) in
        [(["headless", "workflow", "fails"], "workflow fails"), (["headless", "--", "--patch"], "--patch")]
    {
        model_used(&world, &args);
        world.model.requests().last().unwrap().user_text().has(task);
    }
}

#[test]
fn built_in_profiles_need_no_folder_and_get_none() {
    let world = World::new();
    for name in ["headless", "web", "sdk", "acp"] {
        world.run(&[name, "--dump-config"]).ok().stdout.has("- id: tool-fs\n");
    }
    world.turn([done()]).ok();
    assert!(!world.exists("../dsh/profiles"));
}

#[test]
fn a_new_profile_comes_from_a_template_and_overwrites_nothing() {
    let world = World::new();
    let create =
        |name, template| world.run(&["--profile", name, "--from-default-profile", template, "--dump-config"]);
    create("rescue", "headless").ok();
    world.file("../dsh/profiles/rescue/cordis.patch.yml", model("kept"));
    create("rescue", "web").exits(2).stderr.has("already exists");
    assert_eq!(model_used(&world, &["rescue", "Go."]), "kept");
    create("web", "headless").exits(2).stderr.has("built-in");
    create("../out", "headless").exits(2).stderr.has("cannot be the name");
    create("other", "rescue").exits(2).stderr.has("headless, web");
    assert!(!world.exists("../dsh/out") && !world.exists("../dsh/profiles/other"));
}

#[test]
fn a_wrong_profile_is_refused_with_the_fix() {
    let world = World::new();
    world.run(&["headles", "Go."]).exits(2).stderr.has("did you mean `headless`?");
    world.run(&["Fix the bug."]).exits(2).stderr.has("qdsh headless TASK");
    world.run(&["worklfow", "run", "a.js"]).exits(2).stderr.has("did you mean `workflow`?");
    world.run(&["headless", "Go.", "--dump-config"]).exits(2).stderr.has("no other arguments");
    profile(&world, "mine", &[BASE, "gone"]);
    world.run(&["mine", "--dump-config"]).exits(2).stderr.has("package.json:6").has("gone is not installed");
    world.file("../dsh/profiles/mine/package.json", "{\n  \"dsh\": oops\n}");
    world.run(&["mine", "--dump-config"]).exits(2).stderr.has("package.json:2");
}

#[test]
fn a_layer_that_cannot_be_read_fails_at_startup() {
    let world = World::new();
    symlink("moved.yml", world.path("../dsh/cordis.patch.yml")).unwrap();
    world.headless().exits(2).stderr.has("cannot read").has("cordis.patch.yml");
    world.run(&["--dump-default-config"]).ok();
}

#[test]
fn mistakes_in_a_patch_give_the_place_and_the_fix() {
    let stderr =
        |patch: &str, code| World::new().patch(patch).run(&["--dump-config"]).exits(code).stderr.clone();
    stderr(&model("!js 1"), 2).has("patch-0.yml:4").has("model: !js 1").has("!!js");
    stderr("id: tool-fs\n", 2).has("patch-0.yml:1").has("must be a list");
    stderr("- insert:\n    - { id: a, name: x }\n    - { id: a, name: y }\n", 2).has("yml:2").has("yml:3");
    stderr("- { id: tool-fs, group: true }\n", 2).has("`group` cannot change");
    stderr("- { id: tool-fs-serch, disabled: true }\n", 0).has("did you mean `tool-fs-search`?");
    stderr("- { id: sesion-title, disabled: true }\n", 0).has("did you mean `session-title`?");
}

#[test]
fn an_entry_with_the_wrong_name_does_nothing() {
    let world = World::new().patch("- { id: schedule, name: other, config: {} }\n");
    world.turn([done()]).ok().stderr.has("this entry does nothing");
}

#[test]
fn a_dump_names_layers_marks_inert_rows_and_evaluates_nothing() {
    let write = "!!js process.getBuiltinModule('fs').writeFileSync('ran', '')";
    let world = World::new().patch(&(model(write) + "- { id: ui-theme, config: {} }\n"));
    dump(&world)
        .has(write)
        .has(", then --patch ")
        .has("# inert: only dsh's own apps use it\n- id: ui-theme\n");
    assert!(!world.exists("ran"));
}

#[test]
fn how_a_file_was_saved_changes_nothing() {
    let world = World::new();
    let patch = model("模型") + "- insert:\n    - id: a\n      name: ./a.mjs\n";
    let manifest = format!("{:#}\n", json!({ "dsh": { "profile": { "bundles": [BASE] } } }));
    let ways: [fn(&str) -> String; 6] = [
        str::to_owned,
        |text| text.replace('\n', "\r"),
        |text| format!("\u{feff}{}", text.replace('\n', "\r\n")),
        |text| text.replace('\n', "  \n"),
        |text| format!("{text}\n\n"),
        |text| text.trim_end().to_owned(),
    ];
    let dumps = ways.map(|save| {
        world.file("../dsh/profiles/headless/package.json", save(&manifest));
        world.file("../dsh/cordis.patch.yml", save(&patch));
        dump(&world)
    });
    dumps[0].has("model: 模型\n");
    dumps.iter().for_each(|dump| assert_eq!(*dump, dumps[0]));
}

#[test]
fn the_schema_tells_good_patches_from_bad() {
    let schema = jsonschema::validator_for(&World::new().run(&["--dump-config-schema"]).ok().json()).unwrap();
    let by_id = |config| json!([{ "id": "tool-fs", "config": config }]);
    let by_name = |config| json!([{ "insert": [{ "name": "@deepseek-ai/dsh-tool-fs", "config": config }] }]);
    for patch in [by_id, by_name] {
        assert!(schema.is_valid(&patch(json!({ "readLimit": 9, "readStreamMinSize": 1 }))));
        assert!(!schema.is_valid(&patch(json!({ "readLimit": "plenty" }))));
        assert!(!schema.is_valid(&patch(json!({ "readLimits": 9 }))));
    }
}

#[test]
fn explain_shows_layers_dropped_keys_and_values() {
    let world = World::new()
        .env("WHICH", "pro")
        .patch("\n- id: agent-default-model\n  config:\n    model: !!js process.env.WHICH\n");
    let explain = |row| world.run(&["config", "explain", row]);
    let run = explain("agent-default-model");
    run.ok()
        .stdout
        .has("base.yml:")
        .has("patch-0.yml:2: replaces config")
        .has("drops provider")
        .has("= \"pro\"");
    world.file("../dsh/settings.yaml", "agent-default-model:\n  model: mine\n");
    explain("agent-default-model").ok().stdout.has("settings.yaml:1").has("model: mine");
    explain("agent-defualt-model").exits(2).stderr.has("did you mean `agent-default-model`?");
}

#[test]
fn explain_evaluates_only_what_a_start_would() {
    let group = "- insert:\n    - id: all\n      name: cordis:group\n      config:\n        \
                 - { id: one, name: ./one.mjs, config: { a: !!js nope.x } }\n";
    let world = World::new().patch(group);
    world.run(&["config", "explain", "one"]).exits(1).stdout.has("nope");
    let world = world.patch("- { id: all, disabled: !!js 1 < 2 }\n");
    world.run(&["config", "explain", "one"]).ok().stdout.has("disabled with its group `all`").lacks("failed");
}

#[test]
fn secrets_are_masked() {
    let world = World::new().env("MCP_TOKEN", "hush").patch(&format!(
        "- insert:
    - id: server
      name: ./server.mjs
      config:
        apiKeyEnv: MCP_TOKEN
        maxTokens: 512
        headers: {{ Authorization: Bearer hush }}
        url: https://me:hush@example.invalid/?token=hush&page=2
        args: [--api-key, hush, --password=hush, --port, '80']
        note: uses {API_KEY}
        loud: !!js process.env.MCP_TOKEN.toUpperCase()
        all: !!js ({{ ...process.env }})
"
    ));
    for text in [dump(&world), world.run(&["config", "explain", "server"]).ok().stdout.clone()] {
        text.lacks("hush").lacks("HUSH").lacks(API_KEY);
        text.has("apiKeyEnv: MCP_TOKEN")
            .has("maxTokens: 512")
            .has("me:********@example.invalid")
            .has("&page=2")
            .has("'80'");
    }
}

#[test]
fn the_example_patch_runs() {
    let world = World::new().env("MY_MODEL", "mine").env("CI", "1");
    let world = world.patch(include_str!("../../examples/config/cordis.patch.yml"));
    assert_eq!(model_used(&world, &["headless", "Go."]), "mine");
    let request = &world.model.requests()[0];
    request.system_text().has("Keep answers short.");
    assert!(!request.tool_names().contains(&"bash"));
}
