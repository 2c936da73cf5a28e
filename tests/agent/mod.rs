//! One agent at work: its loop, what goes into its context, and its subagents.

mod command_hooks;
mod compaction;
mod instructions;
mod planning;
mod repetition;
mod skills;
mod subagents;
mod turns;
