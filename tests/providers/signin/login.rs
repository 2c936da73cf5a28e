//! `qdsh login` and `qdsh logout`.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Stdio};

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use sha2::{Digest, Sha256};
use url::Url;

use super::codex::{TOKENS, access_token, codex, issuer};
use super::{bearers, form_field};
use crate::support::*;

/// A `qdsh login` that waits for the browser.
struct Waiting {
    child: Child,
    page: String,
}

impl Waiting {
    fn start(world: &World, issuer: &Site, port: u16) -> Self {
        let mut command = world.command(env!("CARGO_BIN_EXE_qdsh"));
        command.args(["login", "openai-codex", "--no-open", "--port", &port.to_string()]);
        command.env("OPENAI_CODEX_AUTH_URL", issuer.url());
        let mut child =
            command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let page = BufReader::new(child.stdout.take().unwrap()).lines().next().unwrap().unwrap();
        Self { child, page }
    }

    /// Where the authorization server sends the browser. `STATE` in `query` is this attempt's.
    fn callback(&self, query: &str) -> Url {
        let query = query.replace("STATE", &form_field(&self.page, "state"));
        format!("{}?{query}", form_field(&self.page, "redirect_uri")).parse().unwrap()
    }

    fn visit(&self, query: &str) -> String {
        let url = self.callback(query);
        let mut stream = TcpStream::connect(("127.0.0.1", url.port().unwrap())).unwrap();
        let target = &url[url::Position::BeforePath..];
        write!(stream, "GET {target} HTTP/1.1\r\nhost: localhost\r\nconnection: close\r\n\r\n").unwrap();
        let mut answer = String::new();
        let _ = stream.read_to_string(&mut answer);
        answer
    }

    fn paste(&mut self, query: &str) {
        let line = format!(" {}\r\n", self.callback(query));
        self.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).unwrap();
    }

    /// Returns stderr.
    #[track_caller]
    fn exits(mut self, code: i32) -> String {
        drop(self.child.stdin.take());
        wait_until("qdsh exits", || self.child.try_wait().unwrap().is_some());
        let stderr = std::io::read_to_string(self.child.stderr.take().unwrap()).unwrap();
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{stderr}");
        stderr
    }
}

impl Drop for Waiting {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}

#[test]
fn a_browser_signs_in_until_the_user_signs_out() {
    let (world, issuer) = (codex(), issuer());
    let login = Waiting::start(&world, &issuer, 0);
    let page = login.page.clone();
    page.has(&format!("{}oauth/authorize?", issuer.url())).has("code_challenge_method=S256");
    login.visit("code=stale&state=other").has("400 Bad Request");
    login.visit("code=granted&state=STATE").has("200 OK");
    login.exits(0).has("Signed in").lacks("refresh-1").lacks(&access_token(1));

    let exchange = issuer.seen.lock().concat();
    assert_eq!(form_field(&exchange, "code"), "granted");
    assert_eq!(form_field(&exchange, "redirect_uri"), form_field(&page, "redirect_uri"));
    let challenge = BASE64_URL_SAFE_NO_PAD.encode(Sha256::digest(form_field(&exchange, "code_verifier")));
    assert_eq!(challenge, form_field(&page, "code_challenge"));
    #[cfg(unix)]
    assert_eq!(mode(world.path(TOKENS)), 0o600);

    world.headless().ok();
    assert_eq!(bearers(&world), [access_token(1)]);
    world.run(&["logout", "openai-codex"]).ok().stderr.has("Signed out");
    world.run(&["logout", "openai-codex"]).ok().stderr.has("not signed in");
    world.headless().fails().stderr.has("qdsh login openai-codex");
}

#[test]
fn the_address_can_be_pasted_even_when_the_port_is_taken() {
    let (world, issuer, taken) = (codex(), issuer(), TcpListener::bind("127.0.0.1:0").unwrap());
    let port = taken.local_addr().unwrap().port();
    Waiting::start(&world, &issuer, port).exits(1).has("the input ended");

    let mut login = Waiting::start(&world, &issuer, port);
    login.paste("code=stale&state=other");
    login.paste("code=granted&state=STATE");
    login.exits(0).has("cannot listen").has("not from this sign-in").has("Signed in");
    assert_eq!(form_field(&issuer.seen.lock().concat(), "code"), "granted");
}

#[test]
fn a_refusal_gives_its_cause_and_stores_nothing() {
    let (world, issuer) = (codex(), issuer());
    for (query, cause) in [
        ("error=access_denied&error_description=No+plan&state=STATE", "access_denied: No plan"),
        ("code=used-before&state=STATE", "[redacted] is spent"),
    ] {
        let mut login = Waiting::start(&world, &issuer, 0);
        login.paste(query);
        login.exits(1).has(cause);
        assert!(!world.exists(TOKENS));
    }
}
