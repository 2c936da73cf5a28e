//! `--fail-on`, `--sarif` and `--raw`.

use std::collections::HashSet;

use serde_json::{Value, json};

use crate::support::*;

const SARIF: [&str; 2] = ["--sarif", "out.sarif"];

fn finding(file: &str, line: u32, severity: &str, summary: &str) -> Value {
    json!({ "file": file, "line": line, "severity": severity, "summary": summary })
}

fn returning(findings: &[Value]) -> String {
    format!("return {}", json!({ "findings": findings }))
}

fn sarif_run(world: &World, name: &str) -> Value {
    serde_json::from_str::<Value>(&world.text(name)).unwrap()["runs"][0].take()
}

fn fingerprints(world: &World, findings: &[Value]) -> Vec<String> {
    world.workflow(&returning(findings), &SARIF).ok();
    let run = sarif_run(world, "out.sarif");
    let results = run["results"].as_array().unwrap().iter();
    results.map(|result| result["partialFingerprints"]["qdsh/v1"].as_str().unwrap().to_owned()).collect()
}

#[test]
fn a_finding_at_the_level_or_above_fails_the_run_and_is_still_printed() {
    let (world, script) = (World::new(), returning(&[finding("a.js", 1, "Medium", "Leaks")]));
    for (level, code) in [("low", 4), ("MEDIUM", 4), ("high", 0)] {
        let result = world.workflow(&script, &["--fail-on", level]).exits(code).json();
        assert_eq!(result["findings"][0]["summary"], "Leaks");
    }
    world.workflow(&returning(&[]), &["--fail-on", "low"]).ok();
    world.workflow(&script, &["--fail-on", "severe"]).exits(2).stderr.has("low, medium, high");
}

