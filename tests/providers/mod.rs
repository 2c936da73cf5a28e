//! Model providers: requests, streams, retries and settings.

mod catalog;
mod configuration;
mod deepseek;
mod makers;
mod real_model;
