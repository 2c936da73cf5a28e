//! Writes logs in the formats of dsh.

use std::path::PathBuf;

use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::{Value, json};

use crate::support::*;

pub const CREATED: u64 = 1_780_000_000_000;

#[derive(Clone)]
pub struct Log {
    pub lines: Vec<Value>,
    version: u64,
    seq: u64,
    turn: u64,
    step: u64,
}

pub fn words(text: &str) -> Value {
    json!({ "type": "text", "text": text })
}

pub fn tool_call(id: &str) -> Value {
    json!({ "type": "tool-call", "id": id, "name": "read", "arguments": r#"{"file_path":"a.txt"}"# })
}

impl Log {
    pub fn new(world: &World, id: &str, version: u64) -> Self {
        let cwd = canonical(world.path(""));
        let header = json!({
            "type": "session", "version": version, "id": id, "createdAt": CREATED, "cwd": cwd, "delegationDepth": 0,
        });
        Self { lines: vec![header], version, seq: 0, turn: 0, step: 0 }
    }

    pub fn header(mut self, key: &str, value: impl Into<Value>) -> Self {
        self.lines[0][key] = value.into();
        self
    }

    pub fn subagent_of(self, parent: &str) -> Self {
        self.header("parentSession", parent).header("origin", "subagent").header("delegationDepth", 1)
    }

    /// Returns the event's `seq`.
    pub fn event(&mut self, kind: &str, data: Value) -> u64 {
        let time = CREATED + self.turn * 1000 + self.step;
        self.lines.push(json!({ "type": kind, "seq": self.seq, "time": time, "data": data }));
        self.seq += 1;
        self.seq - 1
    }

    /// A message's id is made of its text, so that it is the same in every version.
    fn message(&mut self, kind: &str, mut message: Value) -> u64 {
        message["id"] = json!(format!("{kind} {}", message["content"]));
        let wrapped = || json!({ "turn": self.turn, "step": self.step, "message": message });
        let data = if kind == "user/message" { message.clone() } else { wrapped() };
        let seq = self.event(kind, data);
        self.lines.last_mut().unwrap()["surfaceOp"] = json!("append");
        seq
    }

    /// Makes the last message take the place of these.
    pub fn replacing(&mut self, start: u64, end: u64) {
        self.lines.last_mut().unwrap()["surfaceOp"] = match self.version {
            ..3 => json!({ "op": "replace", "start": start, "end": end }),
            _ => json!({ "op": "replace", "startSeq": start, "endSeq": end }),
        };
    }

    pub fn user(&mut self, source: Value, content: Value) -> u64 {
        self.message("user/message", json!({ "role": "user", "source": source, "content": content }))
    }

    /// Begins a turn.
    pub fn ask(&mut self, text: &str) -> u64 {
        (self.turn, self.step) = (self.turn + 1, 1);
        self.event("turn/start", json!({ "turn": self.turn }));
        self.event("step/start", json!({ "turn": self.turn, "step": 1 }));
        let mut header = json!({
            "config": { "provider": "deepseek-official", "model": "deepseek-v4-flash", "maxTokens": 4321 },
            "adapterDefaults": { "maxTokens": true },
        });
        if self.version < 3 {
            header["system"] = json!("OLD PROMPT");
        } else {
            let source = json!({ "kind": "system-prompt" });
            self.message(
                "system/message",
                json!({ "role": "system", "source": source, "content": [words("OLD PROMPT")] }),
            );
        }
        let seq = self.user(json!({ "kind": "user" }), json!([words(text)]));
        self.event("request/header", json!({ "header": header, "reason": "initial" }));
        seq
    }

    pub fn reply(&mut self, content: Value) -> u64 {
        if self.version < 2 {
            self.event("assistant/chunk", json!({ "chunk": { "type": "block-start", "index": 0 } }));
            let data = json!({ "index": 0, "dt": [1, 1], "texts": ["STR", "EAM", "ED"] });
            self.lines
                .push(json!({ "type": "text-chunks", "seq0": self.seq, "time0": CREATED, "data": data }));
            self.seq += 3;
        }
        let source =
            json!({ "kind": "model", "provider": "deepseek-official", "model": "deepseek-v4-flash" });
        self.message(
            "assistant/message",
            json!({ "role": "assistant", "source": source, "content": content }),
        )
    }

    pub fn start_call(&mut self, id: &str) {
        let data =
            json!({ "turn": self.turn, "step": self.step, "callId": id, "name": "read", "arguments": "{}" });
        self.event("tool/call", data);
    }

    pub fn result(&mut self, id: &str, content: Value) -> u64 {
        let source = json!({ "kind": "tool", "callId": id });
        let message = match self.version {
            4 => json!({ "role": "tool", "source": source, "toolCallId": id, "content": content }),
            _ => {
                let block = json!({ "type": "tool-result", "toolCallId": id, "content": content });
                json!({ "role": "user", "source": source, "content": [block] })
            }
        };
        self.message("tool/result", message)
    }

    /// A step with one call. Returns the `seq` of the result.
    pub fn read(&mut self, id: &str, content: Value) -> u64 {
        self.reply(json!([{ "type": "reasoning", "text": "Look first." }, tool_call(id)]));
        self.start_call(id);
        let seq = self.result(id, content);
        self.event("step/end", json!({ "turn": self.turn, "step": self.step }));
        self.step += 1;
        self.event("step/start", json!({ "turn": self.turn, "step": self.step }));
        seq
    }

    /// Ends the turn.
    pub fn answer(&mut self, text: &str) -> u64 {
        let seq = self.reply(json!([words(text)]));
        self.event("step/end", json!({ "turn": self.turn, "step": self.step }));
        self.event("turn/end", json!({ "turn": self.turn, "reason": { "kind": "completed" } }));
        seq
    }

    pub fn exchange(mut self, question: &str, answer: &str) -> Self {
        self.ask(question);
        self.answer(answer);
        self
    }

    pub fn text(&self) -> String {
        self.lines.iter().map(|line| format!("{line}\n")).collect()
    }

    /// A frame for the header, and one for each batch of events.
    pub fn frames(&self) -> Vec<Vec<u8>> {
        let frame = |lines: &[Value]| {
            let text: String = lines.iter().map(|line| format!("{line}\n")).collect();
            compress_to_vec(text.as_bytes(), CompressionLevel::Fastest)
        };
        [&self.lines[..1]].into_iter().chain(self.lines[1..].chunks(3)).map(frame).collect()
    }

    /// Stores `bytes` where dsh would keep this log.
    pub fn store_as(&self, world: &World, suffix: &str, bytes: impl AsRef<[u8]>) -> PathBuf {
        let version = if self.version == 0 { String::new() } else { format!(".v{}", self.version) };
        let folder = self.lines[0]["id"].as_str().unwrap().replace('/', "~002F").replace('.', "~002E");
        world.file(&format!("../dsh/sessions/--project--/{folder}/session{version}.jsonl{suffix}"), bytes)
    }

    pub fn store(&self, world: &World) -> PathBuf {
        self.store_as(world, ".zstd", self.frames().concat())
    }
}
