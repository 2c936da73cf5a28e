//! Protocol errors, which have one of Node's codes and no system error number.

use rquickjs::{Ctx, Exception, IntoJs, Value};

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
        let fault = match self.0 {
            Ok(value) => return value.into_js(ctx),
            Err(fault) => fault,
        };
        let exception = Exception::from_message(ctx.clone(), &fault.message)?;
        exception.set("code", fault.code)?;
        Err(exception.throw())
    }
}
