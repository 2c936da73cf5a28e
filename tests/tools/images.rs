//! `read_image`, and images on the wire and in the log.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde_json::json;

use crate::support::*;

/// Just the header of a GIF, which holds its dimensions.
fn gif(width: u16, height: u16) -> Vec<u8> {
    [&b"GIF89a"[..], &width.to_le_bytes(), &height.to_le_bytes(), b"\0\0\0;"].concat()
}

fn look(path: &str) -> Reply {
    call("read_image", json!({ "file_path": path }))
}

fn last_body(world: &World) -> String {
    world.model.requests().pop().unwrap().body.to_string()
}

#[test]
fn chat_sends_images_after_all_the_results() {
    let world = World::new();
    world.file("misnamed.png", gif(3, 2));
    world.file("a.txt", "text");
    world.turn([look("misnamed.png").and(read("a.txt")), done()]).ok();
    world.results()[0].has("image/gif image, 3x2 px");
    let request = world.model.requests().pop().unwrap();
    let last = request.body["messages"].as_array().unwrap().last().unwrap();
    let url = format!("data:image/gif;base64,{}", BASE64_STANDARD.encode(gif(3, 2)));
    assert_eq!(last["content"][1], json!({ "type": "image_url", "image_url": { "url": url } }));
}

#[test]
fn messages_sends_the_image_inside_its_result() {
    let world = World::new();
    let url = format!("{}/anthropic", world.model.url());
    let world = world.env("DEEPSEEK_BASE_URL", &url);
    world.file("a.gif", gif(3, 2));
    world.calls([look("a.gif")]);
    let request = world.model.requests().pop().unwrap();
    assert_eq!(
        request.messages("user")[1]["content"][0]["content"][1]["source"],
        json!({ "type": "base64", "media_type": "image/gif", "data": BASE64_STANDARD.encode(gif(3, 2)) })
    );
}

#[test]
fn an_image_reopens_with_its_session_and_a_text_model_gets_a_note() {
    let world = World::new();
    let file = world.file("a.gif", gif(3, 2));
    world.calls([look("a.gif")]);
    std::fs::remove_file(file).unwrap();
    let id = world.session_log()[0]["id"].as_str().unwrap().to_owned();
    world.model.answers(|_| done());
    let data = BASE64_STANDARD.encode(gif(3, 2));
    world.run(&["headless", "--session-id", &id, "Again."]).ok();
    last_body(&world).has(&data);
    world.run(&["headless", "--session-id", &id, "--model", "deepseek-v4-pro", "Again."]).ok();
    last_body(&world).lacks(&data).has("[image omitted");
    assert!(!world.model.requests().pop().unwrap().tool_names().contains(&"read_image"));
}

#[test]
fn only_the_newest_images_are_sent() {
    let world = World::new();
    let looks = (1..=21).map(|width| {
        world.file(&format!("{width}.gif"), gif(width, 1));
        look(&format!("{width}.gif"))
    });
    world.turn([looks.reduce(Reply::and).unwrap(), done()]).ok();
    assert_eq!(last_body(&world).matches("data:image/gif").count(), 20);
    world.results()[0].has("[image omitted");
}

#[test]
fn an_image_that_a_provider_would_refuse_never_enters_the_history() {
    let world = World::new();
    world.file("text.png", "only some words");
    world.file("wide.gif", gif(8001, 1));
    world.file("heavy.gif", [gif(1, 1), vec![0; 4 << 20]].concat());
    let [text, wide, heavy, missing] = world.calls(["text.png", "wide.gif", "heavy.gif", "no.gif"].map(look));
    text.has("not a PNG");
    wide.has("8000 pixels");
    heavy.has("smaller copy");
    missing.has("not found");
    last_body(&world).lacks("image_url");
}
