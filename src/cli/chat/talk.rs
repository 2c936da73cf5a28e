//! The chat loop, which alternates between reading the user's input and showing the agent's work.

use std::collections::VecDeque;
use std::io;
use std::pin::pin;
use std::rc::Rc;

use console::style;
use tokio::sync::mpsc::UnboundedReceiver;

use super::editor::{Editor, Input, Purpose};
use super::keyboard::{Keyboard, TICK};
use super::screen::Screen;
use super::view::View;
use crate::agent::Status;
use crate::base::{Failure, Problems};
use crate::cli::terminal::one_line;
use crate::cli::{App, Error, progress};
use crate::harness::Choices;
use crate::llm::Key;
use crate::serve::{Conversation, Hub, OpenSession, Subscription, Update};
use crate::session::Folder;

pub(super) struct Chat<'a> {
    app: &'a App,
    hub: &'a Hub,
    /// What the next new session starts with.
    pub choices: Choices,
    pub conversation: Rc<Conversation>,
    pub view: View,
    updates: UnboundedReceiver<Update>,
    /// Updates that came while the line editor had the screen.
    held: VecDeque<Update>,
    editor: Editor,
    keyboard: Keyboard,
}

async fn start(app: &App, hub: &Hub, opening: OpenSession) -> Result<Rc<Conversation>, Problems> {
    let opened = hub.open(OpenSession { answers: true, ..opening }, |scope| {
        scope.add(progress::watcher(&app.terminal));
    });
    opened.await.map(Rc::new)
}

impl<'a> Chat<'a> {
    pub(super) async fn open(
        app: &'a App,
        hub: &'a Hub,
        folder: Option<Folder>,
        mut choices: Choices,
    ) -> Result<Self, Error> {
        let is_stored = folder.is_some();
        let opening = OpenSession { folder, choices: choices.clone(), ..OpenSession::default() };
        let conversation = start(app, hub, opening).await?;
        if is_stored {
            let route = conversation.agent.route();
            choices.model = Some(format!("{}/{}", route.provider, route.model));
            choices.preset.get_or_insert_with(|| conversation.agent.preset.id.clone());
        }
        // Paths are completed from here, and a stored session has a workspace of its own.
        std::env::set_current_dir(&conversation.agent.cwd)?;
        let Subscription { events, updates, .. } = conversation.follow();
        let mut chat = Self {
            app,
            hub,
            choices,
            conversation,
            view: View::new(Screen::new(&app.terminal)),
            updates,
            held: VecDeque::new(),
            editor: Editor::new(&app.env)?,
            keyboard: Keyboard::take()?,
        };
        chat.print_banner();
        chat.view.screen.note("/help lists the commands. Ctrl-D leaves.");
        chat.view.show_history(&events);
        Ok(chat)
    }

    /// Replaces this session with a new one. On failure, the current one is kept.
    pub(super) async fn start_over(&mut self, choices: Choices) -> Result<(), Problems> {
        let workspace = Some(self.conversation.agent.cwd.clone());
        let opening = OpenSession { workspace, choices: choices.clone(), ..OpenSession::default() };
        let conversation = start(self.app, self.hub, opening).await?;
        self.say_how_to_continue();
        self.updates = conversation.follow().updates;
        self.held.clear();
        (self.conversation, self.choices) = (conversation, choices);
        self.print_banner();
        Ok(())
    }

    fn print_banner(&mut self) {
        let (agent, screen) = (&self.conversation.agent, &mut self.view.screen);
        let route = agent.route();
        let facts = format!("{}/{} · {} · {}", route.provider, route.model, agent.preset.id, agent.mode());
        screen.wrapped("", &format!("{} {}", style("qdsh").bold(), one_line(&facts)));
        screen.note(&agent.cwd.to_string_lossy());
    }

