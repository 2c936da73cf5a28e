//! The `fs` service.

use super::*;

#[test]
fn files_are_written_edited_listed_and_read() {
    let (seen, world) = probe_in(
        World::new(),
        "const [file, folder] = [await fs.resolve('笔记/a.txt'), await fs.resolve('笔记')]
         const made = await fs.writeText(file, '\\uFEFFone\\r\\ntwo\\r\\n', { kind: 'createIfAbsent' })
         const edited = await fs.editText(file, { oldString: 'one\\ntwo', newString: '1\\n2' }, made)
         const [entry] = await fs.listDir(folder)
         return [made.operation, made.before, edited.after, await fs.readText(file),
           (await Array.fromAsync(await fs.streamText(file))).join(''),
           [...await fs.readByteRange(file, { offset: 3, length: 2 })], (await fs.readBytes(file, undefined, 9)).length,
           entry.name, entry.size, entry.version === edited.version, fs.contains(folder, entry.target), fs.contains(file, folder)]",
    );
    let text = "1\r\n2\r\n";
    assert_eq!(
        seen,
        json!(["create", null, "1\n2\n", text, text, [49, 13], 9, "a.txt", 9, true, true, false])
    );
    assert_eq!(world.text("笔记/a.txt"), format!("\u{FEFF}{text}"));
}

#[test]
fn file_errors_have_their_codes() {
    let codes = probe(
        "await run(`printf aa > a; printf '\\\\377' > binary; ln -s nowhere link`)
         const [a, binary, none, here] = await Promise.all(['a', 'binary', 'none', '.'].map(path => fs.resolve(path)))
         return [await fs.readText(none).catch(error => error instanceof FsError), (await fs.lstat('link')).type,
           await fs.stat(none) ?? 'absent', ...await Promise.all([
           fs.readText(binary), fs.readText(here), fs.listDir(a), fs.readBytes(a, undefined, 1), fs.readText('a'),
           fs.readText(a, AbortSignal.abort()), fs.writeText(a, '', { kind: 'createIfAbsent' }),
           fs.writeText(a, '', { kind: 'replaceIfVersion', version: 'old' }),
           fs.editText(a, { oldString: 'a', newString: 'b' }), fs.editText(a, { oldString: 'z', newString: 'b' }),
         ].map(code))].join(' ').split(' ')",
    );
    let expected = "true symlink absent FS_NOT_TEXT FS_NOT_REGULAR_FILE FS_NOT_DIRECTORY FS_TOO_LARGE TypeError FS_ABORTED \
        FS_NOT_OBSERVED FS_STALE_VERSION FS_AMBIGUOUS_EDIT FS_EDIT_NOT_FOUND";
    assert_eq!(codes, json!(expected.split(' ').collect::<Vec<_>>()));
}

#[test]
fn concurrent_edits_are_all_applied() {
    let text = probe(
        "const file = await fs.resolve('a')
         await fs.writeText(file, 'abcdef')
         await Promise.all([...'abcdef'].map(oldString => fs.editText(file, { oldString, newString: oldString.toUpperCase() })))
         return [await fs.readText(file)]",
    );
    assert_eq!(text, json!(["ABCDEF"]));
}

#[test]
fn plugin_tools_and_native_tools_share_what_has_been_read() {
    let setup = "ctx.on('fs/observed', (target, seen, exec) => console.error(`${exec.name} saw ${target.displayPath.at(-1)} ${seen.kind}`))
         ctx.on('fs/write-intent', (target, exec, next) => { if (target.targetKey.endsWith('locked')) throw new FsError('locked!', 'FS_IO_ERROR'); return next() })";
    let body = "const [a, b] = [await fs.resolve('a'), await fs.resolve('b')]
         const intent = target => ctx.waterfall('fs/edit-intent', target, exec, () => undefined)
         const unread = await code(intent(b))
         await fs.editText(a, { oldString: '1', newString: '2' }, await intent(a))
         ctx.emit('fs/observed', b, { kind: 'present', version: (await fs.stat(b)).version }, exec)
         return unread";
    let world = with_probe(World::new(), setup, body);
    let _files = ["a", "b"].map(|name| world.file(name, "1"));
    let run =
        world.turn([read("a"), read("c"), use_probe(), edit("b", "1", "3"), write("locked", "x"), done()]);
    run.ok().stderr.has("read saw a present").has("read saw c absent").has("edit saw b present");
    world.results()[2].has("FS_NOT_OBSERVED");
    world.results()[4].has("locked!");
    assert_eq!((world.text("a"), world.text("b"), world.exists("locked")), ("2".into(), "3".into(), false));
}

#[test]
fn plugin_tools_follow_content_and_the_tilde_as_native_tools_do() {
    let body = "const a = await fs.resolve('a')
         await fs.editText(a, { oldString: '1', newString: '2' }, await ctx.waterfall('fs/edit-intent', a, exec, () => undefined))
         const b = await fs.resolve('b')
         ctx.emit('fs/observed', b, { kind: 'present', version: (await fs.stat(b)).version }, exec)
         return fs.readText(await fs.resolve('~/note'))";
    let world = with_probe(World::new(), "", body);
    let _files = ["a", "b"].map(|name| world.file(name, "1"));
    world.file("../home/note", "at home");
    let results =
        world.calls([read("a"), bash("touch a"), use_probe(), bash("touch b"), edit("b", "1", "3")]);
    results[2].has("at home");
    assert_eq!([world.text("a"), world.text("b")], ["2", "3"]);
}
