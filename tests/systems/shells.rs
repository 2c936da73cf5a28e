//! Which shell an agent and a script get. These tests need no PowerShell.

use serde_json::{Value, json};

use crate::support::*;

const PLATFORM: &str = if cfg!(windows) { "pwsh" } else { "bash" };
const BOTH: &str = "[{ id: tool-bash, disabled: false }, { id: tool-pwsh, disabled: false }]";

fn shells_offered(world: &World) -> Vec<String> {
    let request = world.model.requests().pop().unwrap();
    request
        .tool_names()
        .into_iter()
        .filter(|name| ["bash", "pwsh"].contains(name))
        .map(String::from)
        .collect()
}

/// With no PowerShell 7 on the `PATH` or in its usual place.
fn without_pwsh() -> World {
    let world = World::native();
    let empty = world.path("").display().to_string();
    world.env("PATH", &empty).env("ProgramFiles", &empty)
}

#[track_caller]
fn answer(world: &World, command: impl Into<Value>) -> Value {
    world.workflow(&format!("return agent({{ run: {} }})", command.into()), &[]).ok().json()
}

#[test]
fn each_shipped_preset_offers_the_shell_of_this_system() {
    let world = World::native();
    world.model.answers(|_| done());
    for preset in ["standard", "minimal", "readonly", "verified"] {
        world.run(&["headless", "--preset", preset, "Go."]).ok();
        assert_eq!(shells_offered(&world), [PLATFORM], "{preset}");
    }
}

#[test]
fn an_expression_about_the_platform_means_the_same_however_it_is_written() {
    for (expression, is_disabled) in [
        ("process.platform === 'win32'", cfg!(windows)),
        ("process.platform !== 'linux'", !cfg!(target_os = "linux")),
        ("process.platform === 'darwin'", cfg!(target_os = "macos")),
        ("process.platform==='win32'", cfg!(windows)),
        ("process.platform === 'win32' || true", true),
    ] {
        let world = World::native().patch(&format!("- id: tool-{PLATFORM}\n  disabled: !!js {expression}"));
        world.turn([done()]).ok();
        assert_eq!(shells_offered(&world).is_empty(), is_disabled, "{expression}");
    }
}

#[test]
fn an_agent_type_that_names_bash_means_both_shells() {
    for (keys, offered) in [
        ("tools: Bash", &["bash", "pwsh"][..]),
        ("tools: Read", &[]),
        ("disallowedTools: Bash", &[]),
        ("disallowedTools: Bash(rm:*)", &[]),
        ("disallowedTools: PowerShell", &["bash"]),
    ] {
        let world = World::native().patch(BOTH);
        world.model.answers(|_| done());
        world.file(".claude/agents/helper.md", format!("---\n{keys}\n---\nHelp."));
        world.workflow("return agent('Go', { agentType: 'helper' })", &[]).ok();
        assert_eq!(shells_offered(&world), offered, "{keys}");
    }
}

#[test]
fn a_guard_sees_a_scripts_command_as_a_call_of_pwsh() {
    let world = World::native();
    let source = "export const inject = ['tools']
        export const apply = ctx => void ctx.tools.guard(exec => `refused ${exec.name}: ${exec.arguments.command}`)";
    let patch = json!([
        { "id": "tool-bash", "disabled": true },
        { "id": "tool-pwsh", "disabled": false },
        { "insert": [{ "id": "guard", "name": world.file("../guard.mjs", source) }] },
    ]);
    let world = world.patch(&patch.to_string());
    let run = world.workflow(r#"return agent({ run: ['my tool', 'a.js', "it's; $x"] })"#, &[]);
    run.stderr.has("refused pwsh: & 'my tool' a.js 'it''s; $x'");
}

#[test]
fn a_missing_program_in_a_list_exits_with_127() {
    let world =
        World::native().patch("[{ id: tool-bash, disabled: true }, { id: tool-pwsh, disabled: false }]");
    let answer = answer(&world, ["no-such-program", "x"]);
    assert_eq!(answer["exitCode"], 127);
    assert!(answer["stderr"].as_str().unwrap().contains("no-such-program"), "{answer}");
}

#[test]
#[cfg(unix)]
fn without_powershell_the_tool_says_what_to_install() {
    let [result] = without_pwsh().patch(BOTH).calls([call("pwsh", json!({ "command": "echo hi" }))]);
    result.has("install PowerShell 7");
}

#[test]
#[cfg(windows)]
#[ignore = "needs a Windows with no Windows PowerShell, as Wine is"]
fn without_powershell_a_script_gets_cmd() {
    let world = without_pwsh();
    let quoted = answer(&world, "echo \"a & b\"\nexit 3");
    assert_eq!((&quoted["stdout"], &quoted["exitCode"]), (&json!("\"a & b\"\r\n"), &json!(3)));
    for failing in ["no-such-program", "cmd /c exit 2 && echo next"] {
        assert_ne!(answer(&world, failing)["exitCode"], 0, "{failing}");
    }
}

#[test]
#[cfg(windows)]
fn the_bash_that_starts_wsl_is_never_taken() {
    let world = without_pwsh().patch(BOTH);
    let stub = world.file("Microsoft/WindowsApps/bash.exe", "");
    let [result] = world.env("PATH", stub.parent().unwrap().to_str().unwrap()).calls([bash("echo hi")]);
    result.has("install Git for Windows");
}

#[test]
#[cfg(unix)]
fn a_standing_approval_follows_the_quoting_of_its_own_shell() {
    let world = World::native();
    let patch = "[{ id: tool-pwsh, disabled: false }, { id: bash-sandbox, config: { pwshPath: echo } }]";
    world.file("../dsh/qdsh/cordis.patch.yml", patch);
    let asking = [("pwsh", "git status @rest"), ("pwsh", "git 'status'"), ("bash", "git status -b")];
    let calls = [("pwsh", "git status"), ("pwsh", r"git status -s src\a")].into_iter().chain(asking);
    let escalated = calls.map(|(tool, command)| {
        let arguments =
            json!({ "command": command, "sandbox_permissions": "danger-full-access", "justification": "Needed" });
        call(tool, arguments)
    });
    world.model.steps(escalated.chain([done()]).collect::<Vec<_>>());
    let chat = Terminal::open(&world, 100, &[]);
    chat.say("Go");
    chat.prompts("[y/a/N]").has("a allows `git status …`");
    chat.enter("a");
    for (_, command) in asking {
        chat.shows(&format!("command: {command}"));
        chat.prompts("/N]");
        chat.enter("n");
    }
    chat.prompts("done\n\n>");
}
