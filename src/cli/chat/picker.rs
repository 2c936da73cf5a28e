//! Lets the user choose a stored session, with the arrow keys and a search.

use std::io;
use std::time::Duration;

use console::{Term, style};
use indicatif::HumanDuration;

use super::keyboard::TICK;
use super::keys::Key;
use super::talk::Chat;
use crate::base::blocking::off_thread;
use crate::cli::terminal::one_line;
use crate::session::{Folder, Listing, now_ms};

const MAX_SHOWN: usize = 8;

pub(super) fn title(session: &Listing) -> String {
    let title = Some(one_line(&session.title)).filter(|title| !title.is_empty());
    let mark = if session.forked_from.is_some() { "[fork] " } else { "" };
    format!("{mark}{}", title.as_deref().unwrap_or("Untitled"))
}

impl Chat<'_> {
    /// The open session is among the choices if `with_current`. `None` if the user leaves the list.
    pub(super) async fn pick(
        &mut self,
        verb: &str,
        words: &str,
        with_current: bool,
    ) -> io::Result<Option<Listing>> {
        let (mut query, mut searched) = (one_line(words), None);
        let (mut found, mut chosen) = (Vec::new(), 0_usize);
        loop {
            // The last round has no key: it brings the list up to date with what has been typed.
            for key in self.keyboard.keys()?.into_iter().map(Some).chain([None]) {
                if matches!(key, None | Some(Key::Up | Key::Down | Key::Enter))
                    && searched.as_ref() != Some(&query)
                {
                    (found, chosen) = (self.search(&query, with_current).await, 0);
                    searched = Some(query.clone());
                }
                match key {
                    Some(Key::Up) => chosen = chosen.saturating_sub(1),
                    Some(Key::Down) => chosen = (chosen + 1).min(found.len().saturating_sub(1)),
                    Some(Key::Enter) if !found.is_empty() => return Ok(Some(found.swap_remove(chosen))),
                    Some(Key::Escape | Key::Interrupt | Key::End) => return Ok(None),
                    Some(key) => key.edit(&mut query),
                    None => {}
                }
            }
            let mut lines = self.rows(&found, chosen);
            lines.push(style(format!("↑↓ choose · Enter to {verb} · Esc")).dim().to_string());
            lines.push(format!("{} {}", style("Search:").cyan().bold(), one_line(&query)));
            self.view.screen.set_live(&lines);
            tokio::time::sleep(TICK).await;
        }
    }

    /// The open session, then this workspace's, then the others, each newest first.
    async fn search(&self, query: &str, with_current: bool) -> Vec<Listing> {
        let (home, query, agent) = (self.app.env.home.clone(), query.to_owned(), &self.conversation.agent);
        let (mut found, _) = off_thread(move || Folder::search(&home, &query)).await;
        found.retain(|session| with_current || session.id != agent.id());
        found.sort_by_key(|session| (session.id != agent.id(), session.cwd != agent.cwd.to_string_lossy()));
        found
    }

    fn rows(&self, found: &[Listing], chosen: usize) -> Vec<String> {
        let agent = &self.conversation.agent;
        let most = usize::from(Term::stdout().size().0 / 2).saturating_sub(3).clamp(1, MAX_SHOWN);
        let first = (chosen + 1).saturating_sub(most);
        let mut rows = Vec::new();
        for (index, session) in found.iter().enumerate().skip(first).take(most) {
            let age = HumanDuration(Duration::from_millis(now_ms().saturating_sub(session.updated_at)));
            let age = if session.id == agent.id() { "open".to_owned() } else { format!("{age:#}") };
            let place = if session.cwd == agent.cwd.to_string_lossy() { "" } else { &session.cwd };
            let (row, place) = (format!("{age:>4}  {}", title(session)), style(one_line(place)).dim());
            if index == chosen {
                rows.push(format!("{}  {place}", style(format!("❯ {row}")).cyan()));
                rows.extend(
                    session.excerpt.iter().map(|text| format!("        {}", style(one_line(text)).dim())),
                );
            } else {
                rows.push(format!("  {row}  {place}"));
            }
        }
        match found.len().saturating_sub(first + most) {
            0 if found.is_empty() => rows.push("  No session was found.".to_owned()),
            0 => {}
            more => rows.push(style(format!("  … and {more} more")).dim().to_string()),
        }
        rows
    }
}
