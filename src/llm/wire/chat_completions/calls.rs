//! Assembles tool calls from streamed fragments, whose ids and indices are unreliable.

use serde_json::Value;

use crate::base::Failure;
use crate::llm::ToolCall;
use crate::llm::events::{MAX_CALLS, too_many_calls};

#[derive(Clone, Copy)]
pub(super) struct Piece<'a> {
    pub index: Option<i64>,
    pub id: Option<&'a str>,
    pub name: Option<&'a str>,
    pub arguments: &'a str,
    pub extra: Option<&'a Value>,
}

#[derive(Default)]
pub(super) struct Calls(Vec<Draft>);

#[derive(Default)]
struct Draft {
    index: Option<i64>,
    id: Option<String>,
    name: Option<String>,
    arguments: String,
    extra: Value,
    nesting: Nesting,
    /// A name received after the arguments were complete. It is a repeat, or starts a new call if arguments follow.
    announced: Option<String>,
}

impl Calls {
    pub(super) fn push(&mut self, piece: Piece<'_>) -> Result<(), Failure> {
        let slot = match self.open_call(piece) {
            Some(slot) if self.0[slot].continues_with(piece) => slot,
            _ if self.0.len() == MAX_CALLS => return Err(too_many_calls()),
            previous => {
                let name = previous.filter(|_| piece.name.is_none());
                let name = name.and_then(|slot| self.0[slot].announced.take());
                self.0.push(Draft { index: piece.index, name, ..Draft::default() });
                self.0.len() - 1
            }
        };
        let draft = &mut self.0[slot];
        if draft.nesting.closed && piece.name.is_some() {
            draft.announced = piece.name.map(str::to_owned);
        }
        draft.id = draft.id.take().or_else(|| piece.id.map(str::to_owned));
        draft.name = draft.name.take().or_else(|| piece.name.map(str::to_owned));
        if let Some(extra) = piece.extra {
            draft.extra = extra.clone();
        }
        draft.arguments.push_str(piece.arguments);
        draft.nesting.feed(piece.arguments);
        Ok(())
    }

    /// The newest call at the piece's index, preferring one with its id.
    fn open_call(&self, piece: Piece<'_>) -> Option<usize> {
        let at_index =
            |draft: &Draft| piece.index.is_none() || draft.index.is_none() || draft.index == piece.index;
        let with_id =
            |id| self.0.iter().rposition(|draft| at_index(draft) && draft.id.as_deref() == Some(id));
        piece.id.and_then(with_id).or_else(|| self.0.iter().rposition(at_index))
    }

    /// The `extra_content` of each call, or null.
    pub(super) fn extras(&self) -> Vec<Value> {
        self.0.iter().filter(|draft| draft.is_call()).map(|draft| draft.extra.clone()).collect()
    }

    /// The calls in order. A missing id or name is an empty string.
    pub(super) fn finish(self) -> impl Iterator<Item = ToolCall> {
        let drafts = self.0.into_iter().filter(Draft::is_call);
        drafts.map(|Draft { id, name, arguments, .. }| ToolCall {
            id: id.unwrap_or_default(),
            name: name.unwrap_or_default(),
            arguments,
        })
    }
}

impl Draft {
    fn is_call(&self) -> bool {
        self.name.is_some() || !self.arguments.is_empty()
    }

    fn continues_with(&self, piece: Piece<'_>) -> bool {
        let differs =
            |old: &Option<String>, new: Option<&str>| old.as_deref().zip(new).is_some_and(|(a, b)| a != b);
        let other_id = differs(&self.id, piece.id);
        let other_name = differs(&self.name, piece.name);
        if self.nesting.closed {
            let named = piece.name.is_some() || self.announced.is_some();
            let restarts = named && piece.arguments.trim_start().starts_with('{');
            !(other_id || other_name || restarts)
        } else {
            // Some gateways generate a new id for every fragment, so a new id starts a call only if it has a name.
            !(other_name || other_id && piece.name.is_some())
        }
    }
}

/// Notices the end of a JSON object that arrives in pieces, looking at each byte once.
#[derive(Default)]
struct Nesting {
    depth: usize,
    in_string: bool,
    escaped: bool,
    closed: bool,
}

impl Nesting {
    fn feed(&mut self, text: &str) {
        for byte in text.bytes() {
            match byte {
                _ if self.escaped => self.escaped = false,
                b'"' => self.in_string = !self.in_string,
                _ if self.in_string => self.escaped = byte == b'\\',
                b'{' => (self.depth, self.closed) = (self.depth + 1, false),
                b'}' if self.depth > 0 => (self.depth, self.closed) = (self.depth - 1, self.depth == 1),
                _ => {}
            }
        }
    }
}
