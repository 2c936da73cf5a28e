//! Objects and arrays that a model sends as JSON text.

use serde_json::json;

use crate::support::*;

#[test]
fn structured_arguments_are_read_from_text_and_strings_stay_text() {
    let world = World::new();
    let workflow = |script: &str, args: &str| {
        let meta = json!({ "name": "n", "description": "d" }).to_string();
        call("workflow", json!({ "meta": meta, "script": script, "args": args }))
    };
    let [object, array, broken, _, _] = world.calls([
        workflow("return 'got ' + args.file", r#"{"file":"a.txt"}"#),
        workflow("return 'got ' + args[1]", " [1, 2]"),
        workflow("return 'got ' + args.file", "{file: 'a.txt'}"),
        write("kept.json", "{ \"a\":  1 }"),
        call("write", json!(json!({ "file_path": "twice.txt", "content": "[1]" }).to_string())),
    ]);
    object.has("got a.txt");
    array.has("got 2");
    broken.reports_error().has("`args` is text that is not valid JSON");
    assert_eq!([world.text("kept.json"), world.text("twice.txt")], ["{ \"a\":  1 }", "[1]"]);
}
