//! Asking a server for its models.

use serde_json::json;

use crate::support::*;

#[test]
fn a_list_comes_over_each_protocol_and_a_refusal_has_the_servers_cause() {
    let server = Site::start(|request| {
        if request.contains("sk-right-key") {
            ("200 OK".to_owned(), r#"{"object":"list","data":[{"id":"small"}]}"#)
        } else {
            ("401 No".to_owned(), r#"{"error":{"message":"The key sk-wrong-key has expired"}}"#)
        }
    });
    let world = World::new();
    let page = Page::start(&world);
    for api in ["openai-completions", "openai-responses", "anthropic-messages"] {
        let url = format!("{}v1", server.url());
        let ask = |key: &str| {
            page.try_call("POST /api/discover", json!({ "api": api, "baseURL": url, "key": key }))
        };
        assert_eq!(ask("sk-right-key"), Ok(json!(["small"])));
        ask("sk-wrong-key").unwrap_err().has("401").has("has expired").lacks("sk-wrong-key");
    }
    assert!(server.seen.lock().iter().all(|request| request.starts_with("GET /v1/models")));
}
