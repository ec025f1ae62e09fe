//! What `vpace-jitter` prints.

use super::distribution::{BINS_US, Summary};
use anyhow::Result;
use serde::Serialize;
use std::fmt;
use vpace_rt_daemon::DaemonStatus;
use vpace_uapi::Span;

#[derive(Clone, Debug, Serialize)]
pub struct Report {
    pub conditions: Conditions,
    pub vblank_thread: Summary,
    pub cyclictest: Option<Summary>,
    pub gate: Summary,
    pub plain_sleep: Summary,
    /// The share of one core that the gate's sleep takes at cap 60.
    pub gate_cpu_percent: f64,
}

#[derive(Clone, Debug, Serialize)]
pub struct Conditions {
    /// The vblank thread's. The gate always runs on an ordinary thread, as in a game.
    pub policy: &'static str,
    pub priority: Option<u32>,
    pub nice: Option<i32>,
    pub cpu: Option<usize>,
    pub memory_locked: bool,
    pub interval_us: i64,
    pub cpus: usize,
    /// Busy threads of our own; 0 without `--load`.
    pub load_threads: usize,
    pub kernel: String,
}

impl Conditions {
    pub(super) fn new(daemon: &DaemonStatus, interval: Span, load_threads: usize) -> Result<Self> {
        let name = nix::sys::utsname::uname()?;
        let kernel = [name.release(), name.version(), name.machine()];
        Ok(Self {
            policy: if daemon.realtime {
                "SCHED_FIFO"
            } else {
                "SCHED_OTHER"
            },
            priority: daemon.priority,
            nice: daemon.nice,
            cpu: daemon.cpu,
            memory_locked: daemon.memory_locked,
            interval_us: interval.as_ns() / 1000,
            cpus: std::thread::available_parallelism()?.get(),
            load_threads,
            kernel: kernel.map(|part| part.to_string_lossy()).join(" "),
        })
    }
}

impl fmt::Display for Conditions {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "vblank thread  {}", self.policy)?;
        if let Some(priority) = self.priority {
            write!(f, " {priority}")?;
        }
        if let Some(nice) = self.nice {
            write!(f, " nice {nice}")?;
        }
        match self.cpu {
            Some(cpu) => write!(f, " on CPU {cpu}")?,
            None => write!(f, " on any CPU")?,
        }
        let memory = if self.memory_locked {
            "locked"
        } else {
            "not locked"
        };
        writeln!(f, ", every {} µs, memory {memory}", self.interval_us)?;
        writeln!(f, "gate           an ordinary thread, as at cap 60")?;
        let (threads, cpus) = (self.load_threads, self.cpus);
        writeln!(
            f,
            "load           {threads} busy threads added, on {cpus} CPUs"
        )?;
        writeln!(f, "kernel         {}", self.kernel)
    }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let columns = [
            ("vblank thread", Some(&self.vblank_thread)),
            ("cyclictest", self.cyclictest.as_ref()),
            ("gate", Some(&self.gate)),
            ("plain sleep", Some(&self.plain_sleep)),
        ];
        let row = |title: &str, cell: &dyn Fn(&str, &Summary) -> String| {
            let cells = (columns.iter())
                .filter_map(|&(name, summary)| Some(format!("{:>15}", cell(name, summary?))));
            format!("{title:<18}{}\n", String::from_iter(cells))
        };
        let mut table = row("wake-up error, µs", &|name, _| name.into());
        table += &row("p50", &|_, it| format!("{:.2}", it.p50_us));
        table += &row("p99", &|_, it| format!("{:.2}", it.p99_us));
        table += &row("p99.9", &|_, it| format!("{:.2}", it.p99_9_us));
        table += &row("max", &|_, it| format!("{:.2}", it.max_us));
        table += "\n";
        table += &row("wake-ups", &|_, it| it.samples.to_string());
        let mut from = 0;
        for (bin, to) in BINS_US.into_iter().enumerate() {
            let title = format!("{from:>5} to {to:>5} µs");
            table += &row(&title, &|_, it| it.histogram[bin].count.to_string());
            from = to;
        }
        table += &row("overflows", &|_, it| it.overflows.to_string());
        let share = self.gate_cpu_percent;
        writeln!(f, "{}\n{table}", self.conditions)?;
        writeln!(
            f,
            "The gate's sleep takes {share:.2} % of a core at cap 60."
        )
    }
}
