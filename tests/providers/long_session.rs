//! A long session at each provider, against fakes that enforce the providers' rules on history.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;
use serde_json::{Value, json};

use crate::support::*;

#[derive(Clone, Copy)]
pub(super) struct Endpoint {
    /// The first segment of its path.
    name: &'static str,
    /// Its name in the settings.
    pub provider: &'static str,
    api: &'static str,
    rules: Rules,
    models: [&'static str; 2],
}

const CHAT: &str = "openai-completions";
const MESSAGES: &str = "anthropic-messages";
const CLAUDE: [&str; 2] = ["claude-opus-5-5", "claude-sonnet-5-5"];
const DEEPSEEK: [&str; 2] = ["deepseek-flash", "deepseek-v4-pro"];
const ROUTED: [&str; 2] = ["anthropic/claude-opus-5.6", "google/gemini-4-hydrogen"];

#[rustfmt::skip]
pub(super) const ENDPOINTS: [Endpoint; 8] = [
    Endpoint { name: "deepseek", provider: "deepseek-official", api: CHAT, rules: Rules::DeepSeek, models: DEEPSEEK },
    Endpoint { name: "deepseek-messages", provider: "deepseek-official", api: MESSAGES, rules: Rules::DeepSeek, models: DEEPSEEK },
    Endpoint { name: "openai", provider: "openai", api: "openai-responses", rules: Rules::OpenAi, models: ["gpt-6.1-terra", "gpt-6.2-sol"] },
    Endpoint { name: "openai-chat", provider: "openai", api: CHAT, rules: Rules::OpenAi, models: ["gpt-5.4", "gpt-5.4-mini"] },
    Endpoint { name: "anthropic", provider: "anthropic", api: MESSAGES, rules: Rules::Anthropic, models: CLAUDE },
    Endpoint { name: "google", provider: "google", api: CHAT, rules: Rules::Gemini, models: ["gemini-4-neon", "gemini-3.8-flash"] },
    Endpoint { name: "openrouter", provider: "openrouter", api: CHAT, rules: Rules::OpenRouter, models: ROUTED },
    Endpoint { name: "gateway", provider: "gateway", api: CHAT, rules: Rules::Gateway, models: ["one", "two"] },
];

pub(super) fn endpoint(name: &str) -> Endpoint {
    ENDPOINTS.into_iter().find(|each| each.name == name).unwrap()
}

#[derive(Default)]
struct Script {
    providers: Providers,
    replies: VecDeque<Reply>,
    refusals: Vec<String>,
}

pub(super) struct Session {
    pub world: World,
    home: Endpoint,
    script: Arc<Mutex<Script>>,
}

impl Session {
    /// One endpoint for each provider name: `home`, and the first of the other names.
    fn reachable(home: Endpoint) -> Vec<Endpoint> {
        let mut endpoints = vec![home];
        for each in ENDPOINTS {
            if endpoints.iter().all(|other| other.provider != each.provider) {
                endpoints.push(each);
            }
        }
        endpoints
    }

