//! The `cmdlineArgs` service, and a bundle that is the app of its profile.

use std::io::{self, Write};

use serde::Deserialize;

use super::{Methods, misuse};
use crate::base::Failure;
use crate::plugin::Plugins;
use crate::plugin::port::Export;

const START: Export = Export("dsh/app.js", "afterStart");
const RUN: Export = Export("dsh/app.js", "run");

/// What the plugins made of the command line, once all have started.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub(crate) enum AppStart {
    /// No row needs it.
    Unread,
    /// The parser has printed help or an error, and gave this exit status.
    Ended(u8),
    Running,
}

impl Plugins {
    pub(crate) async fn app_start(&self) -> Result<AppStart, Failure> {
        self.bridge.port.call(START, &()).await
    }

    /// Waits until a plugin asks to exit or has nothing left to wait for, and gives the exit status.
    pub(crate) async fn run_app(&self) -> Result<u8, Failure> {
        self.bridge.port.call(RUN, &()).await
    }
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("cmdline.args", |bridge, ()| Ok(bridge.host()?.env.app_args.clone()));
    methods.now("cmdline.print", |_, text: String| {
        let mut stdout = io::stdout().lock();
        match stdout.write_all(text.as_bytes()).and_then(|()| stdout.flush()) {
            Err(error) if error.kind() != io::ErrorKind::BrokenPipe => {
                Err(misuse(format!("cannot write to stdout: {error}")))
            }
            _ => Ok(()),
        }
    });
}
