//! The `read` tool. It streams, so neither a huge file nor a huge line is ever held whole.

use std::fmt::Write;
use std::io::{self, BufRead, BufReader, Read as _};
use std::num::NonZeroUsize;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::json;

use crate::agent::{Call, Effect, Native, Output, Scope, ToolError};
use crate::base::Code;
use crate::services::fs::observed::{self, Seen};
use crate::services::fs::splice::BOM;
use crate::services::fs::{Fs, HashingReader, MAX_WHOLE_BYTES};
use crate::services::need;

/// Above this size, a file is not read to its end just to count its lines.
const COUNTED_BYTES: u64 = 16 << 20;

#[derive(Clone, Copy)]
pub(super) struct ReadLimits {
    pub lines: usize,
    pub line_chars: usize,
    pub bytes: usize,
}

pub(super) struct Read {
    pub scope: Scope,
    pub limits: ReadLimits,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    file_path: String,
    /// First line to show, from 1.
    offset: Option<NonZeroUsize>,
    /// Most lines to show.
    limit: Option<NonZeroUsize>,
}

impl Native for Read {
    type Args = Args;
    const EFFECT: Effect = Effect::Reads;
    const RETURNS: Option<&str> = Some(
        "{ path: string; offset: number; lines: { number: number; text: string }[]; totalLines: number | null }",
    );

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (agent, fs) = (&call.agent, need::<dyn Fs>(&self.scope)?);
        let target = fs.resolve(&args.file_path, &agent.directory()).await?;
        let info = observed::find(&fs, call, &target).await?;
        let reader = fs.open_to_show(&target, &agent.read_policy()).await?;
        let first = args.offset.map_or(1, NonZeroUsize::get);
        let limits = ReadLimits {
            lines: args.limit.map_or(usize::MAX, NonZeroUsize::get).min(self.limits.lines),
            ..self.limits
        };
        let count_all = info.size <= COUNTED_BYTES;
        // A file that is too large to change needs no hash, and paging through a large one hashes it once.
        let earlier = observed::last_seen(agent, &target.real)
            .filter(|seen| !count_all && seen.version == info.version);
        let known_hash = earlier.and_then(|seen| seen.hash);
        let needs_hash = known_hash.is_none() && fs.shows_stored_bytes() && info.size <= MAX_WHOLE_BYTES;
        let read = move || {
            if !needs_hash {
                return Ok((Page::read(BufReader::new(reader), first, limits, count_all)?, known_hash));
            }
            let mut reader = HashingReader::new(reader);
            let page = Page::read(BufReader::new(&mut reader), first, limits, count_all)?;
            let hash = page.is_some().then(|| reader.finish()).transpose()?;
            Ok((page, hash))
        };
        let (page, hash) = target.blocking(read).await?;
        let page = page.ok_or_else(|| target.not_text())?;
        if let (true, Some(total)) = (page.lines.is_empty() && first > 1, page.total) {
            return Err(
                target.error(Code::InvalidArgs, format!("offset {first} is past its last line, {total}"))
            );
        }
        observed::note(call, &target, Some(Seen { version: info.version, hash })).await;
        let text = format!(
            "<path>{}</path>\n<type>file</type>\n<content>\n{}\n</content>",
            target.shown,
            page.render()
        );
        let path = target.shown.clone();
        Ok(Output::from(text).with_value(call, move || {
            let lines: Vec<_> = (first..)
                .zip(&page.lines)
                .map(|(number, text)| json!({ "number": number, "text": text }))
                .collect();
            json!({ "path": path, "offset": first, "lines": lines, "totalLines": page.total })
        }))
    }
}

struct Page {
    first: usize,
    lines: Vec<String>,
    total: Option<usize>,
}

impl Page {
    /// Gives `None` for a binary file.
    fn read(
        mut reader: impl BufRead,
        first: usize,
        limits: ReadLimits,
        count_all: bool,
    ) -> io::Result<Option<Self>> {
        let start = reader.fill_buf()?;
        if memchr::memchr(0, start).is_some() {
            return Ok(None);
        }
        if start.starts_with(BOM) {
            reader.consume(BOM.len());
        }
        let mut passed = skip_lines(&mut reader, first - 1)?;
        let (mut lines, mut bytes) = (Vec::new(), 0);
        while lines.len() < limits.lines {
            let Some(line) = next_line(&mut reader, limits.line_chars)? else { break };
            passed += 1;
            bytes += line.len() + 1;
            if bytes > limits.bytes && !lines.is_empty() {
                break;
            }
            lines.push(line);
        }
        let ended = reader.fill_buf()?.is_empty();
        let total =
            if ended || count_all { Some(passed + skip_lines(&mut reader, usize::MAX)?) } else { None };
        Ok(Some(Self { first, lines, total }))
    }

    fn render(&self) -> String {
        let mut text = String::new();
        for (number, line) in (self.first..).zip(&self.lines) {
            let _ = writeln!(text, "{number}: {line}");
        }
        let (first, last) = (self.first, self.first + self.lines.len() - 1);
        let footer = match self.total {
            Some(total) if total == last => format!("End of file - total {total} lines"),
            Some(total) => {
                format!("Showing lines {first}-{last} of {total}. Use offset={} to continue.", last + 1)
            }
            None => format!("Showing lines {first}-{last}. Use offset={} to continue.", last + 1),
        };
        format!("{text}\n({footer})")
    }
}

fn skip_lines(reader: &mut impl BufRead, most: usize) -> io::Result<usize> {
    let mut skipped = 0;
    while skipped < most && reader.skip_until(b'\n')? > 0 {
        skipped += 1;
    }
    Ok(skipped)
}

fn next_line(reader: &mut impl BufRead, most_chars: usize) -> io::Result<Option<String>> {
    let mut bytes = Vec::new();
    // Enough for one character past the limit, however they are encoded.
    let enough = (most_chars as u64).saturating_add(1).saturating_mul(4);
    if reader.by_ref().take(enough).read_until(b'\n', &mut bytes)? == 0 {
        return Ok(None);
    }
    if bytes.pop_if(|last| *last == b'\n').is_some() {
        bytes.pop_if(|last| *last == b'\r');
    } else {
        reader.skip_until(b'\n')?;
    }
    let mut line = String::from_utf8_lossy(&bytes).into_owned();
    if line.len() > most_chars
        && let Some((cut, _)) = line.char_indices().nth(most_chars)
    {
        line.replace_range(cut.., &format!("... (line truncated to {most_chars} chars)"));
    }
    Ok(Some(line))
}
