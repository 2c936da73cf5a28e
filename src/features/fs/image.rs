//! The `read_image` tool.

use std::io::Read;
use std::sync::Arc;

use schemars::JsonSchema;
use serde::Deserialize;

use crate::agent::{Agent, Call, Effect, Native, Output, Scope, ToolError};
use crate::llm::{Block, Image, Route};
use crate::services::fs::observed::{self, Seen};
use crate::services::fs::{Fs, content_hash};
use crate::services::need;

pub(super) struct ReadImage(pub Scope);

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct Args {
    file_path: String,
}

impl Native for ReadImage {
    type Args = Args;
    const EFFECT: Effect = Effect::Reads;

    fn is_offered(&self, agent: &Agent) -> bool {
        let Route { provider, model, .. } = agent.route();
        agent.scope.provider(&provider).is_ok_and(|provider| provider.adapter.model(&model).takes_images)
    }

    async fn run(&self, args: Args, call: &Arc<Call>) -> Result<Output, ToolError> {
        let (agent, fs) = (&call.agent, need::<dyn Fs>(&self.0)?);
        let target = fs.resolve(&args.file_path, &agent.directory()).await?;
        let info = observed::find(&fs, call, &target).await?;
        let reader = fs.open(&target, &agent.read_policy()).await?;
        let image = target.blocking(|| {
            let mut bytes = Vec::new();
            reader.take(Image::MAX_BYTES as u64 + 1).read_to_end(&mut bytes)?;
            Ok((Image::new(&bytes), content_hash(&bytes)))
        });
        let (image, hash) = image.await?;
        let image = image.map_err(|failure| target.error(failure.code, &failure.message))?;
        observed::note(call, &target, Some(Seen { version: info.version, hash: Some(hash) })).await;
        let text =
            format!("<path>{}</path>\n<type>image</type>\n<content>\n{image}\n</content>", target.shown);
        Ok(Output { content: vec![Block::text(text), image.into()], ..Output::default() })
    }
}
