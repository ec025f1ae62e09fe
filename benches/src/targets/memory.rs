//! What a process has in memory.

use anyhow::{Context, Result};

/// A field of `/proc/PID/status`, in MiB.
pub fn memory_mib(pid: u32, field: &str) -> Result<f64> {
    let status = std::fs::read_to_string(format!("/proc/{pid}/status"))?;
    let value = (status.lines())
        .find_map(|line| {
            line.strip_prefix(field)?
                .strip_prefix(':')?
                .strip_suffix("kB")
        })
        .with_context(|| format!("process {pid} has no {field}"))?;
    Ok(value.trim().parse::<f64>()? / 1024.0)
}
