//! Plugins write their settings into the file that the user and dsh edit too.

use serde_json::json;

use super::{probe_with, use_probe, with_plugin};
use crate::support::*;

const FILE: &str = "../dsh/settings.yaml";

/// Registers the namespace `tea` as `mine`, before `body`.
fn with_tea(body: &str) -> World {
    let register = "const { default: z } = await import('@deepseek-ai/schemastery')
        const schema = z.object({ size: z.number().default(1), token: z.string().role('secret'), more: z.any() })
        const mine = ctx.settings.register('tea', schema)
        const shown = () => ctx.settings.describe({ redactSecrets: true })[0]\n";
    with_plugin(World::new(), "settings agentDefaultModel", &format!("{register}{body}"))
}

#[test]
fn a_write_changes_only_its_own_lines_and_tells_the_watchers() {
    let world = with_tea(
        "const seen = []
         mine.watch((next, previous) => seen.push([previous.size, next.size]))
         ctx.on('settings/updated', (ns, _next, _previous, source) => seen.push(`${ns} ${source}`))
         probe(async () => {
           await mine.update({ size: 3, more: { none: null, list: [1] } })
           await ctx.settings.mutate('tea', [{ op: 'unset', path: ['more', 'list'] }], 1)
           const { revision, user, secrets } = shown()
           return [seen, revision, user, secrets]
         })",
    );
    let before =
        "\u{feff}# mine\r\ntea:\r\n  size: 2  # cups\r\n  token: 'T'\r\nui-theme:\r\n  scale: 1.0\r\n";
    let path = world.file(FILE, before);
    let seen = json!(["tea update", [2, 3], "tea update", [3, 3]]);
    let user = json!({ "size": 3, "more": { "none": null } });
    assert_eq!(probe_with(&world, |_| done()), json!([seen, 2, user, [{ "path": ["token"], "set": true }]]));
    let after = before.replace("2  #", "3  #").replace("'T'\r\n", "'T'\r\n  more:\r\n    none: null\r\n");
    assert_eq!(std::fs::read_to_string(path).unwrap(), after);
    assert!(!world.exists("../dsh/settings.yaml.lock"));
}

#[test]
fn a_refused_write_leaves_the_file_as_it_was() {
    let world = with_tea(
        "const fs = await import('node:fs')
         const near = ctx.settings.register('permissions', z.any())
         probe(async () => {
           const { revision } = shown()
           fs.writeFileSync(ctx.settings.documentPath, 'tea: { size: 5 }\\n')
           return [
             await code(() => ctx.settings.update('tea', { size: 9 }, revision)), mine.get().size,
             await code(() => ctx.settings.update('permission', { defaultPreset: 'danger-full-access' })),
             await code(() => ctx.agentDefaultModel.saveSelection({ provider: 'nobody', model: 'm' })),
             await code(() => mine.update({ size: 'big' })), await code(() => mine.update({ more: new Date() })),
             await code(() => ctx.settings.replace('other', {})), await code(() => near.update({ a: 1 })),
           ]
         })",
    );
    let results = probe_with(&world, |_| done());
    let (codes, messages) = results.as_array().unwrap().split_at(4);
    assert_eq!(json!(codes), json!(["SETTINGS_CONFLICT", 5, "SETTINGS_READ_ONLY", "NO_ADAPTER"]));
    for (message, cause) in messages.iter().zip(["size", "JSON", "registered", "did you mean"]) {
        message.to_string().has(cause);
    }
    assert_eq!(world.text(FILE), "tea: { size: 5 }\n");
}

#[test]
fn processes_that_write_at_once_lose_nothing() {
    let world =
        with_tea("for (let n = 0; n < 8; n++) await mine.update({ more: { [`k${process.pid}-${n}`]: n } })");
    // A lock that a killed qdsh left behind.
    world.file("../dsh/settings.yaml.lock", "1\nqdsh\n");
    world.model.answers(|_| done());
    for running in [(); 3].map(|()| world.spawn(&["headless", "Do the task."])) {
        running.wait().ok();
    }
    assert_eq!(world.text(FILE).lines().filter(|line| line.starts_with("    k")).count(), 24);
}

#[test]
fn a_lock_that_a_kill_left_empty_stops_no_write() {
    let world = with_tea("await mine.update({ size: 2 })");
    world.file("../dsh/settings.yaml.lock", "");
    world.model.answers(|_| done());
    world.headless().ok();
    world.text(FILE).has("size: 2");
    assert!(!world.exists("../dsh/settings.yaml.lock"));
}

#[test]
fn a_saved_default_model_serves_the_next_run() {
    let world = with_tea(
        "probe(async () => {
           await ctx.agentDefaultModel.saveSelection({ ...ctx.agentDefaultModel.currentSelection(), model: 'chosen' })
           return [ctx.agentDefaultModel.currentSelection().model]
         })",
    );
    world.file(FILE, "# mine\n");
    assert_eq!(world.turn([use_probe(), echo()]).ok().json(), json!(["chosen"]));
    world.text(FILE).has("# mine\nagent-default-model:\n");
    world.turn([done()]).ok();
    assert_eq!(world.model.requests().last().unwrap().body["model"], "chosen");
}

#[test]
fn a_server_restarts_plugins_for_the_users_edits_but_not_for_their_own() {
    let world = with_tea("await mine.update({ size: mine.get().size + 1 })");
    world.file("../dsh/cordis.patch.yml", world.text("../patch-0.yml"));
    let page = Page::start(&world);
    let after_two_requests = || {
        page.get("/api/settings");
        page.get("/api/settings");
        world.text(FILE)
    };
    assert_eq!(after_two_requests(), "tea:\n  size: 2\n");
    world.file(FILE, "tea:\n  size: 7\n");
    assert_eq!(after_two_requests(), "tea:\n  size: 8\n");
}

#[test]
fn a_file_in_braces_keeps_its_comments_or_is_not_written() {
    let world = with_tea("probe(async () => [await code(() => mine.update({ size: 2 }))])");
    world.file(FILE, "# above\n{}\n");
    assert_eq!(probe_with(&world, |_| done()), json!([null]));
    world.text(FILE).has("# above\n{\n").has("2");
    let commented = "{\n  tea: { size: 1 } # why\n}\n";
    world.file(FILE, commented);
    probe_with(&world, |_| done()).to_string().has("change it in an editor");
    assert_eq!(world.text(FILE), commented);
}
