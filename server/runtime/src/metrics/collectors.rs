//! Metrics whose values are read at each scrape, rather than kept in the registry.

use std::fmt;

use prometheus_client::{
    collector::Collector,
    encoding::{DescriptorEncoder, EncodeMetric},
};

/// One metric, whose value a function reads.
pub struct Callback<F> {
    pub name: String,
    pub help: &'static str,
    pub read: F,
}

impl<M: EncodeMetric, F: Fn() -> M + Send + Sync + 'static> Collector for Callback<F> {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        encode(&mut encoder, &self.name, self.help, &(self.read)())
    }
}

impl<F> fmt::Debug for Callback<F> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)
    }
}

/// The `process_*` series that Prometheus' own libraries have.
#[cfg(target_os = "linux")]
#[derive(Debug)]
pub struct Process;

#[cfg(target_os = "linux")]
impl Collector for Process {
    fn encode(&self, mut encoder: DescriptorEncoder<'_>) -> fmt::Result {
        use prometheus_client::metrics::{counter::ConstCounter, gauge::ConstGauge};
        use sysinfo::{ProcessRefreshKind, ProcessesToUpdate, System};

        let Ok(mut system) = System::new() else { return Ok(()) };
        let Ok(pid) = sysinfo::get_current_pid() else { return Ok(()) };
        let wanted = ProcessRefreshKind::nothing().with_cpu().with_memory();
        system.refresh_processes_specifics(ProcessesToUpdate::Some(&[pid]), false, wanted);
        let Some(process) = system.process(pid) else { return Ok(()) };

        let cpu = std::time::Duration::from_millis(process.accumulated_cpu_time()).as_secs_f64();
        let help = "User and system CPU time.";
        encode(&mut encoder, "process_cpu_seconds", help, &ConstCounter::new(cpu))?;
        let count = |count: Option<usize>| count.map(|count| count as u64);
        for (name, help, value) in [
            ("process_open_fds", "Open file descriptors.", count(process.open_files())),
            (
                "process_max_fds",
                "The limit on file descriptors.",
                count(process.open_files_limit()),
            ),
            ("process_virtual_memory_bytes", "Virtual memory.", Some(process.virtual_memory())),
            ("process_resident_memory_bytes", "Resident memory.", Some(process.memory())),
            ("process_start_time_seconds", "The start, in Unix time.", Some(process.start_time())),
            // sysinfo leaves the main thread out of a process's tasks.
            ("process_threads", "Threads.", count(process.tasks().map(|tasks| tasks.len() + 1))),
        ] {
            if let Some(value) = value {
                encode(&mut encoder, name, help, &ConstGauge::new(value.cast_signed()))?;
            }
        }
        Ok(())
    }
}

fn encode(
    encoder: &mut DescriptorEncoder<'_>,
    name: &str,
    help: &str,
    metric: &impl EncodeMetric,
) -> fmt::Result {
    metric.encode(encoder.encode_descriptor(name, help, None, metric.metric_type())?)
}
