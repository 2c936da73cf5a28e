//! The frames of a WebSocket client, after the handshake.

use std::cell::RefCell;
use std::collections::VecDeque;
use std::io::{self, Read, Write};
use std::rc::Rc;

use rquickjs::convert::List;
use rquickjs::function::Func;
use rquickjs::{Ctx, Object};
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig};
use tungstenite::{Error, Message, WebSocket};

use super::fault::{Coded, Fault};
use crate::plugin::node::convert::{Bytes, Text};

const MAX_MESSAGE: usize = 64 << 20;
/// The code that stands for a close frame without one.
const NO_STATUS: u16 = 1005;

/// The bytes that JavaScript has received, and those that it is to send.
#[derive(Default)]
struct Buffers {
    input: VecDeque<u8>,
    output: Vec<u8>,
}

impl Read for Buffers {
    fn read(&mut self, space: &mut [u8]) -> io::Result<usize> {
        if self.input.is_empty() { Err(io::ErrorKind::WouldBlock.into()) } else { self.input.read(space) }
    }
}

impl Write for Buffers {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.output.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

pub(super) fn install<'js>(native: &Object<'js>) -> rquickjs::Result<()> {
    native.set("webSocketFrames", Func::from(|ctx: Ctx<'js>| create(ctx)))
}

fn create(ctx: Ctx<'_>) -> rquickjs::Result<Object<'_>> {
    let limit = Some(MAX_MESSAGE);
    let config = WebSocketConfig::default().max_message_size(limit).max_frame_size(limit);
    let socket = WebSocket::from_raw_socket(Buffers::default(), Role::Client, Some(config));
    let (object, socket) = (Object::new(ctx)?, Rc::new(RefCell::new(socket)));

    let own = Rc::clone(&socket);
    object.set("push", Func::from(move |Bytes(bytes)| own.borrow_mut().get_mut().input.extend(bytes)))?;
    let own = Rc::clone(&socket);
    object.set("next", Func::from(move || Coded(next(&mut own.borrow_mut()))))?;
    let own = Rc::clone(&socket);
    let send = move |Bytes(bytes), is_text: bool| {
        let message = match is_text {
            true => Message::text(String::from_utf8_lossy(&bytes).into_owned()),
            false => Message::binary(bytes),
        };
        Coded(own.borrow_mut().send(message).map_err(fault))
    };
    object.set("send", Func::from(send))?;
    let own = Rc::clone(&socket);
    let close = move |code: Option<u16>, Text(reason)| {
        let frame = code.map(|code| CloseFrame { code: code.into(), reason: reason.into() });
        Coded(own.borrow_mut().close(frame).map_err(fault))
    };
    object.set("close", Func::from(close))?;
    let take_output = move || Bytes(std::mem::take(&mut socket.borrow_mut().get_mut().output));
    object.set("takeOutput", Func::from(take_output))?;
    Ok(object)
}

/// The kind of a message, its payload, and for `close` its code.
type Received = List<(&'static str, Bytes, Option<u16>)>;

/// Gives `None` when it needs more input. By then the answers to pings and to a close are in the output.
fn next(socket: &mut WebSocket<Buffers>) -> Result<Option<Received>, Fault> {
    loop {
        let (kind, payload, code) = match socket.read() {
            Ok(Message::Text(text)) => ("text", text.as_bytes().to_vec(), None),
            Ok(Message::Binary(bytes)) => ("binary", bytes.to_vec(), None),
            Ok(Message::Close(None)) => ("close", Vec::new(), Some(NO_STATUS)),
            Ok(Message::Close(Some(frame))) => {
                ("close", frame.reason.as_bytes().to_vec(), Some(u16::from(frame.code)))
            }
            Ok(_) => continue,
            Err(Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => return Ok(None),
            Err(error) => return Err(fault(error)),
        };
        return Ok(Some(List((kind, Bytes(payload), code))));
    }
}

fn fault(error: Error) -> Fault {
    Fault::new("EPROTO", error)
}
