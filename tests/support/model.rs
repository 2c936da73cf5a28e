//! A model server on loopback, one thread per connection. It rejects the malformed requests that DeepSeek's API rejects.

use std::io::{self, BufReader, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;
use serde_json::json;

use super::reply::{Delivery, Reply, done, status};
use super::{Request, chunks, responses, wire};

pub struct Model {
    address: SocketAddr,
    state: Arc<Mutex<State>>,
}

struct State {
    answer: Arc<dyn Fn(&Request) -> Reply + Send + Sync>,
    requests: Vec<Request>,
    count: usize,
    keeps_requests: bool,
    in_flight: usize,
    peak: usize,
    closed: bool,
}

impl Model {
    /// Answers "done" until told otherwise.
    pub(super) fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let address = listener.local_addr().unwrap();
        let state = State {
            answer: Arc::new(|_| done()),
            requests: Vec::new(),
            count: 0,
            keeps_requests: true,
            in_flight: 0,
            peak: 0,
            closed: false,
        };
        let state = Arc::new(Mutex::new(state));
        let shared = Arc::clone(&state);
        thread::spawn(move || {
            for stream in listener.incoming().flatten().take_while(|_| !shared.lock().closed) {
                let state = Arc::clone(&shared);
                thread::spawn(move || serve(&stream, &state));
            }
        });
        Self { address, state }
    }

    pub fn url(&self) -> String {
        format!("http://{}", self.address)
    }

    /// The closure may block, which holds its request in flight.
    pub fn answers(&self, answer: impl Fn(&Request) -> Reply + Send + Sync + 'static) {
        self.state.lock().answer = Arc::new(answer);
    }

    /// Every conversation gets these replies, one for each step.
    pub fn steps(&self, replies: impl Into<Vec<Reply>>) {
        let replies = replies.into();
        self.answers(move |request| nth(&replies, request.step()));
    }

    /// Requests get these replies in order of arrival, so a retry gets the next one.
    pub fn attempts(&self, replies: impl Into<Vec<Reply>>) {
        let replies = replies.into();
        self.answers(move |request| nth(&replies, request.index));
    }

    pub fn requests(&self) -> Vec<Request> {
        self.state.lock().requests.clone()
    }

    pub fn count(&self) -> usize {
        self.state.lock().count
    }

    /// Counts requests without keeping them, for runs whose requests would not fit in memory.
    pub fn only_count(&self) {
        self.state.lock().keeps_requests = false;
    }

    /// The most requests that were waiting for an answer at once.
    pub fn peak(&self) -> usize {
        self.state.lock().peak
    }
}

impl Drop for Model {
    fn drop(&mut self) {
        self.state.lock().closed = true;
        // Wake the accepting thread so that it notices.
        let _ = TcpStream::connect(self.address);
    }
}

fn nth(replies: &[Reply], index: usize) -> Reply {
    replies.get(index).cloned().unwrap_or_else(|| status(400, "the fake model has no more replies"))
}

fn serve(stream: &TcpStream, state: &Mutex<State>) -> io::Result<()> {
    stream.set_nodelay(true)?;
    let mut reader = BufReader::new(stream);
    while let Some(mut request) = Request::read(&mut reader) {
        let reply = reply_to(&mut request, state);
        respond(stream, &request, &reply)?;
        if !matches!(reply.delivery, Delivery::Whole) {
            break;
        }
    }
    Ok(())
}

fn reply_to(request: &mut Request, state: &Mutex<State>) -> Reply {
    let answer = {
        let mut state = state.lock();
        request.index = state.count;
        state.count += 1;
        if state.keeps_requests {
            state.requests.push(request.clone());
        }
        state.in_flight += 1;
        state.peak = state.peak.max(state.in_flight);
        Arc::clone(&state.answer)
    };
    let mut reply = request.refusal().map_or_else(|| answer(request), |why| status(400, why));
    if reply.echo {
        reply.text = request.last_result();
    }
    thread::sleep(reply.delay);
    state.lock().in_flight -= 1;
    reply
}

fn respond(mut stream: &TcpStream, request: &Request, reply: &Reply) -> io::Result<()> {
    let render = if request.is_anthropic() { wire::anthropic_messages } else { wire::chat_completions };
    let render = if request.is_responses() { responses::events } else { render };
    let wire::Events { content, ending } = render(reply, request.step());
    let sse = |events: &[String]| (200, "text/event-stream", events.join("\n\n") + "\n\n");
    let (code, kind, body) = match &reply.delivery {
        Delivery::Whole => sse(&[content, ending].concat()),
        Delivery::Cut | Delivery::Silent => sse(&content),
        Delivery::Raw(events) => sse(events),
        Delivery::Status(code) => {
            (*code, "application/json", json!({ "error": { "message": reply.text } }).to_string())
        }
    };
    let retry = reply.retry_after.map(|seconds| format!("retry-after: {seconds}\r\n")).unwrap_or_default();
    let close = if matches!(reply.delivery, Delivery::Whole) { "" } else { "connection: close\r\n" };
    let head = format!(
        "HTTP/1.1 {code} Fake\r\ncontent-type: {kind}\r\ntransfer-encoding: chunked\r\n{close}{retry}\r\n"
    );
    let stays_open = matches!(reply.delivery, Delivery::Silent);
    let end = if stays_open { &[] } else { chunks::END };
    stream.write_all(&[head.as_bytes(), &chunks::encode(body.as_bytes()), end].concat())?;
    if stays_open {
        io::copy(&mut stream, &mut io::sink())?;
    }
    Ok(())
}
