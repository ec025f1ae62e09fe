//! `cyclictest`, the floor for a real-time thread's wake-ups.

use anyhow::{Context, Result, ensure};
use std::process::Command;
use vpace_uapi::Span;

/// How late each of `count` wake-ups was.
pub fn run(priority: u32, cpu: usize, interval: Span, count: u64) -> Result<Vec<Span>> {
    let output = Command::new("cyclictest")
        // Left to itself it turns the CPU's idle states off, which the daemon does not.
        .args(["--default-system", "--mlockall", "--nsecs", "--verbose"])
        .arg(format!("--priority={priority}"))
        .arg(format!("--affinity={cpu}"))
        .arg(format!("--interval={}", interval.as_ns() / 1000))
        .arg(format!("--loops={count}"))
        .output()
        .context("cannot run cyclictest, which is in the package rt-tests")?;
    let errors = parse(&String::from_utf8_lossy(&output.stdout));
    let complaint = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success() && !errors.is_empty(),
        "cyclictest failed: {}",
        complaint.lines().next().unwrap_or("it gave no samples")
    );
    Ok(errors)
}

/// Its sample lines are `thread: cycle: nanoseconds`.
fn parse(output: &str) -> Vec<Span> {
    let sample = |line: &str| match line.split(':').map(str::trim).collect::<Vec<_>>()[..] {
        ["0", _, ns] => ns.parse().ok().map(Span::from_ns),
        _ => None,
    };
    output.lines().filter_map(sample).collect()
}
