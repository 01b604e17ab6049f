//! Finds and kills the processes that a solution has started, even those that left its group.

use std::{collections::HashSet, io, thread, time::Duration};

use nix::{
    errno::Errno,
    sys::{
        signal::{Signal, killpg},
        wait::{WaitPidFlag, waitpid},
    },
    unistd::{self, getpgid, getpgrp},
};
use sysinfo::{Pid, Process, ProcessRefreshKind, ProcessesToUpdate, System, UpdateKind};

/// Killing is repeated, because a process may fork while the others are being killed.
const MAX_KILL_ROUNDS: usize = 200;

pub struct ProcessTree(System);

impl ProcessTree {
    pub fn new() -> io::Result<Self> {
        // Orphans then become our children, so even a daemon can be found.
        #[cfg(target_os = "linux")]
        let _ = nix::sys::prctl::set_child_subreaper(true);
        System::new().map(Self).map_err(io::Error::other)
    }

    /// The solution's processes, each with its memory, CPU time and executable.
    pub fn inspect(&mut self) -> Vec<&Process> {
        let members: Vec<Pid> = self.members().map(Process::pid).collect();
        let wanted = ProcessRefreshKind::nothing().without_tasks().with_memory().with_cpu();
        let wanted = wanted.with_exe(UpdateKind::Always);
        self.0.refresh_processes_specifics(ProcessesToUpdate::Some(&members), true, wanted);
        members.into_iter().filter_map(|pid| self.0.process(pid)).collect()
    }

    /// Kills the process group that the solution leads. Its own process is left to be waited for.
    pub fn kill_group(leader: u32) {
        _ = killpg(raw(leader), Signal::SIGKILL);
    }

    /// Kills and reaps whatever is left once the solution's own process has been waited for.
    pub fn kill_and_reap(&mut self) {
        for _ in 0..MAX_KILL_ROUNDS {
            if waitpid(None, Some(WaitPidFlag::WNOHANG)) == Err(Errno::ECHILD) {
                return;
            }
            let kill = |member: &Process| {
                member.kill();
                _ = waitpid(raw(member.pid().as_u32()), Some(WaitPidFlag::WNOHANG));
            };
            if self.members().map(kill).count() == 0 {
                return;
            }
            thread::sleep(Duration::from_millis(1));
        }
    }

    fn members(&mut self) -> impl Iterator<Item = &Process> {
        let wanted = ProcessRefreshKind::nothing().without_tasks();
        self.0.refresh_processes_specifics(ProcessesToUpdate::All, true, wanted);
        let us = Pid::from_u32(std::process::id());

        let mut found: HashSet<Pid> = HashSet::new();
        let is_new_member = |found: &HashSet<Pid>, process: &Process| {
            // A shell can leave us children of its own, as with `<(...)`. Those share our group.
            let is_ours = |parent: Pid| {
                parent == us && getpgid(Some(raw(process.pid().as_u32()))) != Ok(getpgrp())
            };
            !found.contains(&process.pid())
                && process.parent().is_some_and(|parent| found.contains(&parent) || is_ours(parent))
        };
        while let Some(member) =
            self.0.processes().values().find(|process| is_new_member(&found, process))
        {
            found.insert(member.pid());
        }
        found.into_iter().filter_map(|pid| self.0.process(pid))
    }
}

fn raw(pid: u32) -> unistd::Pid {
    unistd::Pid::from_raw(pid.cast_signed())
}
