//! The flags that choose a run's files.

use serde_json::{Value, json};

use crate::support::*;

const FILES: &str = "return args.files";
const EACH: &str = "return pipeline(args.files, file => agent(file))";

fn with_files(names: &[&str]) -> World {
    let world = World::new();
    for name in names {
        world.file(name, name);
    }
    world.file("../flow.js", FILES);
    world
}

fn commit(world: &World) {
    world.git("add .");
    world.git("commit -m change");
}

/// The arguments that run `flow.js`. The flags are split at their spaces.
fn flow(flags: &str) -> Vec<&str> {
    ["workflow", "run", "../flow.js"].into_iter().chain(flags.split(' ')).collect()
}

#[track_caller]
fn selected(world: &World, flags: &str) -> Value {
    world.run(&flow(flags)).ok().json()
}

#[test]
fn one_file_is_never_two() {
    let world = with_files(&["src/a", "src/b", "../outside"]);
    symlink("src", world.path("alias")).unwrap();
    symlink("src/a", world.path("link")).unwrap();
    let (absolute, outside) = (world.path("src/*"), world.path("../outside"));
    let spellings =
        ["link", ".", "./src//a", "src/../src/b", "alias/*", "../workspace/src", absolute.to_str().unwrap()];
    let flags: Vec<_> = spellings.iter().flat_map(|&pattern| ["--files", pattern]).collect();
    assert_eq!(world.workflow(FILES, &flags).ok().json(), json!(["src/a", "src/b"]));
    assert_eq!(world.workflow(FILES, &["--files", spellings[6]]).ok().json(), json!(["src/a", "src/b"]));
    let run = world.workflow(FILES, &["--files", "../outside", "--files", outside.to_str().unwrap()]);
    assert_eq!(run.ok().json().as_array().unwrap().len(), 1);
}

#[test]
fn files_and_folders_can_be_left_out() {
    let world = with_files(&["a.md", "src/[id].js", "src/i.js", "src/gen/b.js"]);
    for (flags, expected) in [
        ("--files !**/gen --files src", json!(["src/[id].js", "src/i.js"])),
        ("--files src --files !./src/gen/", json!(["src/[id].js", "src/i.js"])),
        ("--files !src/[id].js", json!(["a.md", "src/gen/b.js", "src/i.js"])),
        ("--files !../workspace/**/*.js", json!(["a.md"])),
        ("--files a.md --files !*", json!([])),
    ] {
        assert_eq!(selected(&world, flags), expected, "{flags}");
    }
    world.run(&flow("--files src --files !*.js")).ok().stderr.has("'!*.js' leaves nothing out");
}

#[test]
fn flags_that_select_nothing_sensible_are_refused() {
    let world = with_files(&["a"]);
    for (flags, cause) in [
        ("--files=", "empty pattern"),
        ("--files a --files !", "empty pattern"),
        ("--files a --files ![", "unclosed"),
        ("--since=", "names no commit"),
        ("--since=--output=made", "names no commit"),
        ("--since main...HEAD", "one branch"),
        ("--since main", "needs git"),
        ("--shard 1/2", "add --files"),
        ("--sample 2", "add --files"),
        ("--files a --shard 0/2", "count from 1"),
        ("--files a --shard 3/2", "expected K/N"),
        ("--files a --sample 0", "--sample"),
        ("--files-from - --args @-", "both read stdin"),
        #[cfg(unix)]
        ("--files-from /dev/zero", "32 MiB"),
        ("--files a --args []", "must be an object"),
    ] {
        world
            .spawn_with(
                "GIT_CEILING_DIRECTORIES",
                canonical(world.path("..")).to_str().unwrap(),
                &flow(flags),
            )
            .wait()
            .exits(2)
            .stderr
            .has(cause);
    }
}

#[test]
fn a_list_reads_the_same_however_it_was_written() {
    let world = with_files(&["src/a b", "src/新", "other"]);
    let utf16 = "\u{FEFF}src/a b\r\nsrc/新".encode_utf16().flat_map(u16::to_le_bytes).collect();
    let lists: [Vec<u8>; 8] = [
        "src/a b\r\rsrc/新\r".into(),
        "src/a b\rsrc/新\n".into(),
        "\u{FEFF}src/新\r\n\r\n ./src/a b \r\nsrc/新".into(),
        "src/a b\0src/新\0".into(),
        ".\\src\\a b\nsrc\\新\n".into(),
        "\"src/a b\"\n\"src/\\346\\226\\260\"\n".into(),
        format!("{}\nsrc/../src/新", world.path("src/a b").display()).into(),
        utf16,
    ];
    for list in lists {
        world.file("../list", list);
        assert_eq!(selected(&world, "--files-from ../list"), json!(["src/a b", "src/新"]));
    }
    let piped = world.spawn_reading("../list", &flow("--files-from - --files !**/新")).wait();
    assert_eq!(piped.ok().json(), json!(["src/a b"]));
    assert_eq!(selected(&world, "--files-from ../list --files other"), json!([]));
    assert_eq!(selected(&world, "--files-from -"), json!([]));
}

#[test]
fn an_entry_that_is_no_file_is_named() {
    let world = with_files(&["src/a"]);
    for (list, cause) in [
        ("src/a\n\ngone\n", "list:3: `gone` is not a file"),
        ("src\n", "list:1: `src` is a folder"),
        ("src/a\0gone", "entry 2: `gone`"),
        (&"x".repeat(20_000), "too long"),
    ] {
        world.file("list", list);
        world.run(&flow("--files-from list")).exits(2).stderr.has(cause);
    }
}