    fn say_how_to_continue(&mut self) {
        if self.conversation.is_blank() {
            return;
        }
        let mut words = vec!["qdsh".to_owned()];
        if let Some(profile) = &self.app.launcher.profile {
            words.extend(["--profile", profile, "chat"].map(String::from));
        }
        for patch in &self.app.launcher.patch {
            words.extend(["--patch".into(), self.app.env.cwd.join(patch).to_string_lossy().into()]);
        }
        words.extend(["--session-id", self.conversation.id()].map(String::from));
        let command = shlex::try_join(words.iter().map(String::as_str)).expect("arguments hold no NUL");
        self.view.screen.gap();
        self.view.screen.note("To continue this session:");
        self.view.screen.print([format!("  {}", one_line(&command))]);
        self.view.screen.gap();
    }

    pub(super) async fn close(mut self) {
        self.editor.withdraw().await;
        self.view.rest();
        self.say_how_to_continue();
    }

    pub(super) async fn run(&mut self) -> Result<(), Error> {
        self.check_route().await?;
        let mut warned = false;
        loop {
            self.show_until_idle(async { None }).await?;
            self.editor.offer(self.menu().await);
            self.view.screen.gap();
            let starts = |update: &Update| matches!(update, Update::Status(Status::Running));
            let input = self.input("> ", Purpose::Message, starts).await?;
            let was_warned = std::mem::take(&mut warned);
            match input {
                Input::Line(line) if line.trim().is_empty() => {}
                Input::Line(line) => {
                    self.view.screen.leave_prompt();
                    if self.take(&line).await?.is_break() {
                        return Ok(());
                    }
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
        self.keyboard.poll()?;
        let draft = if purpose == Purpose::Message { self.keyboard.take_draft() } else { String::new() };
        self.editor.begin(prompt, purpose, draft);
        loop {
            tokio::select! {
                input = self.editor.input() => return input,
                Some(update) = self.updates.recv() => {
                    let is_moot = moot(&update);
                    self.held.push_back(update);
                    if is_moot {
                        let (input, draft) = self.editor.withdraw().await;
                        if purpose == Purpose::Message {
                            self.keyboard.keep_draft(&draft);
                        }
                        return Ok(input);
                    }
                }
            }
        }
    }

    /// Shows what happens until `work` is done and the agent is idle. Ctrl-C stops both.
    pub(super) async fn show_until_idle(
        &mut self,
        work: impl Future<Output = Option<Result<String, Failure>>>,
    ) -> io::Result<()> {
        let conversation = self.conversation.clone();
        let mut work = pin!(Some(work));
        let mut ticks = tokio::time::interval_at(tokio::time::Instant::now() + TICK, TICK);
        ticks.set_missed_tick_behavior(tokio::time::MissedTickBehavior::Delay);
        loop {
            while let Some(update) = self.held.pop_front() {
                self.update(update).await?;
            }
            let is_working = work.is_some();
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    if self.keyboard.poll()? {
                        // A cancelled turn prints "Stopped." through its end event; a slash command has no such event.
                        if is_working && conversation.agent.status() == Status::Idle {
                            self.view.stopped();
                        }
                        work.set(None);
                        conversation.cancel();
                    }
                    self.view.redraw(&self.keyboard.draft());
                }
                Some(update) = self.updates.recv() => self.held.push_back(update),
                said = async { work.as_mut().as_pin_mut()?.await }, if is_working => {
                    work.set(None);
                    match said {
                        Some(Ok(text)) => self.view.screen.plain(&text),
                        Some(Err(failure)) => self.view.screen.error(&failure.message),
                        None => {}
                    }
                }
                // Tokio's cooperative scheduling can make `recv` yield while updates are still queued.
                () = conversation.agent.idle(), if !is_working => if self.updates.is_empty() {
                    self.view.rest();
                    return Ok(());
                },
            }
        }
    }

    async fn update(&mut self, update: Update) -> io::Result<()> {
        match update {
            Update::Asked(ask) => self.answer(&ask).await?,
            update => self.view.show(&update),
        }
        Ok(())
    }
}
