//! Images in a conversation, and which of them a request carries.

use std::borrow::Cow;
use std::fmt;
use std::sync::Arc;

use base64::prelude::{BASE64_STANDARD, Engine};
use imagesize::ImageType;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::{Block, Message, Request};
use crate::base::{Code, Failure};

// A rejected image stays in the history and fails every later request, so these are the limits of the
// strictest provider.
const MAX_SIDE: usize = 8000;
const MAX_PER_REQUEST: usize = 20;
const MAX_ENCODED_PER_REQUEST: usize = 20 << 20;

/// An image in dsh's attachment format, plus its data, so that a log is self-contained.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Image {
    pub attachment_id: String,
    pub media_type: String,
    pub bytes: usize,
    pub width: usize,
    pub height: usize,
    /// Base64.
    pub data: String,
}

impl Image {
    /// The size that encodes to 5 MiB of base64.
    pub(crate) const MAX_BYTES: usize = (5 << 20) / 4 * 3;

    /// The limits, under dsh's names.
    pub(crate) fn limits() -> serde_json::Value {
        serde_json::json!({
            "maxImageBytes": Self::MAX_BYTES,
            "maxImagesPerMessage": MAX_PER_REQUEST,
            "maxMessageImageBytes": MAX_ENCODED_PER_REQUEST / 4 * 3,
            "maxImagePixels": MAX_SIDE * MAX_SIDE,
            "maxImageDimension": MAX_SIDE,
            "mediaTypes": ["image/png", "image/jpeg", "image/webp", "image/gif"],
        })
    }

    /// Detects the image type from the bytes, ignoring what a file name or a server claims.
    pub(crate) fn new(bytes: &[u8]) -> Result<Self, Failure> {
        if bytes.len() > Self::MAX_BYTES {
            return Err(too_large(&format!("{} bytes", Self::MAX_BYTES)));
        }
        let media_type = match imagesize::image_type(bytes) {
            Ok(ImageType::Png) => "image/png",
            Ok(ImageType::Jpeg) => "image/jpeg",
            Ok(ImageType::Webp) => "image/webp",
            Ok(ImageType::Gif) => "image/gif",
            _ => return Err(Failure::new(Code::UnsupportedImageType, "it is not a PNG, JPEG, WebP or GIF")),
        };
        let size = imagesize::blob_size(bytes).ok().filter(|size| size.width > 0 && size.height > 0);
        let size = size.ok_or_else(|| Failure::new(Code::InvalidImage, "the image is damaged"))?;
        if size.width.max(size.height) > MAX_SIDE {
            return Err(too_large(&format!("{MAX_SIDE} pixels on a side")));
        }
        Ok(Self {
            attachment_id: format!("sha256:{}", hex::encode(Sha256::digest(bytes))),
            media_type: media_type.to_owned(),
            bytes: bytes.len(),
            width: size.width,
            height: size.height,
            data: BASE64_STANDARD.encode(bytes),
        })
    }

    pub(crate) fn from_base64(data: &str) -> Result<Self, Failure> {
        let bytes = BASE64_STANDARD.decode(data);
        Self::new(
            &bytes.map_err(|_| Failure::new(Code::InvalidImageBase64, "the image is not valid base64"))?,
        )
    }

    pub(super) fn data_url(&self) -> String {
        format!("data:{};base64,{}", self.media_type, self.data)
    }
}

fn too_large(limit: &str) -> Failure {
    Failure::new(Code::ImageTooLarge, format!("the image exceeds {limit}; make a smaller copy"))
}

impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} image, {}x{} px, {} bytes", self.media_type, self.width, self.height, self.bytes)
    }
}

impl fmt::Debug for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl From<Image> for Block {
    fn from(image: Image) -> Self {
        Self::Image { attachment: Arc::new(image) }
    }
}

impl Request {
    /// Replaces images with a text note: all of them for a text-only model, and otherwise the oldest ones that
    /// exceed the per-request limits.
    pub(super) fn with_images_fitted(&self, takes_images: bool) -> Cow<'_, Self> {
        let (mut room, reason) = match takes_images {
            true => (MAX_PER_REQUEST, "newer images take its place; read it again if you need it"),
            false => (0, "this model accepts only text"),
        };
        let mut encoded = 0;
        let mut fitted = Cow::Borrowed(self);
        for (index, message) in self.messages.iter().enumerate().rev() {
            for (place, block) in message.content.iter().enumerate().rev() {
                let Block::Image { attachment } = block else { continue };
                encoded += attachment.data.len();
                if room > 0 && encoded <= MAX_ENCODED_PER_REQUEST {
                    room -= 1;
                } else {
                    let copy: &mut Message = Arc::make_mut(&mut fitted.to_mut().messages[index]);
                    copy.content[place] = Block::text(format!("[image omitted: {reason}]"));
                }
            }
        }
        fitted
    }
}
