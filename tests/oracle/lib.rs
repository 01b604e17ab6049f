//! A crate of its own, so that it is optimised and the tests that use it need not be. The files are
//! in the solver's crate, whose own tests must build from its package alone.

#[path = "../../server/solver/src/tests/layouts.rs"]
pub mod layouts;
#[path = "../../server/solver/src/tests/oracle.rs"]
pub mod oracle;
