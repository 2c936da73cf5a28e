//! qdsh in a pseudo-terminal, with an emulator to say what a person would see.

use std::fs::File;
use std::io::{Read, Write};
use std::os::fd::{FromRawFd, OwnedFd};
use std::process::Child;
use std::ptr::null_mut;
use std::sync::{Arc, Mutex};
use std::thread;
use std::time::{Duration, Instant};

use rustix::termios::{LocalModes, tcgetattr};

use super::process::HANG_TIMEOUT;
use super::{Signal, World, send, wait_until};

/// Tall enough that nothing scrolls away.
const ROWS: u16 = 200;

/// Killed when dropped.
pub struct Terminal {
    child: Child,
    keys: File,
    columns: u16,
    output: Arc<Mutex<Vec<u8>>>,
}

/// The user's end of a new terminal, and the program's.
pub fn pty(columns: u16) -> [File; 2] {
    let mut size = libc::winsize { ws_row: ROWS, ws_col: columns, ws_xpixel: 0, ws_ypixel: 0 };
    let (mut master, mut slave) = (0, 0);
    // SAFETY: the pointers are valid or null, and the two descriptors are new.
    let ends = unsafe {
        assert_eq!(libc::openpty(&mut master, &mut slave, null_mut(), null_mut(), &raw mut size), 0);
        [master, slave].map(|fd| OwnedFd::from_raw_fd(fd))
    };
    // Unlike the originals, the copies are closed on exec.
    ends.map(|fd| File::from(fd.try_clone().unwrap()))
}

impl Terminal {
    pub fn open(world: &World, columns: u16, args: &[&str]) -> Self {
        let [keys, slave] = pty(columns);
        let end = || slave.try_clone().unwrap();
        let mut command = world.command(env!("CARGO_BIN_EXE_qdsh"));
        if command.get_envs().all(|(name, _)| name != "TERM") {
            command.env("TERM", "xterm-256color");
        }
        command.args(args).stdin(end()).stdout(end()).stderr(end());
        let output = Arc::<Mutex<Vec<u8>>>::default();
        let (mut source, sink) = (keys.try_clone().unwrap(), output.clone());
        thread::spawn(move || {
            let mut bytes = [0; 4096];
            while let Ok(count @ 1..) = source.read(&mut bytes) {
                sink.lock().unwrap().extend(&bytes[..count]);
            }
        });
        Self { child: command.spawn().unwrap(), keys, columns, output }
    }

    /// Everything that was written, control sequences included.
    pub fn raw(&self) -> String {
        String::from_utf8_lossy(&self.output.lock().unwrap()).into_owned()
    }

    pub fn screen(&self) -> String {
        self.rows(false)
    }

    fn rows(&self, ends_at_cursor: bool) -> String {
        let [rows, columns] = [ROWS, self.columns].map(|count| count.try_into().unwrap());
        let mut emulator = vt100::Parser::new(rows, columns, 0);
        emulator.process(&self.output.lock().unwrap());
        let count = if ends_at_cursor { emulator.screen().cursor_position().0 + 1 } else { ROWS };
        let rows = emulator.screen().rows(0, self.columns).take(count.into());
        rows.map(|row| row.trim_end().to_owned()).collect::<Vec<_>>().join("\n").trim_end().to_owned()
    }

    #[track_caller]
    fn wait(&self, wanted: &str, look: impl Fn() -> Option<String>) -> String {
        let deadline = Instant::now() + HANG_TIMEOUT;
        loop {
            if let Some(screen) = look() {
                return screen;
            }
            assert!(Instant::now() < deadline, "gave up waiting for {wanted:?} in:\n{}", self.screen());
            thread::sleep(Duration::from_millis(10));
        }
    }

    /// Waits for `text` to show, and returns the screen.
    #[track_caller]
    pub fn shows(&self, text: &str) -> String {
        self.wait(text, || Some(self.screen()).filter(|screen| screen.contains(text)))
    }

    /// Waits until the line editor is reading, and the screen up to the cursor's row ends with `text`.
    #[track_caller]
    pub fn prompts(&self, text: &str) -> String {
        // Only the editor turns this mode off.
        let is_reading = || !tcgetattr(&self.keys).unwrap().local_modes.contains(LocalModes::IEXTEN);
        self.wait(text, || is_reading().then(|| self.rows(true)).filter(|screen| screen.ends_with(text)))
    }

    pub fn press(&self, keys: &str) {
        (&self.keys).write_all(keys.as_bytes()).unwrap();
    }

    /// Types a line at the next empty prompt, and waits until it is taken.
    #[track_caller]
    pub fn say(&self, line: &str) {
        self.prompts("\n>");
        self.enter(line);
    }

    /// Like `say`, and then waits for the next prompt. Returns what was printed in between.
    #[track_caller]
    pub fn answer_to(&self, line: &str) -> String {
        let before = self.prompts("\n>").len();
        self.enter(line);
        let is_next = |screen: &String| screen.len() > before && screen.ends_with("\n>");
        let screen = self.wait("the next prompt", || Some(self.prompts("\n>")).filter(is_next));
        screen[before..].split_once('\n').unwrap().1.trim_end_matches('>').trim().to_owned()
    }

    #[track_caller]
    pub fn enter(&self, keys: &str) {
        let reads = || self.raw().matches("\x1b[?2004l").count();
        let before = reads();
        self.press(&format!("{keys}\r"));
        self.wait("the line to be taken", || (reads() > before).then(String::new));
    }

    pub fn signal(&self, signal: Signal) {
        send(&self.child, signal);
    }

    /// Also checks that the terminal is left as it was found.
    #[track_caller]
    pub fn exits(&mut self, code: i32) {
        wait_until("qdsh exits", || self.child.try_wait().unwrap().is_some());
        assert_eq!(self.child.wait().unwrap().code(), Some(code), "{}", self.screen());
        let modes = tcgetattr(&self.keys).unwrap().local_modes;
        assert!(modes.contains(LocalModes::ECHO | LocalModes::ICANON | LocalModes::ISIG));
    }
}

impl Drop for Terminal {
    fn drop(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }
}
