//! The API's contract. These tests take their server from their parent module, so that
//! `embedding::mounted` can run them again under stock tonic.

mod errors;
mod faults;
mod limits;
mod plain_batch;
mod protocol;
pub mod stalls;

use super::{IS_MOUNTED, Server};
