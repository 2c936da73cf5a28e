//! `fs.watch`. One watcher serves many paths, since Linux allows each user only 128 of them.

use std::cell::RefCell;
use std::io;
use std::rc::Rc;

use notify::event::{ModifyKind, RenameMode};
use notify::{ErrorKind, Event, EventKind, RecursiveMode, Watcher};
use rquickjs::function::Func;
use rquickjs::{Ctx, Object};
use tokio::sync::mpsc;

use super::convert::{Os, Text, throw_os};
use super::{Shared, task};

const MAX_BATCH: usize = 1024;

pub(super) fn install<'js>(native: &Object<'js>, shared: &Rc<Shared>) -> rquickjs::Result<()> {
    let shared = Rc::clone(shared);
    native.set("watcher", Func::from(move |ctx: Ctx<'js>| watcher(&ctx, &shared)))
}

/// A task that answers with lists of `[event, path]`, and also has `add`, `remove` and `stop`.
fn watcher<'js>(ctx: &Ctx<'js>, shared: &Shared) -> rquickjs::Result<Object<'js>> {
    let (sender, mut changes) = mpsc::unbounded_channel();
    let forward = move |event: notify::Result<Event>| {
        // An error here is a file that went away while its folder was being read.
        let Ok(event) = event else { return };
        let Some(name) = name_of(event.kind) else { return };
        for path in &event.paths {
            let _ = sender.send((name, path.to_string_lossy().into_owned()));
        }
    };
    let watcher = notify::recommended_watcher(forward).map_err(|error| throw_os(ctx, &to_io(error)))?;
    let watcher = Rc::new(RefCell::new(Some(watcher)));
    let task = task::start(ctx, shared, |mut requests| async move {
        while let Some(request) = requests.recv().await {
            let mut batch = Vec::new();
            changes.recv_many(&mut batch, MAX_BATCH).await;
            request.answer(Ok(batch));
        }
    })?;
    let (adding, removing) = (Rc::clone(&watcher), Rc::clone(&watcher));
    let add = move |path: Text, recursive: bool| {
        let mode = if recursive { RecursiveMode::Recursive } else { RecursiveMode::NonRecursive };
        let added = adding.borrow_mut().as_mut().map(|watcher| watcher.watch(path.as_ref(), mode));
        Os(added.unwrap_or(Ok(())).map_err(to_io))
    };
    task.set("add", Func::from(add))?;
    let remove = move |path: Text| {
        // The system forgets a watch when its file is deleted.
        let _ = removing.borrow_mut().as_mut().map(|watcher| watcher.unwatch(path.as_ref()));
    };
    task.set("remove", Func::from(remove))?;
    task.set("stop", Func::from(move || drop(watcher.take())))?;
    Ok(task)
}

/// Node's name for the event, if Node has one.
fn name_of(kind: EventKind) -> Option<&'static str> {
    match kind {
        // Each half of a rename is also reported by itself.
        EventKind::Access(_) | EventKind::Modify(ModifyKind::Name(RenameMode::Both)) => None,
        EventKind::Create(_) | EventKind::Remove(_) | EventKind::Modify(ModifyKind::Name(_)) => {
            Some("rename")
        }
        _ => Some("change"),
    }
}

fn to_io(error: notify::Error) -> io::Error {
    match error.kind {
        ErrorKind::Io(error) => error,
        ErrorKind::PathNotFound => io::ErrorKind::NotFound.into(),
        _ => io::Error::other(error.to_string()),
    }
}
