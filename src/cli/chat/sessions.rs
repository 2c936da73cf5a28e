//! Starts, resumes, forks, renames and deletes the session that the chat shows.

use std::io;
use std::rc::Rc;

use console::style;

use super::editor::{Input, Purpose};
use super::picker::title;
use super::talk::Chat;
use crate::base::Problems;
use crate::cli::terminal::one_line;
use crate::cli::{App, Error, progress};
use crate::harness::Choices;
use crate::serve::{Conversation, Hub, OpenSession, Subscription};
use crate::session::Folder;

pub(super) async fn start(app: &App, hub: &Hub, opening: OpenSession) -> Result<Rc<Conversation>, Problems> {
    let opened = hub.open(OpenSession { answers: true, ..opening }, |scope| {
        scope.add(progress::watcher(&app.terminal));
    });
    opened.await.map(Rc::new)
}

impl Chat<'_> {
    fn folder(&self) -> Result<Folder, Error> {
        Ok(Folder::named(&self.app.env.home, self.conversation.id())?)
    }

    /// Follows a conversation that has just been opened, and shows where it stands.
    pub(super) async fn show_session(&mut self) -> Result<(), Error> {
        let Subscription { events, updates, .. } = self.conversation.follow();
        self.updates = updates;
        self.held.clear();
        let listing = self.folder()?.listing().await.ok();
        let (agent, screen) = (&self.conversation.agent, &mut self.view.screen);
        // Paths are completed from here, and a stored session has a workspace of its own.
        std::env::set_current_dir(&agent.cwd)?;
        let route = agent.route();
        let model = format!("{}/{}", route.provider, route.model);
        let facts = format!("{model} · {} · {}", agent.preset.id, agent.mode());
        screen.wrapped("", &format!("{} {}", style("qdsh").bold(), one_line(&facts)));
        screen.note(&agent.cwd.to_string_lossy());
        if let Some(listing) = listing.filter(|listing| !listing.title.is_empty()) {
            screen.plain(&title(&listing));
            self.choices.model = Some(model);
            // A preset that was chosen by its folder cannot be found again by its id.
            self.choices.preset.get_or_insert_with(|| agent.preset.id.clone());
        }
        self.view.show_history(&events);
        Ok(())
    }

    /// On failure, the current session is kept.
    async fn switch(&mut self, opening: OpenSession, is_old_kept: bool) -> Result<(), Error> {
        let conversation = start(self.app, self.hub, opening).await?;
        if is_old_kept {
            self.say_how_to_continue();
        }
        let old = self.conversation.agent.clone();
        self.conversation = conversation;
        // A plugin may still hold the agent, and must not keep its log locked.
        let closed = old.session.close();
        self.show_session().await?;
        Ok(closed?)
    }

    fn new_session(&self, choices: Choices) -> OpenSession {
        OpenSession {
            workspace: Some(self.conversation.agent.cwd.clone()),
            choices,
            ..OpenSession::default()
        }
    }

    pub(super) async fn start_over(&mut self, choices: Choices) -> Result<(), Error> {
        self.switch(self.new_session(choices.clone()), true).await?;
        self.choices = choices;
        Ok(())
    }

    pub(super) async fn resume(&mut self, words: &str) -> Result<(), Error> {
        let folder = match Folder::find(&self.app.env.home, words) {
            Ok(folder) if folder.id == self.conversation.id() => {
                return Err(Error::usage("that session is open"));
            }
            Ok(folder) => folder,
            Err(_) => match self.pick("resume", words, false).await? {
                Some(picked) => Folder::find(&self.app.env.home, &picked.id)?,
                None => return Ok(()),
            },
        };
        let choices = Choices { permission: self.choices.permission.clone(), ..Choices::default() };
        self.switch(OpenSession { folder: Some(folder), choices, ..OpenSession::default() }, true).await?;
        self.check_route().await
    }

    pub(super) async fn fork(&mut self) -> Result<(), Error> {
        if self.conversation.is_blank() {
            return Err(Error::usage("there is nothing to fork before the first message"));
        }
        self.conversation.agent.session.flush()?;
        let folder = Some(self.folder()?.fork(&self.app.env.home)?);
        self.switch(OpenSession { folder, ..OpenSession::default() }, true).await
    }

    pub(super) fn rename(&mut self, title: &str) -> Result<(), Error> {
        if title.is_empty() {
            return Err(Error::usage("give the title, as in: /rename Fix the login test"));
        }
        self.folder()?.rename(title)?;
        self.view.screen.plain(&format!("The title is now: {}", one_line(title)));
        Ok(())
    }

    pub(super) async fn delete(&mut self, words: &str) -> Result<(), Error> {
        let Some(picked) = self.pick("delete", words, true).await? else { return Ok(()) };
        self.view.screen.plain(&format!("{} ({})", title(&picked), picked.id));
        if !self.confirm("Delete it for good? [y/N] ").await? {
            self.view.screen.plain("It is kept.");
            return Ok(());
        }
        if picked.id == self.conversation.id() {
            self.switch(self.new_session(self.choices.clone()), false).await?;
        }
        Folder::find(&self.app.env.home, &picked.id)?.remove()?;
        self.view.screen.plain(&format!("Deleted: {}", title(&picked)));
        Ok(())
    }

    async fn confirm(&mut self, prompt: &str) -> io::Result<bool> {
        let input = self.input(prompt, Purpose::Answer, |_| false).await?;
        Ok(matches!(input, Input::Line(line) if ["y", "yes"].contains(&line.trim().to_lowercase().as_str())))
    }

    pub(super) fn say_how_to_continue(&mut self) {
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
}