#[test]
fn args_can_come_from_stdin() {
    let world = with_files(&[]);
    world.file("args", "\u{FEFF}{\"files\": [1]}\r\n");
    assert_eq!(world.spawn_reading("args", &flow("--args @-")).wait().ok().json(), json!([1]));
    world.run(&flow("--args @-")).exits(2).stderr.has_location("stdin:1");
}

#[test]
fn since_gives_this_branchs_changes_below_the_workspace() {
    let world = with_files(&["app/edited", "app/gone", "app/old", "app/theirs", "app/touched", "app/dirty"]);
    world.git("init -b main");
    world.file(".gitignore", "*.log");
    commit(&world);
    let base = world.git("rev-parse HEAD");
    world.file("app/theirs", "theirs");
    commit(&world);
    world.git("checkout -b work HEAD~");
    assert_eq!(selected(&world, "--since main"), json!([]));

    world.git("mv app/old app/renamed");
    world.git("rm app/gone");
    for name in ["app/edited", "top"] {
        world.file(name, "new");
    }
    commit(&world);
    for name in ["app/dirty", "app/新 file", "app/debug.log"] {
        world.file(name, "new");
    }
    let touched = std::fs::File::options().write(true).open(world.path("app/touched")).unwrap();
    touched.set_modified(std::time::UNIX_EPOCH + std::time::Duration::from_secs(1 << 29)).unwrap();
    drop(touched);
    let run = world.spawn_in("app", &["workflow", "run", "../../flow.js", "--since", "main"]).wait();
    assert_eq!(run.ok().json(), json!(["dirty", "edited", "renamed", "新 file"]));
    assert_eq!(selected(&world, "--since main --files app/*d --files !**/renamed"), json!(["app/edited"]));
    world.run(&flow("--since main --files *.rs")).ok().stderr.has("no file matches");
    for _ in 0..2 {
        let run = world
            .spawn_with("DSH_HOME", world.path("state").to_str().unwrap(), &flow("--since HEAD --files !app"))
            .wait();
        assert_eq!(run.ok().json(), json!([]));
    }
    assert_eq!(world.workflow("return args.since", &["--since", "main"]).ok().json(), base);
}

#[test]
fn since_says_what_a_clone_lacks() {
    let world = with_files(&["a"]);
    world.git("init -b main");
    commit(&world);
    world.git("checkout -b work");
    world.file("a", "new");
    commit(&world);
    world.git("clone --no-local --depth 1 --no-single-branch . ../shallow");
    for (flags, fix) in [
        ("--since main", "did you mean `origin/main`"),
        ("--since origin/main", "fetch-depth: 0"),
        ("--since origin/other", "fetch-depth: 0"),
    ] {
        world.spawn_in("../shallow", &flow(flags)).wait().exits(2).stderr.has(fix);
    }
    world.git("-C ../shallow fetch --deepen 1");
    assert_eq!(world.spawn_in("../shallow", &flow("--since origin/main")).wait().ok().json(), json!(["a"]));
}

/// The expected parts follow from the formula in the manual, which must hold across releases.
#[test]
fn a_files_shard_depends_on_its_name_alone() {
    let world = with_files(&["a", "b", "c", "d", "e", "f"]);
    let shards = [1, 2, 3].map(|number| selected(&world, &format!("--files . --shard {number}/3")));
    assert_eq!(json!(shards), json!([["f"], ["a", "b"], ["c", "d", "e"]]));
}

#[test]
fn a_sample_spans_the_sizes_and_its_command_pays_only_for_the_rest() {
    let world = World::new();
    for index in 0..40 {
        world.file(&format!("src/{index:02}"), "x".repeat(index));
    }
    world.model.answers(|request| text(request.prompt()).usage(90, 0, 10));
    let first = world.workflow(EACH, &["--files", "src/*", "--sample", "4", "--run-id=try"]);
    first.ok().stderr.has("40 files would take about").has("4,000 tokens and 40 agents, in ");
    let names: Vec<String> = serde_json::from_value(first.json()).unwrap();
    assert_eq!(names, ["src/04", "src/14", "src/24", "src/34"]);

    let again = world.workflow(EACH, &["--files", "src/*", "--sample=4", "--reuse", "--max-agents", "9"]);
    again.ok().stderr.has("4,000 tokens and 40 agents\n").has("--max-agents 80 --reuse");
    assert_eq!((again.json(), world.model.count()), (first.json(), 4));

    let command = first.stderr.split("to run them all: ").nth(1).unwrap();
    let words = shlex::split(command).unwrap();
    world.run(&words[1..].iter().map(String::as_str).collect::<Vec<_>>()).ok();
    assert_eq!(world.model.count(), 40);
}

#[test]
fn a_sample_projects_dollars_whether_or_not_it_was_reused() {
    let world = with_files(&["a", "b", "c", "d", "e", "f"]);
    let models = json!([{ "id": "m", "cost": { "input": 100, "output": 400 } }]);
    let gate = json!({ "api": "openai-completions", "baseURL": world.model.url(), "models": models });
    world.file("../dsh/settings.yaml", json!({ "llm-pi-ai": { "providers": { "gate": gate } } }).to_string());
    world.model.steps([done().usage(6000, 0, 1000)]);
    for _ in 0..2 {
        let run = world.workflow(EACH, &["--model", "gate/m", "--files", ".", "--sample", "2", "--reuse"]);
        run.ok().stderr.has("6 files would take about $6.00, 42,000 tokens");
    }
    assert_eq!(world.model.count(), 2);
}
