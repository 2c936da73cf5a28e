//! Each script in `examples/` does what its header says.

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

fn run_offline(world: &World, name: &str, flags: &[&str]) -> Run {
    let examples = concat!(env!("CARGO_MANIFEST_DIR"), "/examples");
    let (script, patch) = (format!("{examples}/{name}"), format!("{examples}/offline/cordis.patch.yml"));
    world.run(&[&["workflow", "run", &script, "--patch", &patch], flags].concat())
}

#[test]
fn migrate_in_place_retries_a_file_that_fails_its_check_and_undoes_one_that_never_passes() {
    let world = World::new();
    world.file("it's.sh", "words=`echo 1 = 2`\ntest ! $words\n");
    world.file("never.sh", "exit `echo 1`\n");
    world.file("crlf.sh", "# `a`\r\n# b\r\n");
    let run = run_offline(&world, "migrate.js", &["--files", "*.sh", "--args", r#"{"check": "sh"}"#]);
    assert_eq!(run.exits(3).json(), json!({ "done": 2, "failed": ["never.sh"] }));
    assert_eq!(world.text("it's.sh"), "words=$(echo 1 = 2)\ntest ! $words\n");
    assert_eq!(world.text("never.sh"), "exit `echo 1`\n");
    assert_eq!(world.text("crlf.sh"), "# $(a)\r\n# b\r\n");
}

#[test]
fn fix_reads_the_common_formats_and_stops_when_a_round_does_not_help() {
    let world = World::new();
    world.model.answers(|_| text("Tried."));
    let report = [
        "[12:30:45] Started at 12:30:45: building",
        "./my dir/a.c:1:2: \x1b[31merror\x1b[0m: bad\r\nlib.h:9:1: note: declared here",
        "app/(shop)/b.ts(3,4): error TS2322: bad\n  in detail\napp/(shop)/b.ts(5,1): error TS2304: bad",
        "error[E0308]: bad\n --> src/c.rs:2:5\n  |\n2 | f(1)\nnote: defined here\n --> src/other.rs:1:1\n",
        "ROOT/d.js\n  1:1  error  bad  no-var\n  2:1  warning  bad  eqeqeq\n",
        "/usr/include/e.h:1:1: error: not ours\n../f.c:1:1: error: not ours\n",
    ];
    world.file("report", report.join("\n").replace("ROOT", canonical(world.path("")).to_str().unwrap()));
    let args = json!({ "command": "cat report; exit 1" }).to_string();
    let script = concat!(env!("CARGO_MANIFEST_DIR"), "/examples/fix.js");
    let left = json!({ "my dir/a.c": 1, "app/(shop)/b.ts": 2, "src/c.rs": 1, "d.js": 2 });
    assert_eq!(
        world.run(&["workflow", "run", script, "--args", &args]).ok().json(),
        json!({ "clean": false, "problems": [6, 6], "left": left })
    );
    let requests = world.model.requests();
    assert!(requests.iter().any(|request| request.prompt().contains("error[E0308]: bad\n --> src/c.rs")));
}

#[test]
fn fix_goes_round_until_clean_and_does_not_take_a_broken_command_for_clean() {
    let world = World::new();
    world.file("a.js", "var a = 1\nvar b = 2\n");
    world.file("b.js", "var c\n");
    let run = run_offline(&world, "fix.js", &["--args", r#"{"command": "! grep -Hn -m1 var *.js"}"#]);
    assert_eq!(run.ok().json(), json!({ "clean": true, "problems": [2, 1, 0], "left": {} }));
    assert_eq!(world.text("a.js"), "const a = 1\nconst b = 2\n");
    run_offline(&world, "fix.js", &["--args", r#"{"command": "no-such-linter"}"#]).exits(1);
}

#[test]
fn fix_keeps_to_the_chosen_files() {
    let world = World::new();
    world.file("a.js", "var a = 1\n");
    world.file("b.js", "var b = 1\n");
    let flags = ["--args", r#"{"command": "! grep -Hn var *.js"}"#, "--files", "a.js"];
    assert_eq!(run_offline(&world, "fix.js", &flags).ok().json()["problems"], json!([1, 0]));
    assert_eq!(world.text("b.js"), "var b = 1\n");
}

#[test]
fn review_keeps_a_finding_whose_refuter_failed() {
    let world = World::new();
    world.model.answers(|request| {
        let prompt = request.prompt();
        if prompt.starts_with("Review") {
            let claims = if file_of(request) == "src/a.js" { &["SOLID", "BOGUS", "MURKY"][..] } else { &[] };
            let finding = |claim| json!({ "line": 1, "severity": "high", "summary": claim });
            answer(json!({ "findings": claims.iter().map(finding).collect::<Vec<_>>() }))
        } else if prompt.contains("MURKY") {
            status(400, "refused")
        } else {
            answer(json!({ "real": prompt.contains("SOLID") }))
        }
    });
    let report = run_example(&world, "review.js").exits(3).json();
    let claims = ["confirmed", "refuted", "undecided"].map(|verdict| &report[verdict][0]["claim"]);
    assert_eq!(claims, ["SOLID", "BOGUS", "MURKY"]);
    let finding = |summary| json!({ "file": "src/a.js", "line": 1, "severity": "high", "summary": summary });
    assert_eq!(report["findings"], json!([finding("SOLID"), finding("MURKY")]));
}

#[test]
fn review_reads_the_diff_of_an_old_file_and_the_whole_of_a_new_one() {
    let world = World::new();
    world.file("[a].js", "// TODO: old\n");
    world.file("a.js", "\n");
    for line in ["init -q", "add .", "commit -qm start"] {
        world.git(line);
    }
    world.file("[a].js", "// TODO: old\neval(text)\n");
    world.file("a.js", "// TODO: old\n");
    world.file("new.js", "// TODO\n");
    let review = |since: &str| {
        let args = json!({ "since": since, "files": ["new.js", "[a].js"] }).to_string();
        run_offline(&world, "review.js", &["--args", &args])
    };
    let report = review("HEAD").ok().json();
    let places: Vec<_> = report["findings"]
        .as_array()
        .unwrap()
        .iter()
        .map(|found| json!([found["file"], found["line"]]))
        .collect();
    assert_eq!(places, [json!(["[a].js", 2]), json!(["new.js", 1])]);
    review("absent").exits(1).stderr.has("git diff failed");
}

#[test]
fn the_offline_audit_needs_no_key_and_reads_every_page() {
    let world = World::native().env("DEEPSEEK_API_KEY", "").confined();
    world.file("src/clean.rs", "fn main() {}\n");
    world.file("src/long.rs", format!("// TODO\r\n{}unsafe {{ run() }}\r\n", "// filler\r\n".repeat(4500)));
    world.file("src/binary.rs", [0, 1, 2]);
    let report = run_offline(&world, "audit.js", &["--files", "src/**/*.rs"]).exits(3).json();

    assert_eq!(report["counts"], json!({ "high": 0, "medium": 1, "low": 1 }));
    assert_eq!([&report["findings"][0]["line"], &report["findings"][1]["line"]], [4502, 1]);
    assert_eq!((&report["audited"], &report["failed"]), (&json!(2), &json!(["src/binary.rs"])));
    assert!(world.model.requests().is_empty());
}