    pub(super) fn new(home: Endpoint, effort: &str) -> Self {
        let world = World::new().env("KEY", "sk-key");
        let (mut deepseek, mut providers) = (Value::Null, json!({}));
        for each in Self::reachable(home) {
            let url = format!("{}/{}", world.model.url(), each.name);
            let limits = json!({ "contextWindow": 24_000, "maxTokens": 2000 });
            let mut config = json!({
                "baseURL": url,
                "modelOverrides": { each.models[0]: limits, each.models[1]: limits },
                "retryPolicy": { "backoff": { "initialDelayMs": 1 } },
            });
            if each.rules == Rules::DeepSeek {
                config["baseURL"] = if each.api == MESSAGES { url + "/anthropic" } else { url }.into();
                config["reasoningEffort"] = effort.into();
                deepseek = config;
            } else {
                config["apiKeyEnv"] = "KEY".into();
                // With `api`, most names would mean a server of the user's own.
                if matches!(each.rules, Rules::OpenAi | Rules::Gateway) {
                    config["api"] = each.api.into();
                }
                (config["reasoning"], config["defaultInput"]) = (effort.into(), json!(["text", "image"]));
                providers[each.provider] = config;
            }
        }
        let settings = json!({ "llm-deepseek": deepseek, "llm-pi-ai": { "providers": providers } });
        world.file("../dsh/settings.json", settings.to_string());
        world.file("a.txt", "apple\n");
        world.file("a.gif", b"GIF89a\x03\0\x02\0\0\0\0;");
        world.file("page.txt", format!("{}\n", "word ".repeat(200)).repeat(7));

        let script = Arc::new(Mutex::new(Script::default()));
        let shared = Arc::clone(&script);
        world.model.answers(move |request| {
            let mut script = shared.lock();
            let rules = endpoint(request.provider()).rules;
            if let Err(why) = script.providers.check(rules, request) {
                script.refusals.push(format!("{} refused request {}: {why}", request.path, request.index));
                return status(400, why);
            }
            let is_summary = request.user_text().contains("Write a summary");
            let reply =
                if is_summary { text("THE-GIST") } else { script.replies.pop_front().unwrap_or_else(done) };
            script.providers.sign(rules, request, reply.reasoning(&format!("Thought {}.", request.index)))
        });
        Self { world, home, script }
    }

    /// The model gives `replies`, and then "done".
    #[track_caller]
    fn run(&self, at: Endpoint, model: usize, args: &[&str], replies: &[Reply]) -> Run {
        self.script.lock().replies = replies.iter().cloned().collect();
        let model = format!("{}/{}", at.provider, at.models[model]);
        let run = self.world.run(&[args, &["--model", &model]].concat());
        let script = self.script.lock();
        assert_eq!(script.refusals, [""; 0], "in the session of {}", self.home.name);
        assert!(script.replies.is_empty(), "{} stopped early: {}", self.home.name, run.stderr);
        run
    }

    #[track_caller]
    fn say(&self, at: Endpoint, model: usize, line: &str, replies: &[Reply]) -> Run {
        let log = self.world.session_log();
        self.run(at, model, &["headless", "--session-id", log[0]["id"].as_str().unwrap(), line], replies)
    }

    /// An image and parallel calls, then another call, in plan mode.
    pub(super) fn open(self) -> Self {
        let look = call("read_image", json!({ "file_path": "a.gif" }));
        let replies = [text("Looking.").and(look).and(read("a.txt")), read("a.txt"), read("page.txt")];
        self.run(self.home, 0, &["headless", "/plan Add an export"], &replies).ok();
        self
    }

