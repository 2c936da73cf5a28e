//! The `attachments` service. An image is a file named by its hash, so a reference outlives the process.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use base64::prelude::{BASE64_STANDARD, Engine};

use super::{Bridge, Methods};
use crate::base::{Code, Failure};
use crate::llm::Image;

fn path_of(bridge: &Bridge, id: &str) -> Result<PathBuf, Failure> {
    let hash = id.strip_prefix("sha256:").filter(|hash| hash.len() == 64 && hex::decode(hash).is_ok());
    let hash = hash.ok_or_else(|| {
        Failure::new(Code::InvalidAttachmentRef, format!("{id:?} is not the id of an attachment"))
    })?;
    Ok(bridge.host()?.env.home.attachments().join(hash))
}

/// `data` is base64.
fn admit(data: &str, media_type: &str) -> Result<Image, Failure> {
    let image = Image::from_base64(data)?;
    if image.media_type != media_type {
        let message = format!("the image is {}, and not {media_type}", image.media_type);
        return Err(Failure::new(Code::ImageTypeMismatch, message));
    }
    Ok(image)
}

fn write(path: &Path, image: &Image) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    fs::create_dir_all(folder)?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    file.write_all(&BASE64_STANDARD.decode(&image.data).map_err(io::Error::other)?)?;
    file.persist(path)?;
    Ok(())
}

pub(super) fn define(methods: &mut Methods) {
    methods.now("attachments.limits", |_, ()| Ok(Image::limits()));
    methods.now("attachments.validate", |_, (data, media_type): (String, String)| {
        admit(&data, &media_type).map(drop)
    });
    methods.now("attachments.save", |bridge, (data, media_type): (String, String)| {
        let image = admit(&data, &media_type)?;
        write(&path_of(bridge, &image.attachment_id)?, &image).map_err(|error| {
            Failure::new(Code::AttachmentWriteFailed, format!("cannot save the image: {error}"))
        })?;
        Ok(Image { data: String::new(), ..image })
    });
    methods.now("attachments.load", |bridge, id: String| {
        let bytes = fs::read(path_of(bridge, &id)?);
        Image::new(
            &bytes.map_err(|error| {
                Failure::new(Code::AttachmentNotFound, format!("cannot read {id}: {error}"))
            })?,
        )
    });
}
