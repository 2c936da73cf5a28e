//! Protocol errors, which have one of Node's codes and no system error number.

use rquickjs::{Ctx, IntoJs, Value};

use crate::plugin::node::convert::throw_coded;

pub(super) struct Fault {
    pub code: &'static str,
    pub message: String,
}

impl Fault {
    pub(super) fn new(code: &'static str, message: impl ToString) -> Self {
        Self { code, message: message.to_string() }
    }
}

/// A result whose failure is thrown as an `Error` with a `code`.
pub(super) struct Coded<T>(pub Result<T, Fault>);

impl<'js, T: IntoJs<'js>> IntoJs<'js> for Coded<T> {
    fn into_js(self, ctx: &Ctx<'js>) -> rquickjs::Result<Value<'js>> {
        self.0.map_err(|fault| throw_coded(ctx, fault.code, &fault.message, None))?.into_js(ctx)
    }
}
