//! Keeps a paste whole on a console that does not mark pastes, where its first line break would send the message.

use rustyline::{
    Cmd, ConditionalEventHandler, Event, EventContext, EventHandler, KeyCode, KeyEvent, Modifiers,
    RepeatCount,
};

use crate::sandbox::terminal::is_in_unmarked_paste;

/// The keys that mean something else when they are pasted.
pub(super) fn bindings() -> [(KeyEvent, EventHandler); 2] {
    [(KeyCode::Enter, Cmd::Newline), (KeyCode::Tab, Cmd::Insert(1, "\t".into()))].map(|(key, command)| {
        (KeyEvent(key, Modifiers::NONE), EventHandler::Conditional(Box::new(WhenPasted(command))))
    })
}

struct WhenPasted(Cmd);

impl ConditionalEventHandler for WhenPasted {
    fn handle(&self, _: &Event, _: RepeatCount, _: bool, _: &EventContext<'_>) -> Option<Cmd> {
        is_in_unmarked_paste().then(|| self.0.clone())
    }
}
