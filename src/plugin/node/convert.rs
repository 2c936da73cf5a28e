//! How arguments and results cross between JavaScript and Rust.

use std::io;
use std::path::Path;

use rquickjs::{Ctx, Exception, FromJs, IntoJs, Result, TypedArray, Value};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::errno;
use super::sys::Errno;
use crate::script::to_utf8;

/// A string whose lone surrogates have become U+FFFD.
pub(super) struct Text(pub String);

impl<'js> FromJs<'js> for Text {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        to_utf8(FromJs::from_js(ctx, value)?).map(Self)
    }
}

impl AsRef<Path> for Text {
    fn as_ref(&self) -> &Path {
        self.0.as_ref()
    }
}

/// A `Uint8Array`.
pub(super) struct Bytes(pub Vec<u8>);

impl<'js> FromJs<'js> for Bytes {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let array = TypedArray::<u8>::from_js(ctx, value)?;
        // SAFETY: the bytes are copied before any JavaScript can run and detach or resize them.
        Ok(Self(unsafe { array.as_bytes() }.unwrap_or_default().to_vec()))
    }
}

impl<'js> IntoJs<'js> for Bytes {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        // A copy counts towards the runtime's memory limit; a borrowed vector would not.
        TypedArray::<u8>::new_copy(ctx.clone(), self.0).map(TypedArray::into_value)
    }
}

/// Plain data.
pub(super) struct Json<T>(pub T);

impl<'js, T: DeserializeOwned> FromJs<'js> for Json<T> {
    fn from_js(ctx: &Ctx<'js>, value: Value<'js>) -> Result<Self> {
        let text = ctx.json_stringify(value)?.map(to_utf8).transpose()?.unwrap_or_default();
        serde_json::from_str(&text).map(Self).map_err(|error| Exception::throw_type(ctx, &error.to_string()))
    }
}

impl<'js, T: Serialize> IntoJs<'js> for Json<T> {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        ctx.json_parse(serde_json::to_vec(&self.0).map_err(io::Error::from)?)
    }
}

/// The result of a system call. A failure is thrown as an `Error` with Node's `code` and `errno`.
pub(super) struct Os<T>(pub io::Result<T>);

impl<'js, T: IntoJs<'js>> IntoJs<'js> for Os<T> {
    fn into_js(self, ctx: &Ctx<'js>) -> Result<Value<'js>> {
        self.0.map_err(|error| throw_os(ctx, &error))?.into_js(ctx)
    }
}

pub(super) fn throw_os(ctx: &Ctx<'_>, error: &io::Error) -> rquickjs::Error {
    let Errno { errno, code, message } = errno::describe(error);
    throw_coded(ctx, code, &message, Some(errno))
}

/// Throws an `Error` with one of Node's codes.
pub(super) fn throw_coded(ctx: &Ctx<'_>, code: &str, message: &str, errno: Option<i32>) -> rquickjs::Error {
    let thrown = Exception::from_message(ctx.clone(), message).and_then(|exception| {
        if let Some(errno) = errno {
            exception.set("errno", errno)?;
        }
        exception.set("code", code)?;
        Ok(exception.throw())
    });
    thrown.unwrap_or_else(|error| error)
}

/// The bytes of a header as JavaScript has them, one character for each.
pub(super) fn latin1(bytes: &[u8]) -> String {
    bytes.iter().copied().map(char::from).collect()
}
