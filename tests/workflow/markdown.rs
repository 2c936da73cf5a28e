//! `workflow show --markdown`.

use pulldown_cmark::{Event, Options, Parser, Tag, TagEnd};
use serde_json::{Value, json};

use crate::support::{Text, World, status};

const MARKUP: &str =
    "EVIL ` `` @team #1 <img src=x> ![a](http://a.invalid) | **b**\n\n```\n# EVIL\n````\u{1b}[31m`";

fn comment(script: &str, args: &Value, exit: i32) -> String {
    let world = World::new();
    world.model.answers(|_| status(400, MARKUP));
    world.workflow(script, &["--run-id", "r", "--args", &args.to_string()]).exits(exit);
    world.run(&["workflow", "show", "r", "--markdown"]).ok().stdout.clone()
}

/// Everything that a Markdown parser finds outside code.
fn outside_code(markdown: &str) -> String {
    let mut is_code = false;
    let mut text = String::new();
    for event in Parser::new_ext(markdown, Options::all()) {
        match event {
            Event::Start(Tag::CodeBlock(_)) => is_code = true,
            Event::End(TagEnd::CodeBlock) => is_code = false,
            Event::Code(_) => {}
            other if !is_code => text += &format!("{other:?}"),
            _ => {}
        }
    }
    text
}

#[test]
fn text_from_a_model_stays_text() {
    let cases = [
        ("return args", 0),
        ("return { notes: [args] }", 0),
        ("return { findings: [{ file: args, severity: 'low', summary: args }] }", 0),
        ("await agent('a', { label: args }); return null", 3),
        ("throw new Error(args)", 1),
    ];
    for (script, exit) in cases {
        let comment = comment(script, &json!(MARKUP), exit);
        comment.has("EVIL").lacks("\u{1b}");
        outside_code(&comment).has("Run ").lacks("EVIL").lacks("@team").lacks("Html").lacks("Image");
    }
}

#[test]
fn the_worst_findings_come_first_and_a_long_list_is_cut() {
    let script = "const low = Array(3000).fill({ file: 'a.js', severity: 'low', summary: 'x'.repeat(900) })
      return { findings: [...low, { file: 'b.js', line: 7, severity: 'high', summary: 'Unchecked input' }] }";
    let comment = comment(script, &Value::Null, 0);
    comment.has("#### 3001 findings\n\n- **high** in `b.js:7`: `Unchecked input`\n").has(" more\n");
    assert!(comment.chars().count() < 65_536);
}
