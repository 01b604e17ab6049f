//! Defers the signals that would end this process until the solution has been killed.

use std::{
    io,
    sync::{
        Arc,
        atomic::{AtomicBool, AtomicUsize, Ordering::SeqCst},
    },
};

use signal_hook::{
    consts::{SIGHUP, SIGINT, SIGQUIT, SIGTERM},
    flag, low_level,
};

pub struct Interrupts {
    /// While this is set, a signal ends the process as usual.
    is_immediate: Arc<AtomicBool>,
    /// The number of the deferred signal, or 0.
    signal: Arc<AtomicUsize>,
}

impl Interrupts {
    pub fn register() -> io::Result<Self> {
        let (is_immediate, signal) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for number in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            flag::register_conditional_default(number, Arc::clone(&is_immediate))?;
            flag::register_usize(number, Arc::clone(&signal), number.unsigned_abs() as usize)?;
        }
        Ok(Self { is_immediate, signal })
    }

    pub fn defer(&self) {
        self.is_immediate.store(false, SeqCst);
    }

    pub fn is_pending(&self) -> bool {
        self.signal.load(SeqCst) != 0
    }

    /// Stops deferring. A pending signal ends the process now.
    pub fn resume(&self) -> io::Result<()> {
        self.is_immediate.store(true, SeqCst);
        match self.signal.load(SeqCst).try_into() {
            Ok(signal @ 1..) => low_level::emulate_default_handler(signal),
            _ => Ok(()),
        }
    }
}
