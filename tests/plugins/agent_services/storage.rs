//! `storageDomain` and `storage`.

use serde_json::{Value, json};

use super::{probe_with, use_probe, with_plugin};
use crate::support::*;

const LOG: &str = "../dsh/qdsh/storages/notes.jsonl";

/// `open(more)` opens the domain `notes`, whose table `rows` holds anything but booleans.
fn with_notes(body: &str) -> World {
    let open = "const schema = { parse(value) { if (typeof value === 'boolean') throw new Error('no'); return value } }
        const open = more => ctx.storageDomain.open({
          name: 'notes', version: 1, tables: { rows: { valueSchema: schema } }, global: { schema, initial: 0 }, ...more })\n";
    with_plugin(World::new(), "storage storageDomain", &format!("{open}{body}"))
}

fn probe(world: &World) -> Value {
    probe_with(world, |_| done())
}

#[test]
fn a_domain_starts_from_dshs_data_and_outlives_the_process() {
    let world = with_notes(
        "const domain = await open(), rows = domain.table('rows'), changes = []
         ctx.on('domain/changed', ({ operation, key }) => changes.push(`${operation} ${key}`))
         probe(async () => {
           const before = [[...rows.entries()], domain.global.get()]
           await rows.put('__proto__', 'é')
           await rows.update('b', count => count + 1)
           await rows.delete('a')
           // Nobody waits for this one.
           domain.global.set(domain.global.get() + 1)
           return [before, changes, await code(() => rows.update('a', String)), await code(open)]
         })",
    );
    let dshs = r#"{"unit":{"name":"notes","version":1},"global":null,"tables":{"rows":{"a":"x","b":1}}}"#;
    world.file("../dsh/storages/notes.json", dshs);
    let changes = ["put __proto__", "put b", "deleted a"];
    assert_eq!(probe(&world)[0], json!([[["a", "x"], ["b", 1]], 0]));
    let again = probe(&world);
    assert_eq!(again[0], json!([[["b", 2], ["__proto__", "é"]], 1]));
    assert_eq!(
        json!([again[1][0], again[1][1], again[2], again[3]]),
        json!([changes[0], changes[1], "missing-key", "already-open"])
    );
    assert_eq!(world.text("../dsh/storages/notes.json"), dshs);
}

#[test]
fn processes_that_write_at_once_lose_nothing_and_the_log_stays_small() {
    let world = with_notes(
        "const rows = (await open()).table('rows')
         probe(async () => {
           for (let n = 0; n < 10; n++) {
             await rows.update('count', count => count + 1)
             await rows.put('big', 'x'.repeat(20000))
           }
           return 'stored'
         })",
    );
    let header = r#"{"format":1,"unit":{"name":"notes","version":1},"id":"first"}"#;
    let count = r#"{"table":"rows","key":"count","version":1,"value":0}"#;
    world.file(LOG, format!("{header}\n{count}\n{{\"table\":\"cut off by a kill"));
    world.model.answers(|request| if request.step() == 0 { use_probe() } else { echo() });
    for running in [(); 3].map(|()| world.spawn(&["headless", "Do the task."])) {
        running.wait().ok().stdout.has("stored");
    }
    let log = world.text(LOG);
    let mut lines = log.lines().map(|line| serde_json::from_str::<Value>(line).unwrap());
    assert_eq!(lines.rfind(|line| line["key"] == "count").unwrap()["value"], 30);
    assert!(log.len() < 150_000, "{}", log.len());
}

#[test]
fn a_log_that_an_editor_left_with_no_line_end_keeps_its_header() {
    let world = with_notes(
        "const { global } = await open()
         probe(async () => (await global.set(global.get() + 1), global.get()))",
    );
    world.file(LOG, r#"{"format":1,"unit":{"name":"notes","version":1},"id":"first"}"#);
    assert_eq!([probe(&world), probe(&world)], [1, 2]);
}

#[test]
fn data_that_does_not_fit_is_refused_and_kept() {
    let world = with_notes(
        "probe(async () => {
           const unit = await ctx.storage.backend.get('json').kv.open({ name: 'notes', version: 1, tables: ['rows'] })
           await unit.putRecord('rows', 'bad', true)
           const refusals = [await code(open), await code(() => open({ version: 2 })),
             await code(() => open({ name: 'broken' })), await code(() => open({ name: '../up' }))]
           const lenient = await open({ invalidRecords: 'backup-and-skip' })
           const split = await open({ name: 'split', version: 2, compatibleVersions: [1], layout: 'per-record' })
           return [refusals, lenient.table('rows').size, (await unit.loadAll()).tables, [...split.table('rows').keys()]]
         })",
    );
    world.file("../dsh/storages/broken.json", "{");
    world.file("../dsh/storages/split/rows/old.json", r#"{"version":1,"record":"kept"}"#);
    world.file("../dsh/storages/split/rows/older.json", r#"{"version":0,"record":"hidden"}"#);
    let refusals = ["invalid-record", "version-mismatch", "malformed-medium", "malformed-medium"];
    assert_eq!(probe(&world), json!([refusals, 0, { "rows": { "bad": true } }, ["old"]]));
}
