//! Follows each guide in `docs/guides/` as a reader would, and compares what its commands print with the guide.
//!
//! - A guide runs in one `sh`, so `cd` and `export` last. It starts in an empty folder with no key, with
//!   `qdsh` on the path and the repository at `~/qdsh`.
//! - A code block after a paragraph that ends "save ... as `PATH`:" is written to that path.
//! - In a `console` block, a line that starts with `$ ` is a command, which a final `\` continues. The lines up
//!   to the next command are its stdout and stderr. Blocks in other languages, such as `sh`, are not run.
//! - In that output, `...` stands for any text within a line, or for any lines if it is alone on its line.
//! - A command must succeed, unless the next one is `echo $?`.

use std::fs;
use std::path::Path;
use std::process::Stdio;

use regex::Regex;

use crate::support::{World, canonical, symlink, wait_until};

const REPOSITORY: &str = env!("CARGO_MANIFEST_DIR");

enum Step {
    Save { path: String, text: String },
    Run { command: String, output: String },
}

fn parse(guide: &str) -> Vec<Step> {
    let block = Regex::new(r"(?ms)^```(\w*)\n(.*?)^```$").unwrap();
    let file_name = Regex::new(r"\b[Ss]ave\s[^.]*?\bas\s`([^`]+)`:\s*\z").unwrap();
    let command = Regex::new(r"(?m)^\$ ((?:.*\\\n)*.*)\n").unwrap();
    let mut steps = Vec::new();
    for (found, prose) in block.captures_iter(guide).zip(block.split(guide)) {
        let text = &found[2];
        if &found[1] == "console" {
            assert!(text.starts_with("$ "), "a console block must start with a command:\n{text}");
            let commands = command.captures_iter(text).zip(command.split(text).skip(1));
            steps.extend(
                commands.map(|(found, output)| Step::Run { command: found[1].into(), output: output.into() }),
            );
        } else if let Some(name) = file_name.captures(prose) {
            steps.push(Step::Save { path: name[1].into(), text: text.into() });
        }
    }
    steps
}

fn output_matches(shown: &str, printed: &str) -> bool {
    let line_pattern = |line: &str| match line.trim() {
        "..." => r"(?:.*\n)*".to_owned(),
        _ => line.trim_end().split("...").map(regex::escape).collect::<Vec<_>>().join(".*") + r"\n",
    };
    let pattern: String = shown.lines().map(line_pattern).collect();
    let printed: String = printed.lines().flat_map(|line| [line.trim_end(), "\n"]).collect();
    Regex::new(&format!(r"\A{pattern}\z")).unwrap().is_match(&printed)
}

/// Runs the steps in one shell. Command number N leaves `../steps/N.output` and `../steps/N.status`.
fn run(steps: &[Step]) -> World {
    let world = World::new().env("DEEPSEEK_API_KEY", "");
    symlink(REPOSITORY, world.path("../home/qdsh")).unwrap();
    world.file("../home/.gitconfig", "[user]\nname = Reader\nemail = reader@example.com\n");

    let mut script = String::new();
    for (index, step) in steps.iter().enumerate() {
        script += &match step {
            Step::Save { path, text } => {
                world.file(&format!("../steps/{index}"), text);
                format!("mkdir -p \"$(dirname \"{path}\")\" && cp \"$STEPS/{index}\" \"{path}\" || exit\n")
            }
            // The last `exit` restores `$?` for the next command.
            Step::Run { command, .. } => format!(
                "{{ {command}\n}} > \"$STEPS/{index}.output\" 2>&1\n\
                 last_status=$?; echo $last_status > \"$STEPS/{index}.status\"; (exit $last_status)\n"
            ),
        };
    }
    let binaries = Path::new(env!("CARGO_BIN_EXE_qdsh")).parent().unwrap();
    let mut shell = world
        .command("sh")
        .arg(world.file("../steps/guide.sh", script))
        .env("STEPS", world.path("../steps"))
        .env("PATH", format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap()))
        // Otherwise git would find the checkout that holds the scratch folder.
        .env("GIT_CEILING_DIRECTORIES", canonical(world.path("..")))
        .stdin(Stdio::null())
        .spawn()
        .unwrap();
    wait_until("the guide's commands end", || shell.try_wait().unwrap().is_some());
    world
}

/// Describes each command that does not do what the guide shows.
fn differences(guide: &str) -> Vec<String> {
    let steps = parse(guide);
    if !steps.iter().any(|step| matches!(step, Step::Run { .. })) {
        return vec!["there is no command to run".into()];
    }
    let world = run(&steps);
    let mut differences = Vec::new();
    for (index, step) in steps.iter().enumerate() {
        let Step::Run { command, output } = step else { continue };
        let Ok(status) = fs::read_to_string(world.path(&format!("../steps/{index}.status"))) else {
            differences.push(format!("$ {command}\nThe shell ended before this command did."));
            break;
        };
        let printed = world.text(&format!("../steps/{index}.output"));
        let may_fail =
            matches!(steps.get(index + 1), Some(Step::Run { command, .. }) if command == "echo $?");
        if !output_matches(output, &printed) || (status != "0\n" && !may_fail) {
            differences.push(format!(
                "$ {command}\n--- the guide shows\n{output}--- it printed\n{printed}--- exit status {status}"
            ));
        }
    }
    differences
}

#[test]
fn the_commands_of_each_guide_print_what_it_shows() {
    let entries = fs::read_dir(Path::new(REPOSITORY).join("docs/guides")).unwrap();
    let paths = entries.map(|entry| entry.unwrap().path());
    let guides: Vec<_> = paths.filter(|path| path.extension().is_some_and(|it| it == "md")).collect();
    assert!(!guides.is_empty());
    let mut report = String::new();
    for guide in guides {
        for difference in differences(&fs::read_to_string(&guide).unwrap()) {
            report += &format!("{}:\n{difference}\n", guide.display());
        }
    }
    assert!(report.is_empty(), "{report}");
}

#[test]
fn a_guide_with_wrong_output_or_a_failing_command_is_caught() {
    let count = |commands: &str| {
        differences(&format!("Save this as `a/b`:\n\n```\nx: 10\ny\n```\n\n```console\n{commands}```\n"))
            .len()
    };
    assert_eq!(count("$ cd a\n$ cat \\\n  b\nx: ...\n...\n$ false\n$ echo $?\n1\n"), 0);
    assert_eq!(count("$ cat a/b\nx: 1\ny\n$ cat a/b\ny\nx: 10\n$ cat a/b\nx...\n$ false\n$ exit\n"), 5);
}