#[test]
fn findings_that_cannot_be_read_never_pass_and_never_look_clean() {
    let world = World::new();
    for (result, cause) in [
        ("{ issues: [] }", "no list `findings`"),
        ("'all is well'", "no list `findings`"),
        ("{ findings: [null] }", "findings[0] is null"),
        ("{ findings: [{ severity: 'critical', summary: 'x' }] }", r#"findings[0].severity is "critical""#),
        ("{ findings: [{ summary: 'x' }] }", "findings[0].severity is missing"),
        ("{ findings: [{ severity: 'low', summary: 'x', line: -1 }] }", "findings[0].line is -1"),
    ] {
        for flags in [["--fail-on", "high"], SARIF] {
            let run = world.workflow(&format!("return {result}"), &flags);
            run.exits(1).stderr.has(cause);
            assert!(!run.json().is_null());
        }
        let run = sarif_run(&world, "out.sarif");
        assert_eq!(
            (run.get("results"), &run["invocations"][0]["executionSuccessful"]),
            (None, &json!(false))
        );
    }
}

#[test]
fn a_partial_run_is_marked_and_a_finding_wins_over_it() {
    let world = World::new();
    world.model.answers(|_| status(400, "refused"));
    let script =
        format!("await agent('go', {{ label: 'b.js' }}); {}", returning(&[finding("a.js", 1, "low", "x")]));
    world.workflow(&script, &["--fail-on", "high"]).exits(3);
    world.workflow(&script, &["--fail-on", "low", "--sarif", "out.sarif"]).exits(4);
    let run = sarif_run(&world, "out.sarif");
    assert_eq!(
        (&run["invocations"][0]["executionSuccessful"], &run["results"][0]["level"]),
        (&json!(false), &json!("note"))
    );
    run["invocations"].to_string().has("partial").has("b.js");
}

#[test]
fn uris_are_encoded_and_start_at_the_root_of_the_repository() {
    let world = World::new();
    let absolute = world.file("app/c.js", "");
    let (elsewhere, uri) = match cfg!(windows) {
        true => ("Y:/elsewhere/d.js", "file:///Y:/elsewhere/d.js"),
        false => ("/elsewhere/d.js", "file:///elsewhere/d.js"),
    };
    let files = ["./a b+#?%.js", "../lib/[id]:é.js", absolute.to_str().unwrap(), elsewhere];
    let mut findings =
        files.map(|file| finding(file, 0, "high", "See [this](https://example.com) and {0}")).to_vec();
    findings.push(json!({ "severity": "low", "summary": "No licence" }));
    world.file("flow.js", returning(&findings));
    world.spawn_in("app", &["workflow", "run", "../flow.js", "--sarif", "out.sarif"]).wait().ok();

    let run = sarif_run(&world, "app/out.sarif");
    let place = |index: usize| &run["results"][index]["locations"][0]["physicalLocation"];
    assert_eq!(
        [0, 1, 2, 3].map(|index| &place(index)["artifactLocation"]["uri"]),
        ["app/a%20b%2B%23%3F%25.js", "lib/%5Bid%5D%3A%C3%A9.js", "app/c.js", uri]
    );
    assert_eq!((place(0).get("region"), &run["results"][4]["locations"]), (None, &json!([])));
    assert_eq!(run["results"][0]["message"]["text"], "See [this] (https://example.com) and {{0}}");
    assert_eq!(run["invocations"][0]["executionSuccessful"], true);
}

#[test]
fn fingerprints_differ_and_outlast_moved_lines_new_words_and_another_order() {
    let world = World::new();
    let findings = |moved: u32, word: &str| {
        let in_file = [
            ("a.js", 1, "Evaluates"),
            ("a.js", 1, "Leaks"),
            ("a.js", 2, "Leaks"),
            ("a.js", 3, "Leaks"),
            ("b.js", 1, "Leaks"),
        ];
        let in_file = in_file
            .map(|(file, line, summary)| finding(file, line + moved, "low", &format!("{summary} {word}")));
        let no_file = ["One", "Two", "Two"].map(|summary| finding("gone.js", 1 + moved, "low", summary));
        [&no_file[..], &in_file[..]].concat()
    };
    let save = |text: &str| drop(["a.js", "b.js"].map(|name| world.file(name, text)));
    save("eval(a)\nopen(b)\neval(a)\n");
    let before = fingerprints(&world, &findings(0, "input"));
    assert_eq!(HashSet::<_>::from_iter(&before).len(), 8);

    save("\u{feff}// new\r\n{\r\n  eval(a)\r\n  open(b)\r\n  eval(a)\r\n}\r\n");
    let mut later = findings(2, "data");
    later[3..].reverse();
    let mut after = fingerprints(&world, &later);
    after[3..].reverse();
    assert_eq!(after, before);
}

#[test]
fn a_sarif_path_that_cannot_be_written_is_refused_before_any_request() {
    let world = World::new();
    world.file("folder/kept", "");
    for path in ["no/such.sarif", "folder", "folder/kept/out.sarif", ""] {
        world.workflow("await agent('go')", &["--sarif", path]).exits(2).stderr.has("--sarif");
    }
    assert_eq!(world.model.count(), 0);
    assert!(world.exists("folder/kept"));
}

#[test]
fn resume_keeps_the_gates_and_can_change_them() {
    let world = World::new();
    world.model.answers(|_| done());
    world.file("my.sarif", "from an earlier run");
    let script =
        format!("await agent('a'); await agent('b'); {}", returning(&[finding("a.js", 1, "low", "x")]));
    let flags = ["--run-id", "r", "--max-agents", "1", "--fail-on", "low", "--sarif", "my.sarif", "--raw"];
    world.workflow(&script, &flags).exits(1).stderr.has("resume r --max-agents 2 --raw\n");
    assert_eq!(sarif_run(&world, "my.sarif").get("results"), None);

    let resume =
        |flags: &[&str]| world.spawn_in("../home", &[&["workflow", "resume", "r"], flags].concat()).wait();
    resume(&["--max-agents", "2"]).exits(4);
    assert_eq!(sarif_run(&world, "my.sarif")["results"][0]["level"], "note");
    resume(&["--fail-on", "high", "--sarif", "here.sarif"]).ok();
    assert!(world.exists("../home/here.sarif"));
    assert_eq!(world.model.count(), 2);

    let record = "../dsh/qdsh/runs/r/gates.json";
    world.file(record, world.text(record).replace("\"version\":1", "\"version\":99"));
    resume(&[]).exits(1).stderr.has("gates.json:1").has("newer qdsh");
}

#[test]
fn a_dry_run_refuses_the_gates_and_honours_raw() {
    let world = World::new();
    for [flag, value] in [["--fail-on", "low"], SARIF] {
        world.workflow(&returning(&[]), &["--dry-run", flag, value]).exits(2).stderr.has(flag);
    }
    assert_eq!(world.workflow("return 'a'", &["--dry-run", "--raw"]).ok().stdout, "a\n");
}

#[test]
fn raw_prints_a_text_as_it_is_and_anything_else_as_json() {
    let world = World::new();
    for (result, printed) in
        [(r#"'# "A"\nb'"#, "# \"A\"\nb\n"), (r"'a\n'", "a\n"), ("['a']", "[\n  \"a\"\n]\n")]
    {
        assert_eq!(world.workflow(&format!("return {result}"), &["--raw"]).ok().stdout, printed);
    }
}

#[test]
fn the_log_of_an_earlier_run_is_not_among_the_files() {
    let world = World::new();
    world.file("a.js", "");
    world.file("out.sarif", "from an earlier run");
    let run = world.workflow("return { ...args, findings: [] }", &["--files", "*", "--sarif", "out.sarif"]);
    assert_eq!(run.ok().json()["files"], json!(["a.js"]));
}
