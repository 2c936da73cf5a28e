//! Model providers: requests, streams, retries and settings.

mod configuration;
mod deepseek;
mod makers;
mod real_model;
