//! An npm registry on loopback.

use std::collections::BTreeMap;
use std::io::{BufRead, BufReader, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;
use parking_lot::Mutex;
use serde_json::{Value, json};
use sha2::{Digest, Sha512};

pub struct Registry {
    pub url: String,
    state: Arc<Mutex<State>>,
}

#[derive(Default)]
struct State {
    bodies: BTreeMap<String, Vec<u8>>,
    logins: Vec<String>,
}

impl Registry {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let registry =
            Self { url: format!("http://{}", listener.local_addr().unwrap()), state: Arc::default() };
        let state = registry.state.clone();
        std::thread::spawn(move || listener.incoming().flatten().for_each(|stream| answer(&stream, &state)));
        registry
    }

    pub fn serve(&self, path: &str, body: Vec<u8>) {
        self.state.lock().bodies.insert(path.to_owned(), body);
    }

    /// Serves the package at `/NAME/VERSION.tgz`, tagged `next` if it is a prerelease and `latest` if not.
    pub fn publish(&self, manifest: &Value, files: &[(&str, &str)]) {
        let [name, version] = ["name", "version"].map(|key| manifest[key].as_str().unwrap());
        let (path, bytes) = (format!("/{name}/{version}.tgz"), tarball(manifest, files));
        let integrity = format!("sha512-{}", BASE64_STANDARD.encode(Sha512::digest(&bytes)));
        let address = format!("/{}", name.replace('/', "%2f"));
        let listing = self.state.lock().bodies.remove(&address);
        let mut listing = listing.map_or(json!({}), |listing| serde_json::from_slice(&listing).unwrap());
        listing["dist-tags"][if version.contains('-') { "next" } else { "latest" }] = json!(version);
        listing["versions"][version]["dist"] =
            json!({ "tarball": format!("{}{path}", self.url), "integrity": integrity });
        self.serve(&address, listing.to_string().into());
        self.serve(&path, bytes);
    }

    /// The `Authorization` header of each request so far.
    pub fn logins(&self) -> Vec<String> {
        self.state.lock().logins.clone()
    }
}

fn answer(mut stream: &TcpStream, state: &Mutex<State>) {
    let lines = BufReader::new(stream).lines().map_while(Result::ok);
    let head: Vec<_> = lines.take_while(|line| !line.is_empty()).collect();
    let mut state = state.lock();
    state.logins.push(head.iter().filter_map(|line| line.strip_prefix("authorization: ")).collect());
    let found = head.first().and_then(|line| state.bodies.get(line.split(' ').nth(1)?));
    let (status, body) = found.map_or(("404 Not Found", &[][..]), |body| ("200 OK", body));
    let head = format!("HTTP/1.1 {status}\r\ncontent-length: {}\r\nconnection: close\r\n\r\n", body.len());
    let _ = stream.write_all(&[head.as_bytes(), body].concat());
}

/// What `npm pack` makes of a manifest and other files.
pub fn tarball(manifest: &Value, files: &[(&str, &str)]) -> Vec<u8> {
    let mut builder = tar::Builder::new(GzEncoder::new(Vec::new(), Compression::fast()));
    for (name, text) in [&[("package.json", &*manifest.to_string())], files].concat() {
        let mut header = tar::Header::new_gnu();
        header.set_size(text.len() as u64);
        header.set_mode(0o644);
        builder.append_data(&mut header, format!("package/{name}"), text.as_bytes()).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}
