//! `qdsh preset new`: a small preset that works, to edit from there.

use std::path::Path;
use std::{fs, io};

use serde_json::json;

use crate::base::{Problem, os};
use crate::cli::{App, Error, Exit, terminal};
use crate::harness::presets::files::COMPOSITION;
use crate::harness::presets::{check_user_id, is_path};

const FILES: [(&str, &str); 3] = [
    (COMPOSITION, include_str!("template/agent.cordis.yml")),
    ("guard.mjs", include_str!("template/guard.mjs")),
    ("tests/guard.yml", include_str!("template/guard.yml")),
];

pub(super) fn run(app: &App, choice: &str) -> Result<Exit, Error> {
    let folder = if is_path(choice) {
        app.env.cwd.join(choice).components().collect()
    } else {
        check_user_id(choice)?;
        app.env.home.presets().join(choice)
    };
    create(&folder).map_err(|error| match error.kind() {
        io::ErrorKind::AlreadyExists => {
            Problem::new(format!("{} already exists", folder.display())).fix("choose another name")
        }
        _ => Problem::new(format!("cannot create {}: {error}", folder.display())),
    })?;
    terminal::print(&folder.display().to_string())?;
    let choice = shlex::try_quote(choice).unwrap_or(choice.into());
    app.terminal.say(&format!(
        "Edit guard.mjs there, then:\n  qdsh preset check {choice}\n  qdsh preset test {choice}\n  \
         qdsh headless --preset {choice} TASK"
    ));
    Ok(Exit::Done)
}

fn create(folder: &Path) -> io::Result<()> {
    let name = json!(folder.file_name().unwrap_or_default().to_string_lossy());
    os::create_folder_with(folder, |draft| {
        fs::create_dir(draft.join("tests"))?;
        fs::write(
            draft.join("preset.yml"),
            format!("name: {name}\ndescription: Leaves lock files alone.\n"),
        )?;
        FILES.iter().try_for_each(|(name, text)| fs::write(draft.join(name), text))
    })
}