    /// Changes the history in every way that qdsh can, with a tool call after each change.
    pub(super) fn go_on(self) -> Self {
        let (home, one_call) = (self.home, [read("a.txt")]);
        self.say(home, 0, "/plan off", &[]).ok();
        self.say(home, 0, "Go ahead.", &one_call).ok();

        let limit = match home.api {
            MESSAGES => "max_tokens",
            CHAT => "length",
            _ => "max_output_tokens",
        };
        let cut_off = call("write", json!(r#"{"file_path":"b.txt","content":"hal"#)).finish(limit);
        drop(self.say(home, 0, "Write it.", &[cut_off]));
        self.say(home, 0, "Try again.", &[read("a.txt").cut(), read("a.txt")]).ok();

        self.say(home, 1, "Your turn.", &one_call).ok();
        for other in Self::reachable(home).into_iter().rev() {
            self.say(other, 0, "Your turn.", &one_call).ok();
        }

        self.say(home, 0, "Count.", &[bash("seq 7000"), bash("seq 7001"), read("a.txt")]).ok();
        self.assert_logged("compaction/prune");
        self.say(home, 0, "Read on.", &vec![read("page.txt"); 9]).ok();
        self.assert_logged("compaction/summary");
        self.say(home, 0, "/compact", &[]).ok().stdout.has("Compacted");
        self.say(home, 0, "Finish.", &one_call).ok();

        self.world.file(
            "flow.js",
            "const properties = { id: { type: 'integer' }, title: { type: 'string' } }
            return agent('Find it.', { schema: { type: 'object', properties, oneOf: [{ required: ['id'] }, { required: ['title'] }] } })",
        );
        let answer = [call("structured_output", json!({ "id": 1 }))];
        assert_eq!(
            self.run(home, 0, &["workflow", "run", "flow.js"], &answer).ok().json(),
            json!({ "id": 1 })
        );
        self
    }

    #[track_caller]
    fn assert_logged(&self, kind: &str) {
        let is_logged = self.world.session_log().iter().any(|event| event["type"] == kind);
        assert!(is_logged, "the session of {} has no {kind}", self.home.name);
    }
}

#[test]
fn every_provider_accepts_every_request_of_a_long_session() {
    std::thread::scope(|scope| {
        for home in ENDPOINTS {
            scope.spawn(move || drop(Session::new(home, "high").open().go_on()));
        }
    });
}

/// Some text of a request that was accepted, its replacement, and words of the refusal.
type Case<'a> = (&'a str, &'a str, &'a str);

#[test]
fn the_fakes_refuse_a_request_that_breaks_a_rule() {
    let union = (r#""type":"object""#, r#""type":"object","anyOf":[]"#, "union");
    let breakpoint = r#""type":"tool_use","cache_control":{}"#;
    let cases: [(&str, &[Case<'_>]); 7] = [
        (
            "anthropic",
            &[
                ("plan mode", "play mode", "bound to a different conversation"),
                (r#""name":"glob""#, r#""name":"find""#, "bound to a different conversation"),
                ("apple", "pear", "bound to a different conversation"),
                ("Thought 1.", "Edited.", "modified"),
                ("signed000001", "forged", "invalid signature"),
                ("Looking.", " ", "blank"),
                ("call_1_0", "call.1", "does not match"),
                ("call_1_0", "call_0_0", "twice"),
                (r#""tool_use_id":"call_1_0""#, r#""tool_use_id":"other""#, "has no call"),
                (r#""type":"tool_use""#, breakpoint, "breakpoints"),
                union,
            ],
        ),
        ("deepseek", &[("Thought 1.", "", "reasoning_content")]),
        ("deepseek-messages", &[(r#""type":"thinking""#, r#""type":"other""#, "no thinking")]),
        ("google", &[("signed000002", "", "thought_signature")]),
        (
            "openrouter",
            &[("signed000002", "", "reasoning_details"), ("apple", "pear", "different conversation")],
        ),
        ("openai-chat", &[("call_1_0", &"c".repeat(41), "too long"), union]),
        (
            "openai",
            &[
                ("signed000001", "forged", "could not be verified"),
                (r#""type":"reasoning""#, r#""type":"other""#, "its reasoning"),
                (r#""type":"function_call""#, r#""type":"other""#, "has no call"),
                ("call_1_0", &"c".repeat(65), "too long"),
                union,
            ],
        ),
    ];
    for (name, cases) in cases {
        let session = Session::new(endpoint(name), "high").open();
        let accepted = session.world.model.requests().pop().unwrap();
        let refusal = |edit: &dyn Fn(&mut Request)| {
            let mut request = accepted.clone();
            edit(&mut request);
            session.script.lock().providers.check(session.home.rules, &request).err().unwrap_or(name)
        };
        for (old, new, expected) in cases {
            let body = accepted.body.to_string().has(old).replace(old, new);
            refusal(&|request| request.body = serde_json::from_str(&body).unwrap()).has(expected);
        }
        if name == "anthropic" {
            refusal(&|request| request.path.insert(1, 'x')).has("another provider");
            let remove = |turn: usize| {
                refusal(&|request| {
                    drop(request.body["messages"][turn]["content"].as_array_mut().unwrap().remove(0))
                })
            };
            remove(3).has("between others");
            remove(5).has("lost its thinking");
            refusal(&|request| {
                request.body["messages"][5]["content"].as_array_mut().unwrap().truncate(1);
                request.body["messages"][6]["content"] = "Go on.".into();
            })
            .has("ends in thinking");
        }
    }
}
