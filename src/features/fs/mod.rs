//! The file tools, and the rows that mount the `fs` service.

mod change;
mod editor;
mod image;
mod read;
mod rows;

use std::num::NonZeroUsize;

pub(super) use editor::EditorTool;
pub(super) use rows::LocalFs;
use schemars::JsonSchema;
use serde::Deserialize;

use super::{Feature, Mount};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields, default)]
pub(super) struct FileTools {
    read: bool,
    read_image: bool,
    write: bool,
    edit: bool,
    read_limit: Option<NonZeroUsize>,
    read_max_line_length: Option<NonZeroUsize>,
    read_max_bytes: Option<NonZeroUsize>,
}

impl Default for FileTools {
    fn default() -> Self {
        Self {
            read: true,
            read_image: true,
            write: true,
            edit: true,
            read_limit: None,
            read_max_line_length: None,
            read_max_bytes: None,
        }
    }
}

impl Feature for FileTools {
    const NAME: &'static str = "@deepseek-ai/dsh-tool-fs";
    const UNUSED: &'static [&'static str] = &["readStreamMinSize"];
    const INJECTS: &'static [&'static str] = &["fs"];

    async fn mount(self, at: &Mount<'_>) -> anyhow::Result<()> {
        let scope = at.scope;
        if self.read {
            let limits = read::ReadLimits {
                lines: self.read_limit.map_or(2000, NonZeroUsize::get),
                line_chars: self.read_max_line_length.map_or(2000, NonZeroUsize::get),
                bytes: self.read_max_bytes.map_or(51_200, NonZeroUsize::get),
            };
            let description =
                format!("Read a text file, with line numbers, up to {} lines at a time.", limits.lines);
            scope.add_tool("read", description, read::Read { scope: scope.clone(), limits });
        }
        if self.read_image {
            let description = "Look at a PNG, JPEG, WebP or GIF file.";
            scope.add_tool("read_image", description, image::ReadImage(scope.clone()));
        }
        if self.write {
            let description =
                "Create a file, with its folders, or replace one whole. Read an existing file first.";
            scope.add_tool("write", description, change::Write(scope.clone()));
        }
        if self.edit {
            let description =
                "Replace exact text in a file that you have read. Leave out the line numbers that read adds.";
            scope.add_tool("edit", description, change::Edit(scope.clone()));
        }
        Ok(())
    }
}
