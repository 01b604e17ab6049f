//! Signals that would end us, held back until the solution has been stopped.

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
    /// While this is set, a signal ends us as usual. Otherwise it is noted in `signal`.
    is_released: Arc<AtomicBool>,
    signal: Arc<AtomicUsize>,
}

impl Interrupts {
    pub fn register() -> io::Result<Self> {
        let (is_released, signal) = (Arc::new(AtomicBool::new(true)), Arc::default());
        for number in [SIGINT, SIGTERM, SIGHUP, SIGQUIT] {
            flag::register_conditional_default(number, Arc::clone(&is_released))?;
            flag::register_usize(number, Arc::clone(&signal), number.unsigned_abs() as usize)?;
        }
        Ok(Self { is_released, signal })
    }

    pub fn hold(&self) {
        self.is_released.store(false, SeqCst);
    }

    pub fn is_one_held(&self) -> bool {
        self.signal.load(SeqCst) != 0
    }

    /// A signal that was held takes its effect now.
    pub fn release(&self) -> io::Result<()> {
        self.is_released.store(true, SeqCst);
        match self.signal.load(SeqCst).try_into() {
            Ok(signal @ 1..) => low_level::emulate_default_handler(signal),
            _ => Ok(()),
        }
    }
}
