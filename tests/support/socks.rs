//! A SOCKS5 proxy on loopback. Whatever host it is asked for, it connects to that port on loopback.

use std::io::{self, Read, Write};
use std::net::{Ipv4Addr, Shutdown, TcpListener, TcpStream};
use std::sync::Arc;
use std::thread;

use parking_lot::Mutex;

pub struct Socks {
    pub host: String,
    /// The host of each connection, after `user:password@` if there was a login.
    pub seen: Arc<Mutex<Vec<String>>>,
}

impl Socks {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let proxy = Self { host: listener.local_addr().unwrap().to_string(), seen: Arc::default() };
        let seen = proxy.seen.clone();
        thread::spawn(move || {
            for client in listener.incoming().flatten() {
                let seen = seen.clone();
                thread::spawn(move || relay(&client, &seen));
            }
        });
        proxy
    }
}

fn relay(mut client: &TcpStream, seen: &Mutex<Vec<String>>) -> io::Result<()> {
    const PASSWORD_METHOD: u8 = 2;
    assert_eq!(fixed(client)?, [5]);
    let mut login = String::new();
    if counted(client)?.as_bytes().contains(&PASSWORD_METHOD) {
        client.write_all(&[5, PASSWORD_METHOD])?;
        assert_eq!(fixed(client)?, [1]);
        login = format!("{}:{}@", counted(client)?, counted(client)?);
        client.write_all(&[1, 0])?;
    } else {
        client.write_all(&[5, 0])?;
    }
    let host = match fixed(client)? {
        [5, 1, 0, 1] => Ipv4Addr::from(fixed::<4>(client)?).to_string(),
        [5, 1, 0, 3] => counted(client)?,
        other => panic!("an unexpected request: {other:?}"),
    };
    let server = TcpStream::connect((Ipv4Addr::LOCALHOST, u16::from_be_bytes(fixed(client)?)))?;
    seen.lock().push(login + &host);
    client.write_all(&[5, 0, 0, 1, 0, 0, 0, 0, 0, 0])?;
    let pipe = |mut from: &TcpStream, mut to: &TcpStream| {
        let _ = io::copy(&mut from, &mut to);
        to.shutdown(Shutdown::Write)
    };
    thread::scope(|scope| {
        scope.spawn(|| pipe(client, &server));
        pipe(&server, client)
    })
}

fn fixed<const N: usize>(mut stream: &TcpStream) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    stream.read_exact(&mut bytes).map(|()| bytes)
}

/// Text that follows its length.
fn counted(stream: &TcpStream) -> io::Result<String> {
    let [length] = fixed(stream)?;
    io::read_to_string(stream.take(length.into()))
}
