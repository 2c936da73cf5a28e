//! Splits the bytes of an HTTP/1 connection into heads and bodies.

#[cfg(any(test, fuzzing))]
pub(crate) mod fuzz;

use std::cell::RefCell;
use std::rc::Rc;

use bytes::{Buf, BytesMut};
use httparse::{EMPTY_HEADER, Header, Status};
use rquickjs::function::Func;
use rquickjs::{Ctx, IntoJs, Object, Value};
use serde_json::json;

use super::fault::{Coded, Fault};
use crate::plugin::node::convert::{Bytes, Json, latin1};

const MAX_HEADERS: usize = 1000;

/// What comes next on the connection.
#[derive(Clone, Copy, PartialEq)]
enum State {
    Head,
    Length(u64),
    UntilClose,
    ChunkSize,
    Chunk(u64),
    ChunkEnd,
    Trailers,
}

enum Event {
    /// A head, or the trailers that end a message.
    Fields(serde_json::Value),
    Body(Vec<u8>),
}

impl<'js> IntoJs<'js> for Event {
    fn into_js(self, ctx: &Ctx<'js>) -> rquickjs::Result<Value<'js>> {
        match self {
            Self::Fields(fields) => Json(fields).into_js(ctx),
            Self::Body(bytes) => Bytes(bytes).into_js(ctx),
        }
    }
}

struct Parser {
    reads_responses: bool,
    /// The most bytes in a head, in the trailers, or in the line before a chunk.
    limit: usize,
    state: State,
    input: BytesMut,
}

pub(super) fn install<'js>(native: &Object<'js>) -> rquickjs::Result<()> {
    let create = |ctx: Ctx<'js>, reads_responses: bool, limit: usize| {
        expose(ctx, Parser { reads_responses, limit, state: State::Head, input: BytesMut::new() })
    };
    native.set("httpParser", Func::from(create))?;
    let reason = |code: u16| ::http::StatusCode::from_u16(code).ok().and_then(|code| code.canonical_reason());
    native.set("statusReason", Func::from(reason))
}

