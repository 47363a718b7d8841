#![allow(dead_code)]
mod artifact;
mod config;
mod error;
mod sandbox;
mod wait;
pub use error::{Error, ErrorKind, Result};
