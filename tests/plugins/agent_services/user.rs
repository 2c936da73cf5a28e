//! Services that involve the user: approvals, answers, keys and settings.

use serde_json::json;

use super::*;

#[test]
fn approval_is_refused_when_there_is_no_approver() {
    let seen = probe(
        "approval",
        "probe(async agent => {
           const ask = () => ctx.approval.request({ agent, toolName: 'deploy', reason: 'why' })
           const unanswered = await ask()
           ctx.on('approval/request', ({ toolName, reason }, next) => toolName + reason === 'deploywhy' ? 'allowed-once' : next())
           const answered = await ask()
           ctx.approval.setPolicy(agent, 'never')
           return [unanswered, answered, await ask(), ctx.approval.config.policy, ctx.approval.overrideOf(agent.session)]
         })",
    );
    assert_eq!(seen, json!(["unavailable", "allowed-once", "unavailable", "ask", "never"]));
}

#[test]
fn questions_go_to_whoever_can_answer() {
    let seen = probe(
        "userQuestions",
        "probe(async agent => {
           const ask = () => ctx.userQuestions.ask({ agent, questions: [{ id: 'q', question: 'Go?', detail: 'DETAIL', intent: { kind: 'plan-review', approve: 'Yes' } }] })
           const unanswered = await code(ask)
           ctx.userQuestions.registerProvider({ ask: async ({ questions: [{ id, detail, intent }] }) => ({ answers: [{ id, selected: [intent.approve], custom: detail }] }) })
           return [unanswered, await ask()]
         })",
    );
    assert_eq!(
        seen,
        json!(["NO_PROVIDER", { "answers": [{ "id": "q", "selected": ["Yes"], "custom": "DETAIL" }] }])
    );
}

#[test]
fn storing_a_key_changes_its_line_alone() {
    let body = "probe(async () => {
           await ctx.credentials.set('NEW', 'first'); await ctx.credentials.set('NEW', 'a: \"b\"'); await ctx.credentials.unset('OLD')
           return [await ctx.credentials.resolve('NEW'), await ctx.credentials.describe('OLD'),
             await ctx.credentials.describe('DEEPSEEK_API_KEY'), await code(() => ctx.credentials.set('DEEPSEEK_API_KEY', 'x'))]
         })";
    let new = r#"NEW: "a: \"b\"""#;
    for (before, after) in [
        (None, format!("version: 1\nrefs:\n  {new}\n")),
        (Some("\u{feff}OLD: x\r\nKEPT: y\r\n"), format!("\u{feff}{new}\r\nKEPT: y\r\n")),
        (Some("# mine\nOLD: x\nKEPT: 'y' # why\n"), format!("# mine\n{new}\nKEPT: 'y' # why\n")),
        (
            Some("version: 1\nrefs:\n    OLD: x\nrecords: {}\n"),
            format!("version: 1\nrefs:\n    {new}\nrecords: {{}}\n"),
        ),
    ] {
        let world = with_plugin(World::new(), "credentials", body);
        before.map(|text| world.file("../dsh/.credentials.yaml", text));
        let seen = probe_with(&world, |_| done());
        assert_eq!(seen[0], json!({ "value": "a: \"b\"", "source": "file" }));
        assert_eq!(seen[1], json!({ "configured": false, "writable": true }));
        assert_eq!(seen[2], json!({ "configured": true, "source": "env", "writable": false }));
        seen[3].as_str().unwrap().has("set in the environment");
        assert_eq!(world.text("../dsh/.credentials.yaml"), after);
        #[cfg(unix)]
        assert_eq!(mode(world.path("../dsh/.credentials.yaml")), 0o600);
    }
}

#[test]
fn a_key_file_with_several_keys_on_one_line_is_not_edited() {
    let world = with_plugin(World::new(), "credentials", "probe(() => ctx.credentials.set('A', 'new'))");
    world.file("../dsh/.credentials.yaml", "{ A: x, B: y }\n");
    let [result] = world.calls([use_probe()]);
    result.reports_error().has("a line of its own");
    assert_eq!(world.text("../dsh/.credentials.yaml"), "{ A: x, B: y }\n");
}