fn expose(ctx: Ctx<'_>, parser: Parser) -> rquickjs::Result<Object<'_>> {
    let (object, parser) = (Object::new(ctx)?, Rc::new(RefCell::new(parser)));
    let own = Rc::clone(&parser);
    object.set("push", Func::from(move |Bytes(bytes)| own.borrow_mut().input.extend_from_slice(&bytes)))?;
    let own = Rc::clone(&parser);
    object.set("next", Func::from(move |bodiless: bool| Coded(own.borrow_mut().advance(bodiless))))?;
    let own = Rc::clone(&parser);
    object.set("buffered", Func::from(move || own.borrow().input.len()))?;
    object.set("takeRest", Func::from(move || Bytes(parser.borrow_mut().input.split().to_vec())))?;
    Ok(object)
}

impl Parser {
    /// Gives `None` when it needs more input. `bodiless` says that the response answers HEAD or CONNECT.
    fn advance(&mut self, bodiless: bool) -> Result<Option<Event>, Fault> {
        loop {
            match self.state {
                State::Length(0) => return Ok(Some(self.end(Vec::new()))),
                State::Chunk(0) => self.state = State::ChunkEnd,
                _ if self.input.is_empty() => return Ok(None),
                State::Head => return self.head(bodiless),
                State::Length(left) => return Ok(Some(self.body(left, State::Length))),
                State::Chunk(left) => return Ok(Some(self.body(left, State::Chunk))),
                State::UntilClose => return Ok(Some(self.body(u64::MAX, |_| State::UntilClose))),
                State::ChunkEnd if self.input.starts_with(b"\r\n") => {
                    self.input.advance(2);
                    self.state = State::ChunkSize;
                }
                State::ChunkEnd if self.input[..] == *b"\r" => return Ok(None),
                State::ChunkEnd => return Err(invalid("HPE_STRICT", "a chunk is longer than its size")),
                State::ChunkSize => {
                    let Some((length, size)) = self.complete(chunk_size(self.window())?)? else {
                        return Ok(None);
                    };
                    self.input.advance(length);
                    self.state = if size == 0 { State::Trailers } else { State::Chunk(size) };
                }
                State::Trailers => return self.trailers(),
            }
        }
    }

    fn window(&self) -> &[u8] {
        &self.input[..self.input.len().min(self.limit)]
    }

    fn complete<T>(&self, status: Status<T>) -> Result<Option<T>, Fault> {
        match status {
            Status::Complete(value) => Ok(Some(value)),
            Status::Partial if self.input.len() < self.limit => Ok(None),
            Status::Partial => {
                Err(invalid("HPE_HEADER_OVERFLOW", &format!("the headers are over {} bytes", self.limit)))
            }
        }
    }

    fn head(&mut self, bodiless: bool) -> Result<Option<Event>, Fault> {
        let mut headers = vec![EMPTY_HEADER; MAX_HEADERS];
        let (length, state, head) = if self.reads_responses {
            let mut response = httparse::Response::new(&mut headers);
            let parsed = response.parse(self.window()).map_err(malformed)?;
            let Some(length) = self.complete(parsed)? else { return Ok(None) };
            let is_empty = bodiless || matches!(response.code, Some(100..200 | 204 | 304));
            let state =
                if is_empty { State::Length(0) } else { framing(response.headers, State::UntilClose)? };
            let head = json!({
                "status": response.code, "reason": response.reason, "minor": response.version,
                "headers": flatten(response.headers), "untilClose": state == State::UntilClose,
            });
            (length, state, head)
        } else {
            let mut request = httparse::Request::new(&mut headers);
            let parsed = request.parse(self.window()).map_err(malformed)?;
            let Some(length) = self.complete(parsed)? else { return Ok(None) };
            let state = framing(request.headers, State::Length(0))?;
            if state == State::UntilClose {
                return Err(invalid("HPE_INVALID_TRANSFER_ENCODING", "the last coding must be chunked"));
            }
            let head = json!({
                "method": request.method, "url": request.path.map(|path| latin1(path.as_bytes())),
                "minor": request.version, "headers": flatten(request.headers),
            });
            (length, state, head)
        };
        self.input.advance(length);
        self.state = state;
        Ok(Some(Event::Fields(head)))
    }

    fn body(&mut self, left: u64, state: fn(u64) -> State) -> Event {
        let count = left.min(self.input.len() as u64);
        self.state = state(left - count);
        Event::Body(self.input.split_to(count as usize).to_vec())
    }

    fn trailers(&mut self) -> Result<Option<Event>, Fault> {
        let mut headers = vec![EMPTY_HEADER; MAX_HEADERS];
        let parsed = httparse::parse_headers(self.window(), &mut headers).map_err(malformed)?;
        let Some((length, trailers)) = self.complete(parsed)? else { return Ok(None) };
        let trailers = flatten(trailers);
        self.input.advance(length);
        Ok(Some(self.end(trailers)))
    }

    fn end(&mut self, trailers: Vec<String>) -> Event {
        self.state = State::Head;
        Event::Fields(json!({ "trailers": trailers }))
    }
}

/// How the body ends. Headers that two readers could take differently are refused, against request smuggling.
fn framing(headers: &[Header<'_>], default: State) -> Result<State, Fault> {
    let values = |name: &str| -> Vec<String> {
        let named = headers.iter().filter(|header| header.name.eq_ignore_ascii_case(name));
        named.map(|header| latin1(header.value)).collect()
    };
    match (&values("content-length")[..], values("transfer-encoding").last()) {
        ([], None) => Ok(default),
        ([], Some(codings)) => {
            let last = codings.rsplit(',').next().unwrap_or_default().trim_ascii();
            Ok(if last.eq_ignore_ascii_case("chunked") { State::ChunkSize } else { State::UntilClose })
        }
        ([length], None) => match length.parse() {
            Ok(count) if !length.starts_with('+') => Ok(State::Length(count)),
            _ => Err(invalid("HPE_INVALID_CONTENT_LENGTH", "content-length is not a number")),
        },
        _ => Err(invalid("HPE_UNEXPECTED_CONTENT_LENGTH", "the length of the body is given twice")),
    }
}

/// httparse alone would take a line with no digits, or a bare LF in an extension.
fn chunk_size(input: &[u8]) -> Result<Status<(usize, u64)>, Fault> {
    let is_strict = |length: usize| input[0].is_ascii_hexdigit() && !input[..length - 1].contains(&b'\n');
    match httparse::parse_chunk_size(input) {
        Ok(Status::Complete((length, size))) if is_strict(length) => Ok(Status::Complete((length, size))),
        Ok(Status::Partial) => Ok(Status::Partial),
        _ => Err(invalid("HPE_INVALID_CHUNK_SIZE", "invalid size of a chunk")),
    }
}

/// Names and values in turn, as in `rawHeaders`.
fn flatten(headers: &[Header<'_>]) -> Vec<String> {
    headers.iter().flat_map(|header| [header.name.to_owned(), latin1(header.value)]).collect()
}

fn invalid(code: &'static str, cause: &str) -> Fault {
    Fault::new(code, format_args!("Parse Error: {cause}"))
}

fn malformed(error: httparse::Error) -> Fault {
    let code = match error {
        httparse::Error::TooManyHeaders => "HPE_HEADER_OVERFLOW",
        httparse::Error::Status => "HPE_INVALID_STATUS",
        httparse::Error::Token => "HPE_INVALID_METHOD",
        httparse::Error::Version => "HPE_INVALID_CONSTANT",
        _ => "HPE_INVALID_HEADER_TOKEN",
    };
    invalid(code, &error.to_string())
}
