//! Why a module cannot be found or loaded.

use std::path::Path;

use rquickjs::{Ctx, Exception, Object};

pub(super) struct Problem {
    /// Node's code. A syntax error has none.
    code: Option<&'static str>,
    message: String,
    place: Option<String>,
}

impl Problem {
    pub(super) fn new(code: &'static str, message: impl ToString) -> Self {
        Self { code: Some(code), message: message.to_string(), place: None }
    }

    pub(super) fn syntax(message: impl ToString) -> Self {
        Self { code: None, message: message.to_string(), place: None }
    }

    pub(super) fn at(self, file: &Path, line: usize) -> Self {
        Self { place: Some(format!("{}:{line}", file.display())), ..self }
    }

    /// Adds the imported names to the message.
    pub(super) fn with_imported_names(mut self, names: &[String]) -> Self {
        if names.iter().any(|name| name != "default") {
            self.message += &format!(" (wanted: {})", names.join(", "));
        }
        self
    }

    /// Throws the problem. Its `file:line` goes in the error's `stack`, which is where error reports read it.
    pub(super) fn throw(self, ctx: &Ctx<'_>) -> rquickjs::Error {
        let build = || {
            let error = Exception::from_message(ctx.clone(), &self.message)?;
            match self.code {
                Some(code) => error.set("code", code)?,
                None => error
                    .set_prototype(Some(&ctx.globals().get::<_, Object>("SyntaxError")?.get("prototype")?))?,
            }
            if let Some(place) = self.place {
                error.set("stack", format!("    at {place}:1\n"))?;
            }
            Ok(error.throw())
        };
        build().unwrap_or_else(|error| error)
    }
}
