//! The chat while the agent or a command works. Lines that are typed meanwhile wait, and Escape stops the work.

use std::io;

use futures_util::future::{FutureExt, LocalBoxFuture};
use tokio::time::{Instant, MissedTickBehavior, interval_at};

use super::footer::Footer;
use super::keyboard::TICK;
use super::keys::Key;
use super::status;
use super::talk::Chat;
use crate::base::{Code, Failure};
use crate::cli::terminal::sanitize;
use crate::serve::Entered;

/// A line that the user has finished.
pub(super) struct Line {
    pub text: String,
    /// Whether it is on the screen for good, as a line from the prompt is.
    pub is_shown: bool,
}

type Entering = LocalBoxFuture<'static, (Line, Result<Entered, Failure>)>;

impl Chat<'_> {
    /// Passes the waiting lines on, and shows what happens until the agent is idle. One of the chat's own commands
    /// stays in the queue, with the lines after it.
    pub(super) async fn work(&mut self) -> io::Result<()> {
        let conversation = self.conversation.clone();
        let mut entering: Option<Entering> = None;
        let mut ticks = interval_at(Instant::now() + TICK, TICK);
        ticks.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            self.show_updates();
            if entering.is_none() {
                entering = self.enter_next();
            }
            let ask = conversation.asks().into_iter().next();
            // The rest of a sentence must not answer a question that came in the middle of it.
            if let Some(ask) = ask.as_ref().filter(|_| !self.keyboard.is_typing()) {
                self.answer(ask).await?;
                continue;
            }
            let is_entering = entering.is_some();
            let may_end = !is_entering && ask.is_none() && !self.keyboard.is_pasting();
            tokio::select! {
                biased;
                _ = ticks.tick() => {
                    self.read_keys()?;
                    self.redraw();
                }
                Some((line, entered)) = async { Some(entering.as_mut()?.await) }, if is_entering => {
                    entering = None;
                    self.show_entered(line, entered);
                }
                Some(update) = self.updates.recv() => self.held.push_back(update),
                () = conversation.agent.idle(), if may_end => {
                    self.show_updates();
                    self.view.rest();
                    self.return_unread();
                    return Ok(());
                }
            }
        }
    }

    fn show_updates(&mut self) {
        while let Some(update) = self.held.pop_front().or_else(|| self.updates.try_recv().ok()) {
            self.view.show(&update);
        }
    }

    fn enter_next(&mut self) -> Option<Entering> {
        if self.own_command(&self.lines.front()?.text).is_some() {
            return None;
        }
        let (line, conversation, own) =
            (self.lines.pop_front()?, self.conversation.clone(), self.own.clone());
        let entering = async move {
            let entered = conversation.enter(&line.text, &own).await;
            (line, entered)
        };
        Some(entering.boxed_local())
    }

    fn show_entered(&mut self, line: Line, entered: Result<Entered, Failure>) {
        match &entered {
            _ if line.is_shown => {}
            Ok(Entered::Sent { id, .. }) => drop(self.view.unshown.insert(id.clone())),
            // Its call says what it was.
            Ok(_) if line.text.trim_start().starts_with('!') => {}
            _ => self.view.echo(&line.text),
        }
        match entered {
            Ok(Entered::Sent { notes, .. }) => notes.iter().for_each(|note| self.view.warn(note)),
            Ok(Entered::Ran { text } | Entered::Report { text }) if text.is_empty() => {}
            Ok(Entered::Ran { text } | Entered::Report { text }) => self.view.screen.plain(&text),
            Ok(Entered::Diff { files, note }) => self.view.show_diffs(&files, &note),
            Ok(Entered::Help { commands }) => self.help(commands),
            Err(failure) if failure.code == Code::Aborted => self.view.warn("Stopped."),
            Err(failure) => self.view.screen.error(&failure.message),
        }
    }

    /// Takes in what has been typed outside the line editor.
    pub(super) fn read_keys(&mut self) -> io::Result<()> {
        for key in self.keyboard.keys()? {
            let draft = &mut self.keyboard.draft;
            match key {
                Key::Escape | Key::Interrupt => self.stop(),
                Key::Enter if draft.ends_with('\\') => draft.replace_range(draft.len() - 1.., "\n"),
                Key::Enter if draft.trim().is_empty() => draft.clear(),
                Key::Enter => {
                    let text = std::mem::take(draft);
                    self.editor.remember(&text);
                    self.lines.push_back(Line { text, is_shown: false });
                }
                Key::Up if draft.is_empty() => self.take_back_newest(),
                key => key.edit(draft),
            }
        }
        Ok(())
    }

    pub(super) fn stop(&mut self) {
        self.conversation.cancel();
        self.return_queued();
    }

    pub(super) fn return_queued(&mut self) {
        self.prepend_to_draft(self.lines.iter().map(|line| line.text.clone()).collect());
        self.lines.clear();
    }

    fn take_back_newest(&mut self) {
        let queued = self.lines.pop_back().map(|line| line.text);
        let text = queued.or_else(|| self.conversation.take_back(&self.conversation.pending().pop()?.id));
        self.prepend_to_draft(text.into_iter().collect());
    }

    /// Messages that a stop, a failure or a restart kept from the model go back to the prompt.
    fn return_unread(&mut self) {
        let returned = self.conversation.pending().into_iter().filter(|pending| pending.returned);
        let texts: Vec<_> = returned.filter_map(|pending| self.conversation.take_back(&pending.id)).collect();
        texts.iter().for_each(|text| self.editor.remember(text));
        self.prepend_to_draft(texts);
    }

    fn prepend_to_draft(&mut self, mut texts: Vec<String>) {
        texts.extend(Some(std::mem::take(&mut self.keyboard.draft)).filter(|draft| !draft.is_empty()));
        self.keyboard.draft = sanitize(&texts.join("\n")).into_owned();
    }

    fn redraw(&mut self) {
        let status = self.conversation.status();
        let pending = self.conversation.pending().into_iter();
        let unread = pending.filter(|pending| !pending.returned && self.view.unshown.contains(&pending.id));
        let queued = self.lines.iter().map(|line| line.text.clone());
        let activity = match (status.commands.first(), status.starting.first()) {
            _ if !self.conversation.asks().is_empty() => Some("a question waits until you pause".to_owned()),
            (Some(command), _) if command.starts_with('/') => Some(command.clone()),
            (_, Some(server)) => Some(format!("waiting for the MCP server {server}")),
            _ => None,
        };
        let footer = Footer {
            activity,
            waiting: unread.map(|pending| pending.text).chain(queued).collect(),
            draft: &self.keyboard.draft,
            status: status::line(&status),
        };
        self.view.redraw(self.conversation.live_output(), &footer);
    }
}
