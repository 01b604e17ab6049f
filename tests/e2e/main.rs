//! End-to-end tests of the real binaries, over TCP. One module a topic.

mod advice;
mod answers;
mod api;
mod append;
mod backpressure;
mod board_cache;
mod board_files;
mod board_ids;
mod boards;
mod capacity;
mod check;
mod check_limits;
mod client_memory;
mod contention;
mod docs;
mod ecosystem;
mod embedding;
mod endings;
mod faults;
mod gateways;
mod layout;
mod library;
mod limits;
mod logs;
mod memory;
mod mounted;
mod network;
mod overwriting;
mod pictures;
mod plain_batch;
mod protocol;
mod reconnect;
mod replicas;
mod sharing;
mod shutdown;
mod solve;
mod stalls;
mod tables;
mod tls;
mod transport;
mod variables;
mod window;

// The modules that take these from their parent run again in `mounted`, under stock tonic.
use knight_tests::Server;
const IS_MOUNTED: bool = false;
