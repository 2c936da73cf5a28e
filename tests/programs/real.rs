//! The makers' own programs, against the fake model. `.ci/linux` installs them, and runs these with no network.
#![cfg(target_os = "linux")]

use serde_json::json;

use super::{delegate_steps, rows};
use crate::support::*;

const ESCAPE: &str = "echo made > made.txt; echo > ../escaped.txt; cat made.txt";

#[test]
#[ignore = "needs `codex` on the PATH"]
fn codex_works_in_the_sandbox_and_stays_read_only_unless_its_settings_say_otherwise() {
    let world = World::new().patch(&rows("codex", json!({ "env": { "FAKE_KEY": API_KEY } })));
    let settings = format!(
        "model = 'm'\nmodel_provider = 'fake'\ncheck_for_update_on_startup = false\n\
        [model_providers.fake]\nname = 'fake'\nbase_url = '{}/v1'\nenv_key = 'FAKE_KEY'\n",
        world.model.url()
    );
    let steps = || vec![call("exec_command", json!({ "cmd": ESCAPE })), echo()];
    world.file("../home/.codex/config.toml", &settings);
    delegate_steps(&world, &[], steps()).has("made.txt: Permission denied");
    world.file("../home/.codex/config.toml", format!("sandbox_mode = 'workspace-write'\n{settings}"));
    delegate_steps(&world, &[], steps()).has("escaped.txt: Permission denied");
    assert_eq!(world.text("made.txt"), "made\n");
    assert_eq!(std::fs::read_dir(world.path("../home/.codex")).unwrap().count(), 1);
}

#[test]
#[ignore = "needs `claude` on the PATH"]
fn claude_code_works_in_the_sandbox() {
    let world = World::new();
    let env = json!({
        "ANTHROPIC_BASE_URL": world.model.url(), "ANTHROPIC_API_KEY": API_KEY,
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    });
    let world = world.patch(&rows("claude-code", json!({ "args": ["--allowedTools=Bash"], "env": env })));
    let steps = vec![call("Bash", json!({ "command": ESCAPE })), echo()];
    delegate_steps(&world, &[], steps).has("escaped.txt: Permission denied");
    assert_eq!(world.text("made.txt"), "made\n");
}
