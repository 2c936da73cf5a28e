//! The environment of commands: secrets are hidden, programs work, and nothing waits for a person.

use crate::support::*;

#[test]
fn secrets_are_hidden_and_names_that_resemble_them_are_kept() {
    let kept = [
        ("KEYBOARD_LAYOUT", "de"),
        ("TOKENIZERS_PARALLELISM", "off"),
        ("MONKEY_PATCH", "all"),
        ("MAX_TOKENS", "4096"),
        ("SSH_KEY_PATH", "/etc/id"),
    ];
    let hidden = "PGPASSWORD APIKEY COMMONKEY KEYPASS KEYCHAIN_PASS KEYCLOAK_CLIENT_SECRET API_TOKENS GIT_CONFIG_KEY_X";
    let vars = kept.into_iter().chain(hidden.split(' ').map(|name| (name, "hush-hush")));
    let [result] =
        vars.fold(World::new(), |world, (name, value)| world.env(name, value)).calls([bash("env")]);
    result.lacks("hush-hush");
    for (name, value) in kept {
        result.has(&format!("{name}={value}"));
    }
}

#[test]
fn numbered_git_settings_work_without_the_logins_in_them() {
    let world = World::new()
        .env("GIT_CONFIG_COUNT", "3")
        .env("GIT_CONFIG_KEY_0", "url.https://hush-hush@example.invalid/.insteadOf")
        .env("GIT_CONFIG_VALUE_0", "https://example.invalid/")
        .env("GIT_CONFIG_KEY_1", "http.extraHeader")
        .env("GIT_CONFIG_VALUE_1", "Authorization: hush-hush")
        .env("GIT_CONFIG_KEY_2", "core.abbrev")
        .env("GIT_CONFIG_VALUE_2", "12");
    let [abbrev, all] = world.calls([bash("git init -q && git config core.abbrev"), bash("env")]);
    assert_eq!(abbrev, "12");
    all.lacks("hush-hush");
}

#[cfg(unix)]
#[test]
fn no_editor_or_password_dialog_is_opened() {
    let names = ["EDITOR", "VISUAL", "GIT_EDITOR", "GIT_SEQUENCE_EDITOR", "GIT_ASKPASS", "SSH_ASKPASS"];
    let world = names.into_iter().fold(World::new(), |world, name| world.env(name, "../dialog"));
    world.file("../dialog", "#!/bin/sh\ntouch opened\n");
    set_mode(world.path("../dialog"), 0o755);
    let [git, login, tty] = world.calls([
        bash(
            "git init -q && git config user.name n && git config user.email e && git commit --allow-empty -qm one \
             && git commit --allow-empty --amend -q && git rebase -qi --root && git log --format=%s",
        ),
        bash("$EDITOR a; $VISUAL a; echo url=https://example.invalid | git credential fill"),
        bash("read line < /dev/tty"),
    ]);
    git.has("one").lacks("exit code");
    login.has("terminal prompts disabled");
    tty.has("[exit code: 1]");
    assert!(!world.exists("opened"));
}
