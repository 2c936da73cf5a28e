//! Agents in Markdown.
