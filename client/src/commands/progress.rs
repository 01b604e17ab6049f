//! How far a run has got, on standard error, if that is a terminal and the run turns out to be long.

use std::{
    fmt::Display,
    io::{self, IsTerminal},
    thread,
    time::Duration,
};

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::error;

const SHOW_AFTER: Duration = Duration::from_millis(500);
const REDRAW_EVERY: Duration = Duration::from_millis(200);

/// Clones share one count.
#[derive(Clone)]
pub struct Progress(ProgressBar);

impl Progress {
    pub fn hidden() -> Self {
        Self(ProgressBar::hidden())
    }

    /// `template` is told whether the total is known by then.
    pub fn show_if_long(&self, template: fn(bool) -> &'static str) {
        let bar = self.0.clone();
        let show = move || {
            thread::sleep(SHOW_AFTER);
            if let Ok(style) = ProgressStyle::with_template(template(bar.length().is_some())) {
                bar.set_style(style);
                bar.set_draw_target(ProgressDrawTarget::stderr());
                bar.enable_steady_tick(REDRAW_EVERY);
            }
        };
        if io::stderr().is_terminal() {
            // A bar is not worth failing for.
            _ = thread::Builder::new().spawn(show);
        }
    }

    pub fn expect(&self, total: Option<u64>) {
        if let (Some(total), None) = (total, self.0.length()) {
            self.0.set_length(total);
        }
    }

    pub fn advance(&self, cases: usize) {
        self.0.inc(cases as u64);
    }

    #[cfg(unix)]
    pub fn describe(&self, step: String) {
        self.0.set_message(step);
    }

    pub fn warn(&self, message: impl Display) {
        self.without_bar(|| error::warn(message));
    }

    /// For writing to standard error without tearing the bar.
    pub fn without_bar(&self, write: impl FnOnce()) {
        self.0.suspend(write);
    }

    pub fn finish(&self) {
        self.0.finish_and_clear();
    }
}
