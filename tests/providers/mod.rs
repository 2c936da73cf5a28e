//! Model providers: requests, streams, retries and settings.

mod configuration;
mod deepseek;
mod real_model;
