//! The `pwsh` tools against a real PowerShell. Run them with `--ignored`.

use serde_json::{Value, json};

use crate::support::*;

/// A program that exits with 7.
const FAIL: &str = if cfg!(windows) { "cmd /c exit 7" } else { "sh -c 'exit 7'" };

fn world() -> World {
    let rows = json!([
        { "id": "bash-sandbox", "disabled": true },
        { "id": "tool-bash", "disabled": true },
        { "id": "pwsh-sandbox", "disabled": false },
        { "id": "tool-pwsh", "disabled": false },
    ]);
    World::native().env("POWERSHELL_TELEMETRY_OPTOUT", "1").patch(&rows.to_string())
}

fn pwsh(command: &str) -> Reply {
    call("pwsh", json!({ "command": command }))
}

#[test]
#[ignore = "needs PowerShell"]
fn a_command_keeps_its_text_and_its_exit_code() {
    let [text, table, syntax] = world().calls([
        pwsh("echo '你好 \"a\\\\\" it''s'\necho \"‘$env:NO_COLOR’\" # a comment"),
        pwsh(&format!("[pscustomobject]@{{ Name = 'row' }}; {FAIL}")),
        pwsh("echo 'open"),
    ]);
    assert_eq!(text.lines().collect::<Vec<_>>(), ["你好 \"a\\\\\" it's", "‘1’"]);
    table.has("row").has("[exit code: 7]");
    syntax.has("[exit code: 1]");
}

#[test]
#[ignore = "needs PowerShell"]
fn a_script_stops_at_the_first_statement_that_fails() {
    let cases = [
        (format!("echo first; {FAIL} # a comment\necho never"), 7),
        ("if ($true) { no-such-program; echo never }".to_owned(), 1),
        ("Get-Item missing; echo never".to_owned(), 1),
        (format!("{FAIL}; if ($LASTEXITCODE -eq 7) {{ echo handled }}"), 0),
    ];
    let commands = Value::from_iter(cases.iter().map(|(command, _)| command.as_str()));
    let script = format!("return pipeline({commands}, run => agent({{ run }}))");
    let answers = world().workflow(&script, &[]).ok().json();
    for (n, (command, code)) in cases.iter().enumerate() {
        assert_eq!(answers[n]["exitCode"], *code, "{command}: {}", answers[n]);
        assert!(!answers[n]["stdout"].as_str().unwrap().contains("never"), "{command}");
    }
}

#[test]
#[ignore = "needs PowerShell"]
fn the_persistent_shell_keeps_its_state_through_errors() {
    let world = world();
    let rows = "- { name: '@deepseek-ai/dsh-terminal-bash', config: { shellDialect: pwsh } }
- { name: '@deepseek-ai/dsh-tool-pwsh-persistent' }";
    world.file("../dsh/.agent-presets/lasting/agent.cordis.yml", rows);
    let set_up = format!("$kept = '你好😀'\nfunction twice($n) {{ 2 * $n }}\n{FAIL}");
    let commands =
        [&*set_up, "echo 'open", "throw 'thrown'", "\"$kept $(twice 21)\"", "exit 3", "\"<$kept>\""];
    world.model.steps([&commands.map(pwsh)[..], &[done()]].concat());
    world.run(&["headless", "--preset", "lasting", "Go."]).ok();
    let [failed, syntax, thrown, kept, exited, fresh] = <[String; 6]>::try_from(world.results()).unwrap();
    failed.has("[exit code: 7]");
    syntax.has("[exit code: 1]").lacks("reset");
    thrown.has("thrown").has("[exit code: 1]");
    assert_eq!(kept, "你好😀 42");
    exited.has("[shell exited: code 3]");
    assert_eq!(fresh, "<>");
}

#[test]
#[ignore = "needs PowerShell and a sandbox"]
fn the_sandbox_confines_it() {
    let world = world();
    let [inside, outside] =
        world.calls([pwsh("Set-Content a.txt in"), pwsh("Set-Content ../home/a.txt out")]);
    assert_eq!(inside, "(no output)");
    outside.has("[exit code: 1]");
    assert!(world.exists("a.txt") && !world.exists("../home/a.txt"));
}
