//! Turns the events of one of dsh's logs into qdsh's. The versions differ in few places, so one pass reads them all.

use std::collections::HashMap;
use std::error::Error;
use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use indexmap::IndexSet;
use serde::Deserialize;
use serde_json::{Value, json};

use super::choices::Choices;
use super::content::Contents;
use super::original::{Original, Text};
use super::records::{Record, members, parse_line};
use super::turns::{self, Turns};
use crate::llm::{Block, Message, Role, Source, Usage, text_of};
use crate::session::repair::OpenTurn;
use crate::session::{AssistantEvent, Body, Event, RequestHeader, Span, Step, Turn, TurnEnded, damaged};

/// Events that are not copied: the stream behind a reply, what [`Choices`] gathers, and dsh's own bookkeeping.
const LEFT_OUT: [&str; 8] = [
    "assistant/chunk",
    "assistant/attempt",
    "agent/inbox/spliced",
    "model/selection",
    "image/offload",
    "request/header-delta",
    "session/title-llm-request",
    "session-log-deepseek/delivery-accepted",
];

/// qdsh grants rights by these events. dsh has none of them, so one in its log is not to be believed.
const RESERVED: [&str; 3] = ["approval/standing", "agent/inherited", "subagent/started"];

type Fault = Box<dyn Error>;

pub(super) struct Converted<'a> {
    pub original: &'a Original,
    pub events: Vec<Arc<Event>>,
    /// The time of the last event.
    pub updated_at: u64,
    pub choices: Choices,
    pub warnings: IndexSet<String>,
}

impl<'a> Converted<'a> {
    /// `stores` are the folders that may hold its attachments.
    pub(super) fn new(original: &'a Original, text: &Text, stores: Vec<PathBuf>) -> io::Result<Self> {
        let mut pass = Pass {
            original,
            turns: Turns::default(),
            choices: Choices::new(original.header.agent_preset.clone()),
            contents: Contents { stores, warnings: IndexSet::new() },
            next_seq: 0,
            seqs: HashMap::new(),
            shown: Vec::new(),
            system: "".into(),
        };
        pass.turns.time = original.header.created_at;
        let mut is_torn = text.is_torn;
        let lines = (1..).zip(text.bytes.split_inclusive(|byte| *byte == b'\n')).skip(1);
        for (number, line) in lines.filter(|(_, line)| !line.trim_ascii().is_empty()) {
            let read = match parse_line(line) {
                Err(_) if !line.ends_with(b"\n") => {
                    is_torn = true;
                    break;
                }
                record => record.map_err(Fault::from).and_then(|record| pass.read(record)),
            };
            read.map_err(|cause| {
                let advice = "to import what came before, copy the lines above this one and name the copy";
                damaged(&original.path, number, format_args!("the log is damaged: {cause}; {advice}"))
            })?;
        }
        let Pass { mut turns, choices, contents: Contents { mut warnings, .. }, .. } = pass;
        turns.end(OpenTurn::end_turn);
        if let Some(pending) = choices.pending() {
            turns.add(pending, None);
        }
        warnings.extend(is_torn.then(|| "its last write is incomplete, and is left out".to_owned()));
        Ok(Self { original, events: turns.events, updated_at: turns.time, choices, warnings })
    }

    /// dsh stores a session as soon as it is opened.
    pub(super) fn is_empty(&self) -> bool {
        let is_said = |body: &Body| {
            body.message().is_some() || matches!(body.kind(), "goal/change" | "agent/inbox/pending")
        };
        !self.events.iter().any(|event| is_said(&event.body))
    }
}

struct Pass<'a> {
    original: &'a Original,
    turns: Turns,
    choices: Choices,
    contents: Contents,
    next_seq: u64,
    /// The copy's `seq` for each of dsh's.
    seqs: HashMap<u64, u64>,
    /// What dsh's model sees, by dsh's `seq`s. Its system messages are here too, and have no copy.
    shown: Vec<u64>,
    /// From version 3 on, the system prompt is a message and not part of a request's header.
    system: Arc<str>,
}

