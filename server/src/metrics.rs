//! The metrics of cases, boards and the pool. The runtime adds those of calls, connections and memory.

use std::sync::{Arc, atomic::AtomicU64};

use knight_proto::{BAD_CASE, UNREACHABLE};
use knight_server_runtime::{Budget, LATENCY_BUCKETS, Metrics};
use prometheus_client::metrics::{
    counter::Counter, family::Family, gauge::Gauge, histogram::Histogram,
};

pub struct CaseMetrics {
    solved: Counter,
    unreachable: Counter,
    bad: Counter,
}

impl CaseMetrics {
    pub fn register(metrics: &Metrics) -> Self {
        let cases: Family<[(&str, &str); 1], Counter> =
            metrics.register("cases", "Cases answered", Family::default());
        let with = |outcome: &'static str| cases.get_or_create_owned(&[("outcome", outcome)]);
        Self { solved: with("solved"), unreachable: with("unreachable"), bad: with("bad") }
    }

    /// Counts cases by the `moves` that they were answered with.
    #[inline]
    pub fn record(&self, moves: &[i32]) {
        let [unreachable, bad] =
            [UNREACHABLE, BAD_CASE].map(|code| moves.iter().filter(|&&it| it == code).count());
        let solved = moves.len() - unreachable - bad;
        let counts = [(&self.solved, solved), (&self.unreachable, unreachable), (&self.bad, bad)];
        // All cores share the counters, so one that would not change is not touched.
        for (counter, cases) in counts.into_iter().filter(|&(_, cases)| cases > 0) {
            counter.inc_by(cases as u64);
        }
    }
}

pub struct BoardMetrics {
    pub boards: Gauge,
    pub hits: Counter,
    pub misses: Counter,
}

impl BoardMetrics {
    pub fn register(metrics: &Metrics, budget: &Arc<Budget>) -> Self {
        let counter = |name, help| metrics.register(name, help, Counter::default());
        let help = "Memory that cached boards and their maps hold";
        metrics.register_gauge_of("board_cache_bytes", help, budget, Budget::cached);
        let help = "Cached boards, each counted once for each piece";
        Self {
            boards: metrics.register("board_cache_boards", help, Gauge::default()),
            hits: counter("board_cache_hits", "Times that a board and piece were found cached"),
            misses: counter("board_cache_misses", "Times that a board and piece were not cached"),
        }
    }
}

pub struct PoolMetrics {
    pub workers: Gauge,
    pub busy_workers: Gauge,
    pub busy_seconds: Counter<f64, AtomicU64>,
    pub queue_depth: Gauge,
    pub wait_seconds: Histogram,
    pub searches: Counter,
    pub maps_built: Counter,
    pub cache_hits: Counter,
}

impl PoolMetrics {
    pub fn register(metrics: &Metrics) -> Self {
        let gauge = |name, help| metrics.register(name, help, Gauge::default());
        let counter = |name, help| metrics.register(name, help, Counter::default());
        Self {
            workers: gauge("pool_workers", "Threads that run searches"),
            busy_workers: gauge("pool_busy_workers", "Workers that are searching"),
            busy_seconds: metrics.register(
                "pool_busy_seconds",
                "CPU time that workers have spent searching",
                Counter::default(),
            ),
            queue_depth: gauge("pool_queue_depth", "Searches waiting for a worker"),
            wait_seconds: metrics.register(
                "search_wait_seconds",
                "Time that a request waited for all its searches",
                Histogram::new(LATENCY_BUCKETS),
            ),
            searches: counter(
                "pool_searches",
                "Cases and maps that workers have answered, bad cases apart",
            ),
            // These two were released under the name of the flood fill that builds a distance map.
            maps_built: counter("floods", "Distance maps and indexes built for the cache"),
            cache_hits: counter("flood_answers", "Cases that the cache answered with no search"),
        }
    }
}
