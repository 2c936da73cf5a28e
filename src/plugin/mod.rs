//! The plugin thread: one QuickJS runtime for `!!js` expressions and JavaScript plugins.
//! It starts only when one of them needs it, and only plain data crosses to it.

mod embedded;
mod expression;
mod loader;
mod node;
mod port;
mod runtime;

pub(crate) use port::Port;
