//! Whole files as text, which is how plugins read and change them.

use serde::{Deserialize, Serialize};

use super::{Expect, Fs, Target, splice};
use crate::agent::ToolError;
use crate::base::Code;
use crate::sandbox::Policy;

/// When a larger file is overwritten, its old content is not read for `Changed::before`.
const MAX_BEFORE_BYTES: u64 = 10 << 20;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct TextEdit {
    old_string: String,
    new_string: String,
    #[serde(default)]
    replace_all: bool,
}

/// Both texts have LF line ends, ready for a diff.
#[derive(Serialize)]
pub(crate) struct Changed {
    operation: &'static str,
    version: String,
    before: Option<String>,
    after: String,
}

fn decode<'a>(target: &Target, bytes: &'a [u8]) -> Result<&'a str, ToolError> {
    let text = str::from_utf8(bytes.strip_prefix(splice::BOM).unwrap_or(bytes)).ok();
    text.filter(|text| !text.contains('\0'))
        .ok_or_else(|| target.error(Code::FsNotText, "it is not UTF-8 text"))
}

fn with_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

impl dyn Fs {
    pub(crate) async fn read_text(&self, target: &Target, policy: &Policy) -> Result<String, ToolError> {
        self.stat_file(target).await?.ok_or_else(|| target.not_found())?;
        decode(target, &self.read_whole(target, policy).await?).map(str::to_owned)
    }

    pub(crate) async fn write_text(
        &self,
        target: &Target,
        content: String,
        expect: Option<Expect>,
        policy: &Policy,
    ) -> Result<Changed, ToolError> {
        let found = self.stat_file(target).await?;
        target.check(expect.as_ref(), found.as_ref())?;
        let before = match &found {
            Some(info) if info.size < MAX_BEFORE_BYTES => self.read_text(target, policy).await.ok(),
            _ => None,
        };
        Ok(Changed {
            operation: if found.is_some() { "update" } else { "create" },
            before: before.as_deref().map(with_lf),
            after: with_lf(&content),
            version: self.write(target, content.into_bytes(), expect, policy).await?,
        })
    }

    pub(crate) async fn edit_text(
        &self,
        target: &Target,
        TextEdit { old_string, new_string, replace_all }: TextEdit,
        expect: Option<Expect>,
        policy: &Policy,
    ) -> Result<Changed, ToolError> {
        loop {
            let found = self.stat_file(target).await?;
            target.check(expect.as_ref(), found.as_ref())?;
            let read = Expect::Version { version: found.ok_or_else(|| target.not_found())?.version };
            let bytes = self.read_whole(target, policy).await?;
            let before = with_lf(decode(target, &bytes)?);
            let edited = target.replaced(&bytes, &old_string, &new_string, replace_all)?;
            let after = with_lf(decode(target, &edited)?);
            match self.write(target, edited, Some(read), policy).await {
                // The file changed concurrently, so retry. The retry fails if the caller expected a specific version.
                Err(error) if error.code == Code::FsStaleVersion => {}
                written => {
                    return Ok(Changed {
                        operation: "update",
                        version: written?,
                        before: Some(before),
                        after,
                    });
                }
            }
        }
    }
}
