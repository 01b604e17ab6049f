//! Runs a solution once, and stops it if it passes a limit.

use std::{
    ffi::OsString,
    io,
    process::{Child, ExitStatus},
    thread,
    time::{Duration, Instant},
};

use bytesize::ByteSize;
use wait4::{ResUse, Wait4};

use super::{
    interrupts::Interrupts,
    launcher::{self, Launcher},
    meter::{PeakMemory, UsageMeter},
    streams::StandardStreams,
    symlink_farm::SymlinkFarm,
    tree::ProcessTree,
};
use crate::{
    error::{Error, Result},
    language,
    limits::{Limits, Purpose},
};

const POLL_INTERVAL: Duration = Duration::from_millis(1);

/// Sampling lists every process of the machine, so it is done less often than polling.
const SAMPLE_INTERVAL: Duration = Duration::from_millis(20);

/// A solution, and the limits that the user has set for it.
pub struct Solution<'a> {
    /// The program and its arguments.
    pub command: &'a [OsString],
    /// The solution gets no environment variable whose name starts with this. It could print one
    /// that holds a secret, and the report would show that.
    pub hidden_variables: &'a str,
    /// The CPU time for one input. Without it, the language decides.
    pub time_limit: Option<Duration>,
    /// The resident memory, children included. Without it, the language decides.
    pub memory_limit: Option<ByteSize>,
    /// When to give up on the whole check.
    pub deadline: Option<Instant>,
}

/// What one run of a solution did.
#[derive(Clone)]
pub struct Run {
    /// How the run ended.
    pub exit: Exit,
    /// Standard output, up to the limit on it.
    pub stdout: String,
    /// Standard error, or its last part if it was long.
    pub stderr: String,
    /// The CPU time, children included.
    pub cpu_time: Duration,
    /// The peak memory, children included.
    pub memory: PeakMemory,
    pub(crate) has_read_stdin: bool,
}

/// How a run ended.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Exit {
    /// The solution ended by itself, within its limits.
    Status(ExitStatus),
    /// The solution used too much CPU time.
    TimeLimit,
    /// The solution ran out of wall-clock time, with CPU time to spare.
    Stalled,
    /// The solution used too much memory.
    MemoryLimit,
    /// The solution wrote far more than any right output.
    OutputLimit,
}

pub struct Runner<'a> {
    pub limits: Limits,
    /// The folder that the solution runs in, if not our own working folder.
    pub symlink_farm: Option<SymlinkFarm>,
    launcher: Launcher<'a>,
    deadline: Option<Instant>,
    process_tree: ProcessTree,
    interrupts: Interrupts,
}

impl<'a> Runner<'a> {
    pub fn new(solution: &Solution<'a>) -> Result<Self> {
        let [program, arguments @ ..] = solution.command else {
            return Err(Error::Spawn("no command".into()));
        };
        let (given_time, given_memory) = (solution.time_limit, solution.memory_limit);
        Ok(Self {
            limits: Limits { given_time, given_memory, ..Limits::default() },
            symlink_farm: None,
            launcher: Launcher::new(program, arguments, solution.hidden_variables, given_memory)?,
            deadline: solution.deadline,
            process_tree: ProcessTree::new()?,
            interrupts: Interrupts::register()?,
        })
    }

    pub fn run(&mut self, input: &[u8], purpose: Purpose) -> Result<Run> {
        self.interrupts.defer();
        let run = self.run_with_interrupts_deferred(input, purpose);
        if self.interrupts.is_pending() {
            // The signal will end this process with no destructors run, so delete the farm now.
            self.symlink_farm = None;
        }
        self.interrupts.resume()?;
        if self.is_past_deadline() {
            return Err(Error::DeadlinePassed);
        }
        run
    }

    fn run_with_interrupts_deferred(&mut self, input: &[u8], purpose: Purpose) -> Result<Run> {
        let (mut command, _shims) = self.launcher.command()?;
        if let Some(farm) = &self.symlink_farm {
            command.current_dir(&farm.working_folder);
        }
        let streams = StandardStreams::attach(&mut command, input)?;
        let mut meter = UsageMeter::start();
        let child = launcher::spawn(&mut command)?;
        let waited = self.wait(child, &streams, &mut meter, purpose);
        self.process_tree.kill_and_reap();
        let (stopped_for, ResUse { status, rusage }) = waited?;

        let cpu_time = meter.cpu_time();
        let memory = meter.peak_memory(rusage.maxrss);
        let stderr = language::without_runtime_notices(&streams.stderr()?);
        let is_too_large = memory.bytes > self.limits.memory().as_u64();
        // A solution can pass a limit between two samples, and then end by itself.
        let exit = match stopped_for {
            _ if is_too_large && !memory.is_upper_bound => Exit::MemoryLimit,
            Some(exit) => exit,
            None if !status.success() && language::reports_out_of_memory(&stderr) => {
                Exit::MemoryLimit
            }
            None if streams.is_over_output_limit() => Exit::OutputLimit,
            None if cpu_time > self.limits.cpu_time(purpose) => Exit::TimeLimit,
            None => Exit::Status(status),
        };
        let has_read_stdin = streams.has_read_stdin()?;
        Ok(Run { exit, stdout: streams.stdout()?, stderr, cpu_time, memory, has_read_stdin })
    }

    /// Waits for the child to end. Returns the limit that it was killed for, if any, and its usage.
    fn wait(
        &mut self,
        mut child: Child,
        streams: &StandardStreams,
        meter: &mut UsageMeter,
        purpose: Purpose,
    ) -> io::Result<(Option<Exit>, ResUse)> {
        let began = Instant::now();
        let mut sampled_at = began;
        loop {
            if let Some(usage) = child.try_wait4()? {
                ProcessTree::kill_group(child.id());
                return Ok((None, usage));
            }
            if sampled_at.elapsed() >= SAMPLE_INTERVAL {
                self.sample(meter);
                sampled_at = Instant::now();
            }
            streams.trim_stderr();
            self.symlink_farm.as_mut().map(SymlinkFarm::watch_stdin).transpose()?;
            let passed_limit = if meter.sampled_bytes > self.limits.memory().as_u64() {
                Some(Exit::MemoryLimit)
            } else if streams.is_over_output_limit() {
                Some(Exit::OutputLimit)
            } else if meter.cpu_time() > self.limits.cpu_time(purpose) {
                Some(Exit::TimeLimit)
            } else {
                (began.elapsed() > self.limits.wall_time(purpose)).then_some(Exit::Stalled)
            };
            if passed_limit.is_some() || self.interrupts.is_pending() || self.is_past_deadline() {
                ProcessTree::kill_group(child.id());
                child.kill()?;
                return Ok((passed_limit, child.wait4()?));
            }
            thread::sleep(POLL_INTERVAL);
        }
    }

    /// Also detects the language from the running processes, since the command may be a wrapper.
    fn sample(&mut self, meter: &mut UsageMeter) {
        let processes = self.process_tree.inspect();
        meter.sample(&processes);
        let seen = || processes.iter().find_map(|process| language::of_runtime(process.exe()?));
        self.limits.language = self.limits.language.or_else(seen);
    }

    fn is_past_deadline(&self) -> bool {
        self.deadline.is_some_and(|deadline| deadline <= Instant::now())
    }
}
