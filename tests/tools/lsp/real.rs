//! Against the published servers, which `.ci/linux` installs.

use serde_json::{Value, json};

use super::{definition, hover, lsp, references, rows};
use crate::support::*;

fn world_with(program: &str, languages: Value, options: Value) -> World {
    let command =
        format!("{}/target/language-servers/node_modules/.bin/{program}", env!("CARGO_MANIFEST_DIR"));
    let server = json!({
        "command": command, "args": ["--stdio"], "extensionToLanguage": languages, "initializationOptions": options,
    });
    World::new().patch(&rows(&json!({ "real": server }), &json!({})))
}

#[test]
#[ignore = "needs pyright"]
fn pyright() {
    let world = world_with("pyright-langserver", json!({ ".py": "python" }), json!(null));
    world.file("lib.py", "\u{feff}def greet(name: str) -> str:\r\n    return name\r\n");
    world.file("主 程序.py", "from lib import greet\nprint('😀你好', greet('x'))\n");
    world.file("other.py", "import lib\nlib.greet('y')\n");
    let [all, defined, about, unsupported, _, moved, _, after] = world.calls([
        references("主 程序.py", 2, 15),
        definition("other.py", 2, 5),
        hover("lib.py", 1, 5),
        lsp("goToImplementation", "lib.py", 1, 5),
        bash("printf '\\n\\ndef greet(name): pass\\n' > lib.py"),
        definition("other.py", 2, 5),
        bash("mv other.py renamed.py"),
        references("lib.py", 3, 5),
    ]);
    assert_eq!(all, "主 程序.py:1:17\n主 程序.py:2:15\nlib.py:1:5\nother.py:2:5");
    assert_eq!(defined, "lib.py:1:5");
    about.has("def greet(name: str) -> str");
    unsupported.reports_error().has("does not support goToImplementation");
    assert_eq!(moved, "lib.py:3:5");
    assert_eq!(after, "主 程序.py:1:17\n主 程序.py:2:15\nlib.py:3:5\nrenamed.py:2:5");
}

#[test]
#[ignore = "needs typescript-language-server"]
fn typescript_language_server() {
    // Type acquisition would download packages.
    let options = json!({ "disableAutomaticTypingAcquisition": true });
    let world = world_with("typescript-language-server", json!({ ".ts": "typescript" }), options);
    world.file("tsconfig.json", r#"{ "compilerOptions": { "lib": ["es5"], "types": [] } }"#);
    world.file("lib.ts", "\u{feff}export interface Shape { area(): number }\r\n");
    world.file("主 程序.ts", "import { Shape } from './lib'\n/* 😀你好 */ export class Box implements Shape { area() { return 1 } }\n");
    world.file("other.ts", "import * as lib from './lib'\nexport let shape: lib.Shape\n");
    let [all, defined, about, implemented, _, moved, _, after] = world.calls([
        references("主 程序.ts", 2, 40),
        definition("other.ts", 2, 23),
        hover("lib.ts", 1, 26),
        lsp("goToImplementation", "lib.ts", 1, 18),
        bash("printf '\\n\\nexport interface Shape {}\\n' > lib.ts"),
        definition("other.ts", 2, 23),
        bash("mv other.ts renamed.ts"),
        references("lib.ts", 3, 18),
    ]);
    assert_eq!(all, "主 程序.ts:1:10\n主 程序.ts:2:40\nlib.ts:1:18\nother.ts:2:23");
    assert_eq!(defined, "lib.ts:1:18");
    about.has("Shape.area(): number");
    assert_eq!(implemented, "主 程序.ts:2:25");
    assert_eq!(moved, "lib.ts:3:18");
    assert_eq!(after, "主 程序.ts:1:10\n主 程序.ts:2:40\nlib.ts:3:18\nrenamed.ts:2:23");
}
