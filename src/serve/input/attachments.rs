//! Reads the files that a message mentions. They go in a message of their own, so the user's stays as it was typed.

use std::io::Read;
use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value};

use super::edits::file_service;
use super::mentions::mentions;
use crate::agent::{Agent, Notice, ToolError};
use crate::base::{Code, Failure, decode_keeping_cr};
use crate::llm::{Block, Image, Message, Role, Source};
use crate::services::commands::refusal;
use crate::services::fs::observed::{self, Seen};
use crate::services::fs::{FileKind, Fs, Target, content_hash};
use crate::session::Body;

const SOURCE: &str = "attachment";
/// The limits of one message.
const MAX_FILES: usize = 20;
const MAX_TEXT_BYTES: usize = 256 << 10;
/// Later mentions stay text. Only a pasted log has this many.
const MAX_MENTIONS: usize = 200;

#[derive(Default)]
pub(super) struct Attachments {
    content: Vec<Block>,
    /// The hash of each file, by its name.
    hashes: Map<String, Value>,
    text_bytes: usize,
    notes: Vec<String>,
}

impl Attachments {
    /// Fails if a mention names a file that cannot be attached. One that names no file is only text.
    pub(super) async fn read(agent: &Agent, line: &str) -> Result<Self, Failure> {
        let (mut attachments, mentions) = (Self::default(), mentions(line));
        if mentions.len() > MAX_MENTIONS {
            attachments.notes.push(format!("Only the first {MAX_MENTIONS} words with @ were looked up."));
        }
        for readings in mentions.iter().take(MAX_MENTIONS) {
            let Ok(fs) = file_service(agent) else {
                attachments.notes =
                    vec!["This preset has no access to files, so none is attached.".to_owned()];
                break;
            };
            let shortest = readings.last().copied().unwrap_or_default();
            match find(agent, &*fs, readings).await {
                Some((typed, target, FileKind::File)) => {
                    attachments
                        .add(agent, &*fs, typed, &target)
                        .await
                        .map_err(|error| refusal(format!("nothing was sent: cannot attach {error}")))?
                }
                Some((_, target, _)) => {
                    attachments
                        .notes
                        .push(format!("@{} is not a file, so only its name is sent.", target.shown));
                }
                // `@alice` and `@Override` were never meant as files.
                None if shortest.contains(['/', '.']) => {
                    attachments.notes.push(format!("There is no file {shortest}, so it is not attached."));
                }
                None => {}
            }
        }
        Ok(attachments)
    }

    async fn add(
        &mut self,
        agent: &Agent,
        fs: &dyn Fs,
        typed: &str,
        target: &Target,
    ) -> Result<(), ToolError> {
        if self.hashes.contains_key(&target.shown) {
            return Ok(());
        }
        if self.hashes.len() == MAX_FILES {
            return Err(target.error(Code::FsTooLarge, format!("a message takes at most {MAX_FILES} files")));
        }
        let policy = agent.read_policy();
        target.check_readable(&policy)?;
        let reader = fs.open(target, &policy).await?;
        let read = move || {
            let mut bytes = Vec::new();
            reader.take(Image::MAX_BYTES as u64 + 1).read_to_end(&mut bytes).map(|_| bytes)
        };
        let bytes = target.blocking(read).await?;
        if is_key_file(typed.as_ref()) || is_key_file(&target.real) || has_private_key(&bytes) {
            return Err(target.error(Code::FsSandboxDenied, "it holds keys"));
        }
        let name = &target.shown;
        if is_image(&bytes) {
            let image = Image::new(&bytes).map_err(|failure| target.error(failure.code, &failure.message))?;
            let route = agent.route();
            if !agent.scope.provider(&route.provider)?.adapter.model(&route.model).takes_images {
                let cause = format!("{} takes no images; change the model first", route.model);
                return Err(target.error(Code::UnsupportedImageType, cause));
            }
            self.content.extend([Block::text(format!("The user attached the image {name}:")), image.into()]);
        } else {
            self.text_bytes += bytes.len();
            if self.text_bytes > MAX_TEXT_BYTES {
                let limit = MAX_TEXT_BYTES >> 10;
                let cause = format!(
                    "a message takes at most {limit} KiB of files; without @, the agent reads it in parts"
                );
                return Err(target.error(Code::FsTooLarge, cause));
            }
            // The agent may edit the file, and `edit` takes a lone CR as it is.
            let text = decode_keeping_cr(&bytes).ok().filter(|text| !text.contains('\0'));
            let text = text.ok_or_else(|| {
                target.error(Code::FsNotText, "it is neither UTF-8 text nor a PNG, JPEG, WebP or GIF image")
            })?;
            self.content
                .push(Block::text(format!("The user attached {name}:\n<content>\n{text}\n</content>")));
        }
        self.hashes.insert(name.clone(), content_hash(&bytes).into());
        Ok(())
    }

    /// The context that goes with the message `id`, and the notes for the user.
    pub(super) fn into_message(self, id: &str) -> (Option<Arc<Message>>, Vec<String>) {
        let Self { content, hashes, notes, .. } = self;
        let summary =
            format!("Attached {}", hashes.keys().map(String::as_str).collect::<Vec<_>>().join(", "));
        let source = Source::new(SOURCE).with("summary", summary).with("for", id).with("files", hashes);
        ((!content.is_empty()).then(|| Arc::new(Message::new(Role::User, content, source))), notes)
    }
}

/// The first of `readings` that exists.
async fn find<'a>(agent: &Agent, fs: &dyn Fs, readings: &[&'a str]) -> Option<(&'a str, Target, FileKind)> {
    for &path in readings {
        if let Ok(target) = fs.resolve(path, &agent.cwd).await
            && let Ok(Some(info)) = fs.stat(&target).await
        {
            return Some((path, target, info.kind));
        }
    }
    None
}

fn is_image(bytes: &[u8]) -> bool {
    use imagesize::ImageType::{Gif, Jpeg, Png, Webp};
    matches!(imagesize::image_type(bytes), Ok(Png | Jpeg | Webp | Gif))
}

/// A file of logins, or one of environment variables other than a template.
fn is_key_file(path: &Path) -> bool {
    const NAMES: [&str; 4] = [".netrc", ".git-credentials", ".credentials.yaml", ".pgpass"];
    let name = path.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    let variant = name.strip_prefix(".env.");
    NAMES.contains(&name.as_str())
        || name.ends_with(".env")
        || variant.is_some_and(|variant| !["example", "sample", "template"].contains(&variant))
        || path.ends_with(".aws/credentials")
}

/// In PEM form, on lines of its own or in a JSON string. Code that only names the header has no line end after it.
fn has_private_key(bytes: &[u8]) -> bool {
    const HEADER_END: &[u8] = b"PRIVATE KEY-----";
    memchr::memmem::find_iter(bytes, HEADER_END)
        .any(|at| matches!(bytes[at + HEADER_END.len()..], [b'\r' | b'\n', ..] | [b'\\', b'n', ..]))
}

/// Once the model has the files, they count as read, so it may edit them.
pub(super) fn observe(agent: &Arc<Agent>, notice: &Notice<'_>) {
    if let Notice::Event(event) = notice
        && let Body::User(message) = &event.body
        && message.source.kind == SOURCE
        && let Some(Value::Object(files)) = message.source.details.get("files")
    {
        for (name, hash) in files {
            let seen = Seen { version: String::new(), hash: hash.as_str().map(str::to_owned) };
            observed::remember(agent, &agent.cwd.join(name), Some(seen));
        }
    }
}
