//! The agent types that a script can name.
