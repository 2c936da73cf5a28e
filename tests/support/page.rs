//! A running `qdsh web`, and the calls that its page would make.

use std::ffi::OsStr;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, Stdio};

use serde_json::Value;

use super::process::HANG_TIMEOUT;
use super::{END, World, send};

pub struct Page {
    child: Child,
    /// The address as `qdsh web` printed it.
    pub address: String,
    pub host: String,
    pub token: String,
}

/// Like [`Page::play`], with a server of its own.
#[track_caller]
pub fn play(world: &World, file: &str, scene: &str) {
    Page::start(world).play(world, file, scene);
}

impl Page {
    pub fn start(world: &World) -> Self {
        Self::start_from(world, env!("CARGO_BIN_EXE_qdsh"))
    }

    pub fn start_from(world: &World, program: impl AsRef<OsStr>) -> Self {
        let mut command = world.command(program);
        let mut child = command
            .args(["web", "--port", "0", "--no-open"])
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let address = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        let (host, token) = address.strip_prefix("http://").unwrap().split_once("/#token=").unwrap();
        Self { child, host: host.to_owned(), token: token.to_owned(), address }
    }

    /// Ends the server as a user would, and waits for it.
    pub fn end(mut self) {
        send(&self.child, END);
        self.child.wait().unwrap();
    }

    /// Plays a scene of `fixtures/browser/FILE.mjs` in Chromium.
    #[track_caller]
    pub fn play(&self, world: &World, file: &str, scene: &str) {
        let script = format!("{}/tests/fixtures/browser/{file}.mjs", env!("CARGO_MANIFEST_DIR"));
        let mut node = world.command("node");
        node.args([script.as_str(), scene, &self.address, &self.child.id().to_string()]);
        node.envs(std::env::var_os("QDSH_TEST_UI").map(|folder| ("QDSH_TEST_UI", folder)));
        let output = node.output().unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    }

    /// The response headers, and a reader for the body. HTTP/1.0 avoids chunked encoding.
    pub fn raw(&self, line: &str, headers: &str, body: &str) -> (String, BufReader<TcpStream>) {
        let mut stream = TcpStream::connect(&self.host).unwrap();
        stream.set_read_timeout(Some(HANG_TIMEOUT)).unwrap();
        let length = body.len();
        let request = format!(
            "{line} HTTP/1.0\r\ncontent-type: application/json\r\ncontent-length: {length}\r\n{headers}\r\n\r\n{body}"
        );
        stream.write_all(request.as_bytes()).unwrap();
        let mut reader = BufReader::new(stream);
        let head: Vec<_> =
            reader.by_ref().lines().map(Result::unwrap).take_while(|line| !line.is_empty()).collect();
        (head.join("\n"), reader)
    }

    fn open(&self, line: &str, body: &Value) -> (String, BufReader<TcpStream>) {
        self.raw(
            line,
            &format!("host: {}\r\nauthorization: Bearer {}", self.host, self.token),
            &body.to_string(),
        )
    }

    /// `line` is a method and a path. An error status returns the response text as `Err`.
    pub fn try_call(&self, line: &str, body: Value) -> Result<Value, String> {
        let (head, body) = self.open(line, &body);
        let text = std::io::read_to_string(body).unwrap();
        if head.contains(" 200 ") { Ok(serde_json::from_str(&text).unwrap()) } else { Err(text) }
    }

    #[track_caller]
    pub fn call(&self, line: &str, body: Value) -> Value {
        self.try_call(line, body).unwrap()
    }

    #[track_caller]
    pub fn get(&self, path: &str) -> Value {
        self.call(&format!("GET {path}"), Value::Null)
    }

    /// Follows the stream under `path` as far as a line that is `wanted`, and gives all the lines.
    #[track_caller]
    pub fn until(&self, path: &str, wanted: impl Fn(&Value) -> bool) -> Vec<Value> {
        let mut seen = Vec::new();
        for line in self.open(&format!("GET {path}/stream"), &Value::Null).1.lines() {
            if wanted(seen.push_mut(serde_json::from_str(&line.unwrap()).unwrap())) {
                return seen;
            }
        }
        panic!("the stream ended after {seen:#?}");
    }
}

impl Drop for Page {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
