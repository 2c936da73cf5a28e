//! `qdsh web`: starts the server and says where it is.

use std::io::ErrorKind;

use super::{App, Error, Exit, terminal};
use crate::serve::web::Server;

#[derive(clap::Args)]
#[command(after_help = "Example:\n  qdsh web --port 8000 --no-open")]
pub(super) struct Args {
    /// The port on 127.0.0.1; 0 takes any that is free
    #[arg(long, default_value_t = 3080)]
    port: u16,
    /// Do not open a browser
    #[arg(long)]
    no_open: bool,
}

pub(super) async fn run(app: &App, Args { port, no_open }: Args) -> Result<Exit, Error> {
    app.with_hub(async |hub| {
        let server = Server::bind(hub.clone(), port).await.map_err(|error| {
            let cause = match error.kind() {
                ErrorKind::AddrInUse => "it is in use, perhaps by dsh or another qdsh".to_owned(),
                _ => error.to_string(),
            };
            let fix = "choose another with --port, or any free one with --port 0";
            Error::usage(format!("cannot listen on port {port}: {cause}\n  fix: {fix}"))
        })?;
        let harness = app.unless_interrupted(hub.harness(&app.env.cwd)).await??;
        let routes_notice = app.unless_interrupted(Server::routes_notice(&harness)).await?;
        // A generation is not retired while it is held.
        drop(harness);
        terminal::print(&server.address())?;
        app.terminal
            .say("Open that address. Whoever has it can run commands as you. Ctrl-C stops the server.");
        if let Some(notice) = routes_notice {
            app.terminal.say(notice);
        }
        if !no_open && let Err(error) = open::that_detached(server.single_use_address()) {
            app.env.warnings.warn(format_args!("cannot open a browser: {error}"));
        }
        server.run(&app.interrupt).await?;
        Ok(Exit::Interrupted)
    })
    .await
}
