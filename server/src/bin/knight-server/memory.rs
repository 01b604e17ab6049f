//! The process's memory: fitting the work budget to what there is, and returning what is free.

use knight_server::{ByteSize, Settings};

/// The memory that the process may use: the machine's, or less if its control group has a limit,
/// which is how a container is limited.
#[cfg(target_os = "linux")]
pub fn limit() -> Option<ByteSize> {
    use sysinfo::{Process, ProcessRefreshKind, ProcessesToUpdate, System};

    let pid = sysinfo::get_current_pid().ok()?;
    let mut system = System::new().ok()?;
    system.refresh_processes_specifics(
        ProcessesToUpdate::Some(&[pid]),
        false,
        ProcessRefreshKind::nothing(),
    );
    system.refresh_memory();
    let container = system.process(pid).and_then(Process::cgroup_limits).map(|it| it.total_memory);
    let machine = Some(system.total_memory()).filter(|&bytes| bytes > 0);
    container.into_iter().chain(machine).min().map(ByteSize)
}

#[cfg(not(target_os = "linux"))]
pub fn limit() -> Option<ByteSize> {
    None
}

/// The work budget when none is given. Half of the limit is left for what the budget does not
/// count, such as connections and the workers' buffers.
pub fn default_work_budget(limit: Option<ByteSize>) -> ByteSize {
    let usual = Settings::default().work_budget;
    limit.map_or(usual, |limit| usual.min(ByteSize(limit.as_u64() / 2)))
}

/// Starts a thread that returns freed memory to the system every few seconds.
///
/// glibc keeps freed blocks in each thread's arena, so the process would otherwise stay at the size
/// of its largest burst: hundreds of megabytes, where it needs about ten.
#[cfg(all(target_os = "linux", target_env = "gnu"))]
#[expect(unsafe_code, reason = "the standard library has no way to trim the heap")]
pub fn trim_periodically() -> std::io::Result<()> {
    let trim = || loop {
        std::thread::sleep(std::time::Duration::from_secs(4));
        // SAFETY: `malloc_trim` takes no pointer, locks each arena, and touches only free blocks.
        unsafe { libc::malloc_trim(0) };
    };
    std::thread::Builder::new().name("knight-trim".into()).spawn(trim).map(drop)
}

#[cfg(not(all(target_os = "linux", target_env = "gnu")))]
#[allow(clippy::unnecessary_wraps, reason = "it can fail with glibc")]
pub fn trim_periodically() -> std::io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_default_budget_is_at_most_half_of_the_limit() {
        let budget = |limit: Option<u64>| default_work_budget(limit.map(ByteSize::mib));
        let limits = [Some(64), Some(512), Some(1024), Some(65_536), None];
        assert_eq!(limits.map(budget), [32, 256, 512, 512, 512].map(ByteSize::mib));
    }

    #[cfg(target_os = "linux")]
    #[test]
    fn there_is_a_limit_even_outside_a_container() {
        let meminfo = std::fs::read_to_string("/proc/meminfo").unwrap();
        let machine = ByteSize::kib(meminfo.split_whitespace().nth(1).unwrap().parse().unwrap());
        assert!(limit().is_some_and(|limit| limit <= machine));
    }
}