impl Pass<'_> {
    fn read(&mut self, record: Record) -> Result<(), Fault> {
        let seq = self.next_seq;
        if let Some(found) = record.seq.filter(|found| *found != seq) {
            return Err(format!("event {found} stands where {seq} belongs").into());
        }
        self.turns.time = record.time.unwrap_or(self.turns.time);
        if self.original.header.seed_length == Some(seq)
            || record.kind == "session/end-seed" && record.data["inherited"] == true
        {
            self.choices.end_seed();
        }
        self.next_seq += record.packed().unwrap_or(1);
        if record.packed().is_some() {
            return Ok(());
        }
        self.choices.note(&record.kind, &record.data);
        let role = match record.kind.as_str() {
            "assistant/message" => Role::Assistant,
            "tool/result" => Role::Tool,
            "user/message" | "steering/message" | "context/message" => Role::User,
            "system/message" | "developer/message" => Role::User,
            kind if !record.surface_op.is_null() && !record.ignorable => {
                return Err(format!("{kind:?} is no kind of message that qdsh knows").into());
            }
            kind => {
                if let Some(body) = self.event(kind, record.data)? {
                    self.seqs.insert(seq, self.turns.add(body, None));
                }
                return Ok(());
            }
        };
        let replaces = self.show(seq, record.replaces()?)?;
        let body = self.message(role, seq, record)?;
        // An empty reply is never sent, so it can stand for messages that give way to nothing.
        let nothing = || {
            let mut message = Message::new(Role::Assistant, Vec::new(), Source::new("model"));
            message.id.clear();
            let (step, usage) = (Step::default(), Usage::default());
            Body::Assistant(AssistantEvent { step, message: Arc::new(message), usage })
        };
        if let Some(body) = body.or_else(|| replaces.map(|_| nothing())) {
            self.seqs.insert(seq, self.turns.add(body, replaces));
        }
        Ok(())
    }

    /// Puts a message among those that the model sees, and returns the span of the copy that it replaces.
    fn show(&mut self, seq: u64, replaces: Option<Span>) -> Result<Option<Span>, Fault> {
        let Some(Span { start, end }) = replaces else {
            self.shown.push(seq);
            return Ok(None);
        };
        let index_of = |seq| self.shown.iter().position(|shown| *shown == seq);
        let range = index_of(start).zip(index_of(end)).filter(|(first, last)| first <= last);
        let (first, last) =
            range.ok_or_else(|| format!("it replaces the messages {start} to {end}, which are not there"))?;
        let gone = self.shown.splice(first..=last, [seq]);
        let gone: Vec<u64> = gone.filter_map(|seq| self.seqs.get(&seq).copied()).collect();
        Ok(gone.first().zip(gone.last()).map(|(&start, &end)| Span { start, end }))
    }

    fn message(&mut self, role: Role, seq: u64, record: Record) -> Result<Option<Body>, Fault> {
        let mut data = Value::Object(members(record.data));
        let step = Step::deserialize(&data).unwrap_or_default();
        let message = data.get_mut("message").map(Value::take).unwrap_or_else(|| data.clone());
        // The id that dsh gives a message without one when it moves the log to a newer version.
        let id = format!("legacy-message:{}:{seq}", self.original.header.id);
        let mut message = self.contents.message(role, message, id)?;
        if record.kind == "system/message" {
            self.system = text_of(&message.content).into();
            return Ok(None);
        }
        // In early logs, the message that announces a change of goal is its only record.
        if message.source.kind == "goal"
            && let Some(change) = message.source.details.shift_remove("change")
        {
            self.turns.add(Body::other("goal/change", change), None);
            message.source = Source::new("plugin").with("plugin", "goal");
        }
        if data["interrupted"] == true {
            message.source.details.insert("interrupted".to_owned(), true.into());
        }
        let message = Arc::new(message);
        Ok(match role {
            Role::User => (!message.content.is_empty()).then_some(Body::User(message)),
            Role::Assistant => {
                let usage = Usage::deserialize(&data["usage"]).unwrap_or_default();
                Some(Body::Assistant(AssistantEvent { step, message, usage }))
            }
            Role::Tool => {
                let code = data["error"]["code"].as_str().map(|code| code.to_owned().into());
                Some(Body::result(step, message, code, data.get_mut("meta").map(Value::take)))
            }
        })
    }

    /// An event that holds no message. Those that qdsh does not know are kept, since plugins keep their state in them.
    fn event(&mut self, kind: &str, mut data: Value) -> Result<Option<Body>, Fault> {
        Ok(Some(match kind {
            _ if LEFT_OUT.contains(&kind) || RESERVED.contains(&kind) => return Ok(None),
            "turn/end" => {
                let (Turn { turn }, reason) = (Turn::deserialize(&data)?, turns::turn_end(&data["reason"]));
                Body::TurnEnd(TurnEnded { turn, reason })
            }
            "request/header" => {
                let header = &data["header"];
                let header = RequestHeader {
                    config: Deserialize::deserialize(&header["config"]).unwrap_or_default(),
                    system: header["system"].as_str().map_or_else(|| self.system.clone(), Arc::from),
                    tools: Deserialize::deserialize(&header["tools"]).unwrap_or_default(),
                };
                Body::Request { header: Arc::new(header) }
            }
            "tool/ptc-dispatch-start" => Body::other("tool/code-dispatch-start", data),
            "tool/ptc-dispatch" | "tool/code-dispatch" => {
                if let Some(content) = data.get_mut("content") {
                    let blocks = self.contents.blocks(content.take())?;
                    *content = json!([Block::text(text_of(&blocks))]);
                }
                Body::other("tool/code-dispatch", data)
            }
            _ => {
                let kind =
                    kind.strip_prefix("compact/").map_or(kind.to_owned(), |end| format!("compaction/{end}"));
                self.renumber(&kind, &mut data);
                Body::read(&kind, data)?
            }
        }))
    }

    /// Makes an event's references to other events point at their copies.
    fn renumber(&self, kind: &str, data: &mut Value) {
        let places: &[&str] = match kind {
            "compaction/summary" | "compaction/prune" => {
                &["/shadowedSeqs", "/shadowedRange/start", "/shadowedRange/end"]
            }
            "session/title" => &["/messageSeqs"],
            "command/done" => &["/sourceEventSeq"],
            _ => &[],
        };
        let copy_of = |seq: &Value| self.seqs.get(&seq.as_u64()?).copied();
        for place in places {
            if let Some(value) = data.pointer_mut(place) {
                *value = match &*value {
                    Value::Array(seqs) => seqs.iter().filter_map(copy_of).collect(),
                    seq => copy_of(seq).into(),
                };
            }
        }
    }
}
