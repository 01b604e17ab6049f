//! Runs a solution once, and stops it if it oversteps.

use std::{
    ffi::OsString,
    io,
    process::{Child, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use wait4::{ResUse, Wait4};

use super::{
    interrupts::Interrupts,
    launcher::{self, Launcher},
    meter::{PeakMemory, UsageMeter},
    mirror::Mirror,
    streams::StandardStreams,
    tree::ProcessTree,
};
use crate::{
    error::{Error, Result},
    language::Language,
    limits::{Allowance, Purpose},
};

const LOOK_EVERY: Duration = Duration::from_millis(1);
const SAMPLE_EVERY: Duration = Duration::from_millis(20);

/// A JVM says so when its heap has reached the size that we gave it.
const JAVA_HEAP_IS_FULL: &str = "java.lang.OutOfMemoryError";

pub struct Program<'a> {
    pub allowance: Allowance,
    /// Where it runs, if not in our own working folder.
    pub mirror: Option<Mirror>,
    launcher: Launcher<'a>,
    /// From `--timeout`.
    deadline: Option<Instant>,
    process_tree: ProcessTree,
    interrupts: Interrupts,
}

#[derive(Clone)]
pub struct Run {
    pub ending: Ending,
    pub stdout: String,
    pub stderr: String,
    pub cpu_time: Duration,
    pub memory: PeakMemory,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ending {
    Exited(ExitStatus),
    OutOfTime,
    /// Out of wall time, with CPU time to spare.
    Stalled,
    OutOfMemory,
    Flooded,
}

impl Run {
    pub fn is_like(&self, other: &Self) -> bool {
        (self.ending, &self.stdout) == (other.ending, &other.stdout)
    }
}

impl<'a> Program<'a> {
    pub fn new(
        command: &'a [OsString],
        allowance: Allowance,
        deadline: Option<Instant>,
    ) -> Result<Self> {
        let [name, arguments @ ..] = command else {
            return Err(Error::Spawn("no command".into()));
        };
        let interrupts = Interrupts::register()?;
        let process_tree = ProcessTree::new()?;
        let launcher = Launcher::new(name, arguments, allowance.given_memory)?;
        Ok(Self { allowance, mirror: None, launcher, deadline, process_tree, interrupts })
    }

    pub fn run(&mut self, input: &[u8], purpose: Purpose) -> Result<Run> {
        self.interrupts.hold();
        let run = self.run_uninterrupted(input, purpose);
        if self.interrupts.is_one_held() {
            // The signal will leave no time to clean up.
            self.mirror = None;
        }
        self.interrupts.release()?;
        if self.is_past_deadline() {
            return Err(Error::DeadlinePassed);
        }
        run
    }

    fn run_uninterrupted(&mut self, input: &[u8], purpose: Purpose) -> Result<Run> {
        let (mut command, _stand_ins) = self.launcher.command()?;
        if let Some(mirror) = &self.mirror {
            command.current_dir(&mirror.working_folder);
        }
        let streams = StandardStreams::attach(&mut command, input)?;
        let meter = UsageMeter::start();
        let child = launcher::spawn(&mut command)?;
        self.finish(child, &streams, meter, purpose).map_err(Error::Supervise)
    }

    fn finish(
        &mut self,
        child: Child,
        streams: &StandardStreams,
        mut meter: UsageMeter,
        purpose: Purpose,
    ) -> io::Result<Run> {
        let watched = self.watch(child, streams, &mut meter, purpose);
        self.process_tree.clear();
        let (stopped, ResUse { status, rusage }) = watched?;

        let (cpu_time, memory) = (meter.cpu_time(), meter.peak_memory(rusage.maxrss));
        let (stdout, stderr) =
            (streams.stdout()?, launcher::without_java_notice(&streams.stderr()?));
        let is_too_large = memory.bytes > self.allowance.memory_limit().as_u64();
        let ending = match stopped {
            _ if is_too_large && !memory.is_upper_bound => Ending::OutOfMemory,
            Some(ending) => ending,
            None if !status.success() && stderr.contains(JAVA_HEAP_IS_FULL) => Ending::OutOfMemory,
            None if streams.is_flooded() => Ending::Flooded,
            None if cpu_time > self.allowance.cpu_time(purpose) => Ending::OutOfTime,
            None => Ending::Exited(status),
        };
        Ok(Run { ending, stdout, stderr, cpu_time, memory })
    }

    /// Waits for the child. Returns why it was stopped, if it was.
    fn watch(
        &mut self,
        mut child: Child,
        streams: &StandardStreams,
        meter: &mut UsageMeter,
        purpose: Purpose,
    ) -> io::Result<(Option<Ending>, ResUse)> {
        let (began, mut sampled_at) = (Instant::now(), Instant::now());
        loop {
            if let Some(usage) = child.try_wait4()? {
                ProcessTree::kill_group(child.id());
                return Ok((None, usage));
            }
            if sampled_at.elapsed() >= SAMPLE_EVERY {
                self.sample(meter);
                sampled_at = Instant::now();
            }
            streams.trim_stderr();
            self.mirror.as_mut().map(Mirror::watch_stdin).transpose()?;
            let stopped = if meter.sampled_bytes > self.allowance.memory_limit().as_u64() {
                Some(Ending::OutOfMemory)
            } else if streams.is_flooded() {
                Some(Ending::Flooded)
            } else if meter.cpu_time() > self.allowance.cpu_time(purpose) {
                Some(Ending::OutOfTime)
            } else {
                (began.elapsed() > self.allowance.wall_time(purpose)).then_some(Ending::Stalled)
            };
            if stopped.is_some() || self.interrupts.is_one_held() || self.is_past_deadline() {
                ProcessTree::kill_group(child.id());
                child.kill()?;
                return Ok((stopped, child.wait4()?));
            }
            thread::sleep(LOOK_EVERY);
        }
    }

    /// The processes tell the language better than the command, which may be any kind of wrapper.
    fn sample(&mut self, meter: &mut UsageMeter) {
        let processes = self.process_tree.inspect();
        meter.sample(&processes);
        let seen = || processes.iter().find_map(|process| Language::run_by(process.exe()?));
        self.allowance.language = self.allowance.language.or_else(seen);
    }

    fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}
