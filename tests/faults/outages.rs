//! A provider that is down, asks for a wait, or turns down one prompt.

use std::io::{self, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::time::Duration;

use super::*;

fn with_policy(keys: &str) -> World {
    World::new().patch(&format!(
        "- id: llm-deepseek\n  config: {{ retryPolicy: {{ backoff: {{ initialDelayMs: 1, maxDelayMs: 20 }}, {keys} }} }}"
    ))
}

fn is_probe(request: &Request) -> bool {
    request.tool_names().is_empty()
}

/// Answers the first `healthy` requests, and then none until the fifth probe.
fn go_down(world: &World, healthy: usize, reply: fn(&Request) -> Reply) {
    let probes = Counter::default();
    world.model.answers(move |request| {
        if is_probe(request) {
            probes.increment();
        }
        if request.index < healthy || probes.get() >= 5 { reply(request) } else { status(503, "down") }
    });
}

#[test]
fn an_outage_costs_no_child() {
    for (healthy, width) in [(0, "1"), (0, "16"), (20, "16")] {
        let world = with_policy("");
        go_down(&world, healthy, answer);
        assert_eq!(world.workflow(&fan_out(60), &["--concurrency", width]).ok().json(), answers(60));
        assert!(world.model.requests().iter().filter(|request| is_probe(request)).count() >= 5);
    }
}

#[test]
fn a_turn_waits_out_an_outage_and_says_so() {
    let world = with_policy("");
    go_down(&world, 1, |request| if request.index == 0 { read("absent") } else { done() });
    world.headless().ok().stderr.has("HTTP 503: down (the provider is down; waiting 0.0s)");
}

#[test]
fn an_outage_that_lasts_stops_the_run_for_resume() {
    for (keys, words) in [("maxOutageMs: 100", "was down for 0.1s"), ("maxRetries: 1", "is down")] {
        let world = with_policy(keys);
        world.file("flow.js", fan_out(20));
        world.model.answers(|_| status(503, "busy"));
        world.run(&RUN).exits(1).stderr.has(words);
        world.model.answers(answer);
        assert_eq!(world.run(&RESUME).ok().json(), answers(20));
    }
}

#[test]
fn a_prompt_that_always_fails_costs_one_child() {
    for (keys, code, attempts) in [("", 500, 7), ("maxRetries: 2", 500, 3), ("", 403, 1)] {
        let world = with_policy(keys);
        world.model.answers(move |request| match request.prompt() {
            "1" => status(code, "not this one"),
            _ if is_probe(request) => status(400, "an answer all the same"),
            _ => answer(request),
        });
        let run = world.workflow(&fan_out(3), &[]);
        assert_eq!(run.exits(3).json(), json!(["answer 0", null, "answer 2"]));
        run.stderr.has("not this one").lacks("DEEPSEEK_API_KEY");
        assert_eq!(times_asked(&world, "1"), attempts);
    }
}

#[test]
fn a_403_for_every_request_names_the_key() {
    let world = World::new();
    world.model.answers(|_| status(403, "no"));
    world.workflow(&fan_out(100), &[]).exits(1).stderr.has("check DEEPSEEK_API_KEY");
    assert!(world.model.count() < 50);
}

#[test]
fn a_wait_past_the_limit_is_refused_with_its_length() {
    for (keys, seconds, length) in [("", 86_400, "24h00m"), ("maxRetryAfterMs: 1000", 2, "2.0s")] {
        let world = with_policy(keys);
        world
            .turn([status(429, "later").retry_after(seconds)])
            .exits(1)
            .stderr
            .has(length)
            .has("maxRetryAfterMs");
        assert_eq!(world.model.count(), 1);
    }
}

/// A world whose provider starts a stream for each request, and leaves the rest to `serve`.
fn with_stream(keys: &str, serve: impl Fn(&TcpStream) -> io::Result<()> + Send + 'static) -> World {
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let address = server.local_addr().unwrap();
    std::thread::spawn(move || {
        for mut stream in server.incoming().flatten() {
            Request::read(BufReader::new(&stream));
            let head = stream.write_all(b"HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\n\r\n");
            // Writing fails once qdsh hangs up.
            let _ = head.and_then(|()| serve(&stream));
        }
    });
    World::new().patch(&format!("- id: llm-deepseek\n  config: {{ baseURL: 'http://{address}', {keys} }}"))
}

#[test]
fn a_stream_of_keep_alives_ends() {
    for event in [": keep-alive\n\n", "data: {\"choices\":[{\"delta\":{}}]}\n\n"] {
        let world =
            with_stream("streamIdleTimeoutMs: 300, retryPolicy: { maxRetries: 0 }", move |mut stream| {
                loop {
                    stream.write_all(event.as_bytes())?;
                    std::thread::sleep(Duration::from_millis(10));
                }
            });
        // On a busy machine the server may fall behind, and the stream then ends as a silent one.
        let run =
            (0..20).map(|_| world.headless()).find(|run| !run.stderr.contains("sent nothing for 300ms"));
        run.expect("keep-alives count as activity").exits(1).stderr.has("nothing but keep-alives for 1.5s");
    }
}

/// Retries have no limit, since on a busy machine the reply may come too late. A reply that is not kept never ends them.
#[test]
fn a_whole_reply_is_kept_when_the_stream_then_goes_silent() {
    let world = with_stream("streamIdleTimeoutMs: 500, retryPolicy: { mode: always }", |mut stream| {
        let event = json!({ "choices": [{ "delta": { "content": "whole" }, "finish_reason": "stop" }] });
        stream.write_all(format!("data: {event}\n\n").as_bytes())?;
        io::copy(&mut stream, &mut io::sink()).map(drop)
    });
    assert_eq!(world.headless().ok().stdout, "whole\n");
}

#[test]
fn usage_that_is_not_reported_is_estimated() {
    let world = World::new();
    let event = json!({ "choices": [{ "delta": { "content": "a" }, "finish_reason": "stop" }] });
    world.model.steps([Reply::raw([format!("data: {event}")])]);
    world.file("flow.js", fan_out(100));
    world.run(&[&RUN[..], &["--max-tokens", "5000", "--concurrency", "1"]].concat()).exits(1);
    assert!((1..10).contains(&world.model.count()), "{} requests", world.model.count());
}