#[test]
fn a_plugin_has_a_namespace_in_the_settings() {
    let world = with_plugin(
        World::new(),
        "settings",
        "const { default: z } = await import('@deepseek-ai/schemastery')
         const schema = z.object({ size: z.number(), tone: z.string().default('dry'), from: z.string(), token: z.string().role('secret') })
         const mine = ctx.settings.register('tea-room', schema, { base: { size: 1, from: 'base' } })
         probe(async () => [mine.get(), ctx.settings.describe({ redactSecrets: true }).map(({ user }) => user),
           ctx.settings.get('shell'), await code(() => ctx.settings.update('shell', { timeoutMs: 1 }))])",
    );
    world.file("../dsh/settings.yaml", "shell: { timeoutMs: 5000 }\ntea-room: { size: 2, token: T }\n");
    let run = world.turn([use_probe(), echo()]);
    run.ok().stderr.lacks("tea-room");
    let value = json!({ "size": 2, "tone": "dry", "from": "base", "token": "T" });
    assert_eq!(run.json(), json!([value, [{ "size": 2 }], { "timeoutMs": 5000 }, "SETTINGS_READ_ONLY"]));

    world.file("../dsh/settings.yaml", "\ntea-room: { size: big }\n");
    world.headless().exits(2).stderr.has("settings.yaml:2").has("size");
}

#[test]
fn records_are_changed_one_at_a_time_and_the_rest_of_the_file_stays() {
    let body = "const keys = ctx.credentials, updated = []
         ctx.on('credentials/record-updated', key => updated.push(key))
         const count = () => keys.modifyRecord('mine/login', async old => {
           await new Promise(resolve => setTimeout(resolve, 5))
           return { kind: 'grant', payload: { uses: (old?.payload.uses ?? 0) + 1 } }
         })
         probe(async () => {
           await Promise.all([count(), keys.set('A', 'b'), count(), keys.deleteRecord('mine/old')])
           const refused = await code(() => keys.modifyRecord('mine/login', async () => ({ kind: 'grant', payload: 1, extra: 2 })))
           return [await keys.readRecord('mine/login'), await keys.listRecords(), await keys.describeRecord('mine/old'), updated.length, refused]
         })";
    let login = "  mine/login:\n    kind: grant\n    payload:\n      uses: 2\n";
    let kept = "# mine\nversion: 1\nrefs:\n  A: \"b\"\nrecords:\n";
    for (before, after, writes) in [
        (None, format!("version: 1\nrecords:\n{login}refs:\n  A: \"b\"\n"), 2),
        (Some(format!("{kept}  mine/old:\n    kind: api-key\n")), format!("{kept}{login}"), 3),
    ] {
        let world = with_plugin(World::new(), "credentials", body);
        before.map(|text| world.file("../dsh/.credentials.yaml", text));
        let seen = probe_with(&world, |_| done());
        assert_eq!(seen[0], json!({ "kind": "grant", "payload": { "uses": 2 } }));
        assert_eq!(seen[1], json!([{ "key": "mine/login", "kind": "grant" }]));
        assert_eq!((&seen[2]["configured"], &seen[3]), (&json!(false), &json!(writes)));
        seen[4].as_str().unwrap().has("the record mine/login must be");
        assert_eq!(world.text("../dsh/.credentials.yaml"), after);
        #[cfg(unix)]
        assert_eq!(mode(world.path("../dsh/.credentials.yaml")), 0o600);
    }
}

#[test]
fn a_record_is_not_written_to_a_key_file_of_another_form_and_no_key_is_quoted() {
    let body = "probe(async () => [await code(() => ctx.credentials.modifyRecord('a/b', async () => ({ kind: 'api-key' })))])";
    for (text, cause) in
        [("OLD: secret\n", "has no `version`"), ("version: 1\nrecords: [secret]\n", "must be a map")]
    {
        let world = with_plugin(World::new(), "credentials", body);
        world.file("../dsh/.credentials.yaml", text);
        probe_with(&world, |_| done())[0].as_str().unwrap().has(cause).lacks("secret");
        assert_eq!(world.text("../dsh/.credentials.yaml"), text);
    }
}
