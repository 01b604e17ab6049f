//! The CPU time and memory of one run, children included.
//!
//! The kernel gives exact figures once a process has ended. Until then there are only samples.

use std::{collections::HashMap, time::Duration};

use nix::sys::{
    resource::{UsageWho, getrusage},
    time::TimeValLike,
};
use sysinfo::{Pid, Process};

/// Only macOS counts `ru_maxrss` in bytes.
const MAX_RSS_UNIT: u64 = if cfg!(target_os = "macos") { 1 } else { 1024 };

/// Peak resident memory.
#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct PeakMemory {
    /// The peak, in bytes.
    pub bytes: u64,
    /// Whether the true peak may be lower. The kernel never reports a lower peak for a child than
    /// its parent had when it forked.
    pub is_upper_bound: bool,
}

pub struct UsageMeter {
    /// The CPU time of the children of earlier runs.
    reaped_before: Duration,
    /// The last sampled CPU time of each process of this run.
    cpu_millis: HashMap<Pid, u64>,
    /// The largest sampled sum of resident memory.
    pub sampled_bytes: u64,
}

impl UsageMeter {
    pub fn start() -> Self {
        Self { reaped_before: reaped_cpu_time(), cpu_millis: HashMap::new(), sampled_bytes: 0 }
    }

    pub fn sample(&mut self, processes: &[&Process]) {
        self.cpu_millis.extend(processes.iter().map(|it| (it.pid(), it.accumulated_cpu_time())));
        self.sampled_bytes = self.sampled_bytes.max(processes.iter().map(|it| it.memory()).sum());
    }

    pub fn cpu_time(&self) -> Duration {
        let sampled = Duration::from_millis(self.cpu_millis.values().sum());
        sampled.max(reaped_cpu_time().saturating_sub(self.reaped_before))
    }

    /// `max_rss` is the kernel's peak for the program's own process.
    pub fn peak_memory(&self, max_rss: u64) -> PeakMemory {
        let ours = getrusage(UsageWho::RUSAGE_SELF)
            .map_or(0, |usage| u64::try_from(usage.max_rss()).unwrap_or(0) * MAX_RSS_UNIT);
        let bytes = max_rss.max(self.sampled_bytes);
        PeakMemory { bytes, is_upper_bound: bytes <= ours && bytes > self.sampled_bytes }
    }
}

/// The CPU time of every descendant that has been waited for.
fn reaped_cpu_time() -> Duration {
    getrusage(UsageWho::RUSAGE_CHILDREN).map_or(Duration::ZERO, |usage| {
        let time = usage.user_time() + usage.system_time();
        Duration::from_micros(time.num_microseconds().unsigned_abs())
    })
}
