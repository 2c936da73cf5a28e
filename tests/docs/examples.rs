//! Each script in `examples/` runs with nothing but `--files`.

use serde_json::{Value, json};

use crate::support::*;

fn run_example(world: &World, name: &str) -> Run {
    world.file("src/a.js", "var a = 1\n");
    world.file("src/b.js", "const b = 2\n");
    let script = format!("{}/examples/{name}", env!("CARGO_MANIFEST_DIR"));
    world.run(&["workflow", "run", &script, "--files", "src/*.js"])
}

fn file_of(request: &Request) -> &str {
    request.prompt().rsplit_once("\nFile: ").expect("the prompt ends with its file").1
}

fn answer(value: Value) -> Reply {
    call("structured_output", value)
}

#[test]
fn audit_gathers_findings_and_names_the_files_that_failed() {
    let world = World::new();
    world.model.answers(|request| match (file_of(request), request.step()) {
        ("src/a.js", 0) => read("src/a.js"),
        ("src/a.js", _) => {
            answer(json!({ "findings": [{ "line": 1, "severity": "low", "summary": "Leaks" }] }))
        }
        _ => status(400, "refused"),
    });
    let findings = json!([{ "file": "src/a.js", "line": 1, "severity": "low", "summary": "Leaks" }]);
    let counts = json!({ "high": 0, "medium": 0, "low": 1 });
    assert_eq!(
        run_example(&world, "audit.js").exits(3).json(),
        json!({ "audited": 1, "counts": counts, "failed": ["src/b.js"], "findings": findings })
    );
}

#[test]
fn migrate_checks_only_the_files_that_it_changed() {
    let world = World::new();
    world.model.answers(|request| {
        match (request.prompt().starts_with("Check"), file_of(request), request.step()) {
            (false, "src/a.js", 0) => read("src/a.js"),
            (false, "src/a.js", 1) => edit("src/a.js", "var", "const"),
            (false, file, _) => answer(json!({ "changed": file == "src/a.js", "summary": "Edited" })),
            (true, ..) => answer(json!({ "correct": true, "reason": "Same behaviour" })),
        }
    });
    assert_eq!(
        run_example(&world, "migrate.js").ok().json(),
        json!([
            { "file": "src/a.js", "status": "migrated", "note": "Same behaviour" },
            { "file": "src/b.js", "status": "unchanged", "note": "Edited" },
        ])
    );
    assert_eq!(world.text("src/a.js"), "const a = 1\n");
}

#[test]
fn review_does_not_take_a_failed_voter_for_a_refutation() {
    let world = World::new();
    world.model.answers(|request| {
        let prompt = request.prompt();
        if prompt.starts_with("Review") {
            let claims = if file_of(request) == "src/a.js" { &["SOLID", "BOGUS", "MURKY"][..] } else { &[] };
            let findings: Vec<_> = claims.iter().map(|claim| json!({ "line": 1, "claim": claim })).collect();
            answer(json!({ "findings": findings }))
        } else if prompt.contains("MURKY") {
            status(400, "refused")
        } else {
            answer(json!({ "real": prompt.contains("SOLID") }))
        }
    });
    let report = run_example(&world, "review.js").exits(3).json();
    let claims = ["confirmed", "refuted", "undecided"].map(|verdict| &report[verdict][0]["claim"]);
    assert_eq!(claims, ["SOLID", "BOGUS", "MURKY"]);
}

#[test]
fn the_first_command_of_the_readme_needs_no_key_and_reads_every_page() {
    let root = env!("CARGO_MANIFEST_DIR");
    let first = include_str!("../../README.md").lines().find_map(|line| line.strip_prefix("cargo run -- "));
    let command = first.unwrap().replace('\'', "");
    let args: Vec<_> =
        command.split(' ').map(|arg| arg.replace("examples/", &format!("{root}/examples/"))).collect();

    let world = World::new().env("DEEPSEEK_API_KEY", "");
    world.file("src/clean.rs", "fn main() {}\n");
    world.file("src/long.rs", format!("// TODO\r\n{}unsafe {{ run() }}\r\n", "// filler\r\n".repeat(4500)));
    world.file("src/binary.rs", [0, 1, 2]);
    let report = world.run(&args.iter().map(String::as_str).collect::<Vec<_>>()).exits(3).json();

    assert_eq!(report["counts"], json!({ "high": 0, "medium": 1, "low": 1 }));
    assert_eq!([&report["findings"][0]["line"], &report["findings"][1]["line"]], [4502, 1]);
    assert_eq!((&report["audited"], &report["failed"]), (&json!(2), &json!(["src/binary.rs"])));
    assert!(world.model.requests().is_empty());
}
