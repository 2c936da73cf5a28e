//! A web server on loopback that answers as a test tells it to.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpListener;
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

pub struct Site {
    pub host: String,
    /// Each request as it came.
    pub seen: Arc<Mutex<Vec<String>>>,
}

impl Site {
    /// `answer` gives the status with any headers, and the body.
    pub fn start<B: AsRef<[u8]>>(answer: impl Fn(&str) -> (String, B) + Send + 'static) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self { host: listener.local_addr().unwrap().to_string(), seen: Arc::default() };
        let seen = site.seen.clone();
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (mut reader, mut request) = (BufReader::new(&stream), String::new());
                while reader.read_line(&mut request).unwrap() > 2 {}
                let head = request.to_ascii_lowercase();
                let length = head.lines().find_map(|line| line.strip_prefix("content-length: "));
                let length = length.map_or(0, |length| length.parse().unwrap());
                reader.take(length).read_to_string(&mut request).unwrap();
                let (head, body) = answer(&request);
                seen.lock().push(request);
                let head = format!("HTTP/1.1 {head}\r\nconnection: close\r\n\r\n");
                // The client hangs up on a body that is too long.
                let _ = stream.write_all(&[head.as_bytes(), body.as_ref()].concat());
            }
        });
        site
    }

    pub fn serving(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let answer = (format!("200 OK\r\ncontent-type: {content_type}"), body.into());
        Self::start(move |_| answer.clone())
    }

    pub fn redirecting(to: String) -> Self {
        Self::start(move |_| (format!("307 Moved\r\nlocation: {to}"), ""))
    }

    pub fn url(&self) -> String {
        format!("http://{}/", self.host)
    }
}
