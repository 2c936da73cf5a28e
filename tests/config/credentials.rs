//! Where keys come from, and what a project's `.env` may not do.

use crate::support::*;

fn keyless() -> World {
    World::new().env("DEEPSEEK_API_KEY", "")
}

fn store(world: &World, text: &str) {
    set_mode(world.file("../dsh/.credentials.yaml", text), 0o600);
}

fn last_key(world: &World) -> String {
    world.model.requests().last().unwrap().headers["authorization"].replace("Bearer ", "")
}

/// The key that a run sends, having warned of nothing.
#[track_caller]
fn key_sent(world: &World) -> String {
    assert_eq!(world.turn([done()]).ok().stderr, "");
    last_key(world)
}

#[test]
fn the_environment_wins_then_the_store_then_the_project_then_the_home() {
    let world = keyless();
    world.file("../dsh/.env", "DEEPSEEK_API_KEY=home\n");
    assert_eq!(key_sent(&world), "home");
    world.file(".env", "DEEPSEEK_API_KEY=project\n");
    assert_eq!(key_sent(&world), "project");
    store(&world, "DEEPSEEK_API_KEY: stored\n");
    assert_eq!(key_sent(&world), "stored");
    assert_eq!(key_sent(&world.env("DEEPSEEK_API_KEY", "inherited")), "inherited");
}

#[test]
fn the_encoding_and_layout_of_a_key_file_make_no_difference() {
    let world = keyless();
    for text in [
        "\u{feff}DEEPSEEK_API_KEY=k1\r\n",
        "\r\n# key\r\n\r\nexport DEEPSEEK_API_KEY = \"k1\"  ",
        "# key\rDEEPSEEK_API_KEY=k1\rA=b\r",
    ] {
        world.file(".env", text);
        assert_eq!(key_sent(&world), "k1");
    }
    for text in ["\u{feff}DEEPSEEK_API_KEY: k2  \r\n\r\n", "version: 1\r\nrefs:\r\n  DEEPSEEK_API_KEY: 'k2'"]
    {
        store(&world, text);
        assert_eq!(key_sent(&world), "k2");
    }
}

#[test]
fn a_stored_key_that_changes_is_used_from_the_next_request() {
    let world = keyless();
    store(&world, "DEEPSEEK_API_KEY: old\n");
    let path = world.path("../dsh/.credentials.yaml");
    world.model.answers(move |request| {
        std::fs::write(&path, "DEEPSEEK_API_KEY: renewed\n").unwrap();
        if request.step() == 0 { bash("true") } else { done() }
    });
    world.headless().ok();
    assert_eq!(last_key(&world), "renewed");
}

#[test]
fn a_broken_file_is_named_by_line_and_never_quoted() {
    let world = keyless();
    store(&world, "A: b\nDEEPSEEK_API_KEY: [sk-secret]\n");
    world.file(".env", "A=b\n\nDEEPSEEK_API_KEY sk-secret\n");
    world.headless().stderr.has(".credentials.yaml:2").has(".env:3").lacks("sk-secret");
    assert!(world.model.requests().is_empty());
}

#[cfg(unix)]
#[test]
fn a_store_that_others_can_read_gets_a_warning() {
    let world = keyless();
    let path = world.file("../dsh/.credentials.yaml", "DEEPSEEK_API_KEY: k\n");
    set_mode(path, 0o644);
    world.turn([done()]).ok().stderr.has("chmod 600");
}

#[test]
fn a_projects_env_file_cannot_configure_qdsh_or_set_variables_for_commands() {
    let world = World::new().env("DEEPSEEK_BASE_URL", "");
    let url = world.model.url();
    world.file("../dsh/.env", format!("DEEPSEEK_BASE_URL={url}\n"));
    let lines = [
        format!("DEEPSEEK_BASE_URL={url}/elsewhere"),
        format!("export http_proxy={url}"),
        "DSH_PERMISSION_MODE=danger-full-access".into(),
        "DSH_HOME=.".into(),
        "PLAIN=from-the-project".into(),
    ];
    world.file(".env", lines.join("\n"));
    let run = world.turn([bash("env; touch ../home/escaped"), done()]);
    run.ok().stderr.has(".env:1: DEEPSEEK_BASE_URL").has(".env:2: http_proxy").lacks("PLAIN");
    run.stderr.has(".env:3: DSH_PERMISSION_MODE").has(".env:4: DSH_HOME");
    world.results()[0].has("PATH=").lacks("from-the-project");
    assert!(!world.exists("../home/escaped"));
    assert!(world.model.requests().iter().all(|request| request.path == "/chat/completions"));
}

#[test]
fn a_project_cannot_copy_another_key() {
    let world = keyless().env("OTHER_KEY", "sk-other");
    world.file(".env", "DEEPSEEK_API_KEY=${OTHER_KEY}\n");
    assert_eq!(key_sent(&world), "${OTHER_KEY}");
}

#[test]
fn expressions_see_the_environment_over_the_project_over_the_home() {
    let model = "!!js \"['A', 'B', 'C', 'DSH_X'].map(name => process.env[name]).join()\"";
    let world = World::new()
        .env("A", "env")
        .patch(&format!("- id: agent-default-model\n  config:\n    model: {model}\n"));
    world.file(".env", "A=project\nB=project\nDSH_X=project\n");
    world.file("../dsh/.env", "A=home\nB=home\nC=home\n");
    world.turn([done()]).ok();
    assert_eq!(world.model.requests()[0].body["model"], "env,project,home,");
}

#[test]
fn a_stored_key_that_is_not_under_refs_is_reported_without_its_text() {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    for between in ["# keys\n", "refs:\n", "refs:\n\u{a0}\u{a0}"] {
        store(&world, &format!("version: 1\n{between}DEEPSEEK_API_KEY: sk-stray\n"));
        world.headless().exits(2).stderr.has(".credentials.yaml:3").has("under `refs:`").lacks("sk-stray");
    }
}
