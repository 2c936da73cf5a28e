//! The chat loop, which alternates between reading the user's input and showing the agent's work.

use std::collections::VecDeque;
use std::io;
use std::rc::Rc;

use tokio::sync::mpsc::UnboundedReceiver;

use super::editor::{Editor, Input, Purpose};
use super::keyboard::Keyboard;
use super::screen::Screen;
use super::sessions::start;
use super::view::View;
use super::work::Line;
use crate::agent::Status;
use crate::cli::terminal::one_line;
use crate::cli::{App, Error};
use crate::harness::Choices;
use crate::llm::Key;
use crate::serve::{Conversation, Hub, OpenSession, Update};
use crate::services::commands::Usage;
use crate::session::Folder;

pub(super) struct Chat<'a> {
    pub app: &'a App,
    pub hub: &'a Hub,
    /// What the next new session starts with.
    pub choices: Choices,
    pub conversation: Rc<Conversation>,
    pub view: View,
    pub updates: UnboundedReceiver<Update>,
    /// Updates that came while the line editor had the screen.
    pub held: VecDeque<Update>,
    /// The lines that have not been passed on yet, oldest first.
    pub lines: VecDeque<Line>,
    /// The commands that the chat runs itself.
    pub own: Vec<Usage>,
    pub editor: Editor,
    pub keyboard: Keyboard,
}

impl<'a> Chat<'a> {
    pub(super) async fn open(
        app: &'a App,
        hub: &'a Hub,
        folder: Option<Folder>,
        choices: Choices,
    ) -> Result<Self, Error> {
        let opening = OpenSession { folder, choices: choices.clone(), ..OpenSession::default() };
        let conversation = start(app, hub, opening).await?;
        let mut chat = Self {
            app,
            hub,
            choices,
            updates: conversation.follow().updates,
            conversation,
            view: View::new(Screen::new(&app.terminal)),
            held: VecDeque::new(),
            lines: VecDeque::new(),
            own: Vec::new(),
            editor: Editor::new(&app.env)?,
            keyboard: Keyboard::take()?,
        };
        chat.show_session().await?;
        if chat.conversation.is_blank() {
            chat.view.screen.note("/help lists the commands. Ctrl-D leaves.");
        }
        Ok(chat)
    }

    pub(super) async fn close(mut self) {
        self.editor.withdraw().await;
        self.view.rest();
        self.say_how_to_continue();
    }

    pub(super) async fn run(&mut self, first: Option<String>) -> Result<(), Error> {
        self.check_route().await?;
        self.update_menu().await;
        if let Some(text) = first {
            self.editor.remember(&text);
            self.lines.push_back(Line { text, is_shown: false });
        }
        let mut warned = false;
        loop {
            self.work().await?;
            if !self.lines.is_empty() {
                if self.run_own_command().await.is_break() {
                    return Ok(());
                }
                continue;
            }
            self.update_menu().await;
            self.view.screen.gap();
            let starts =
                |update: &Update| matches!(update, Update::Status(Status::Running) | Update::Asked(_));
            let input = self.input("> ", Purpose::Message, starts).await?;
            let was_warned = std::mem::take(&mut warned);
            match input {
                Input::Line(text) if text.trim().is_empty() => {}
                Input::Line(text) => {
                    self.view.screen.leave_prompt();
                    self.lines.push_back(Line { text, is_shown: true });
                }
                Input::Interrupted { was_blank: true } if was_warned => return Ok(()),
                Input::Interrupted { was_blank: true } => {
                    warned = true;
                    self.view.screen.note("Press Ctrl-C again to leave.");
                }
                Input::Interrupted { was_blank: false } | Input::Withdrawn => {}
                Input::End => return Ok(()),
            }
        }
    }

    /// Makes sure that a request could be sent, and asks for the key if that is what it lacks.
    pub(super) async fn check_route(&mut self) -> Result<(), Error> {
        let Err(failure) = self.conversation.agent.check_route() else { return Ok(()) };
        let variable = Key::missing_in(&failure).ok_or_else(|| Error::usage(&failure))?;
        let (file, screen) = (self.app.env.home.credentials(), &mut self.view.screen);
        screen.gap();
        let request = format!("There is no API key yet. Paste your {variable} and press Enter.");
        screen.wrapped("", &one_line(&request));
        screen.note(&format!("It is not shown, and is stored in {}, for you alone to read.", file.display()));
        let key = loop {
            match self.keyboard.secret().await?.as_deref().map(str::trim) {
                None | Some("") => return Err(Error::usage(&failure)),
                Some(key) if key.bytes().all(|byte| byte.is_ascii_graphic()) => break key.to_owned(),
                Some(_) => screen.error("a key has no spaces and only ASCII characters; paste it again"),
            }
        };
        self.app.env.store_credential(variable, Some(&key))?;
        screen.note("The key is stored.");
        Ok(())
    }

    /// Reads a line, but withdraws the prompt if an update arrives first for which `moot` is true.
    pub(super) async fn input(
        &mut self,
        prompt: &str,
        purpose: Purpose,
        moot: impl Fn(&Update) -> bool,
    ) -> io::Result<Input> {
        if self.held.iter().any(&moot) {
            return Ok(Input::Withdrawn);
        }
        self.view.screen.clear_live();
        // What was typed before a question was shown must not answer it.
        self.read_keys()?;
        let draft = match purpose {
            Purpose::Message if !self.lines.is_empty() || self.keyboard.is_pasting() => {
                return Ok(Input::Withdrawn);
            }
            Purpose::Message => std::mem::take(&mut self.keyboard.draft),
            Purpose::Answer => String::new(),
        };
        let status = (purpose == Purpose::Message).then(|| super::status::line(&self.conversation.status()));
        let _hold = self.app.terminal.hold();
        self.editor.begin(prompt, purpose, draft, status);
        let input = loop {
            tokio::select! {
                input = self.editor.input() => break input?,
                Some(update) = self.updates.recv() => {
                    let is_moot = moot(&update);
                    self.held.push_back(update);
                    if is_moot {
                        let (input, draft) = self.editor.withdraw().await;
                        if purpose == Purpose::Message {
                            self.keyboard.draft = draft;
                        }
                        break input;
                    }
                }
            }
        };
        self.keyboard.take_over();
        Ok(input)
    }
}
