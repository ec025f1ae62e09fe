//! The daemon, its privileges and its sources, found out by running it.

use super::finding::{Finding, Level, REINSTALL, is_read_only, ok, quoted};
use super::sources::{self, Outcome};
use crate::launch::handshake::daemon_program;
use anyhow::{Context, bail};
use nix::sys::resource::{Resource, getrlimit};
use nix::sys::statvfs::{FsFlags, statvfs};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use vpace_rt_daemon::{Host, Options, Source, Status};
use vpace_uapi::os::Address;
use vpace_uapi::{Span, env};

/// A source that has not locked by then will not.
const TIMEOUT: Duration = Duration::from_millis(1_500);

pub fn check() -> Vec<(&'static str, Finding)> {
    let trial = match try_source("virtual:240") {
        Ok(status) => status,
        Err(cause) => {
            let message = format!("{cause:#}; without it caps run on the clock");
            return vec![("daemon", Level::Warning.finding(message, REINSTALL))];
        }
    };
    let drm = Source::Drm {
        card: None,
        connector: None,
    };
    let [drm, x11] = [drm, Source::X11].map(|source| rate(try_source(&source.to_string())));
    let mut findings = vec![
        ("daemon", version(&trial.daemon.version)),
        ("realtime", realtime(&trial)),
        ("memory-lock", memory_lock(&trial)),
    ];
    findings.extend(sources::check(drm, x11));
    findings
}

/// Runs the real program, as that is what holds any capability. No session list shows it.
fn try_source(source: &str) -> anyhow::Result<Status> {
    let socket = format!("@vpace-doctor/{}", std::process::id());
    let program = daemon_program();
    let mut daemon = Command::new(&program)
        .args(["--source", source, "--ready-fd", "1"])
        .env(env::SOCKET, &socket)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .with_context(|| format!("cannot start {}", program.display()))?;
    let ready = (daemon.stdout.take()).and_then(|out| BufReader::new(out).lines().next());
    let status = ready.map(|_| await_grid(&Address::of_socket(socket.as_ref())?));
    daemon.kill()?;
    let complaint = daemon.wait_with_output()?.stderr;
    status.unwrap_or_else(|| {
        let complaint = String::from_utf8_lossy(&complaint);
        let last = complaint
            .lines()
            .last()
            .unwrap_or("vpace-daemon ends at once");
        bail!("{}", last.trim_start_matches("vpace: "))
    })
}

fn await_grid(address: &Address) -> anyhow::Result<Status> {
    let (host, start) = (Host::join(address)?, Instant::now());
    loop {
        let status = host.status()?;
        if status.grid.is_some() || start.elapsed() > TIMEOUT {
            return Ok(status);
        }
        std::thread::sleep(Duration::from_millis(50));
    }
}

fn version(version: &str) -> Finding {
    let found = format!("{} is version {version}", daemon_program().display());
    match version == env!("CARGO_PKG_VERSION") {
        true => ok(found),
        false => Level::Warning.finding(found + ", unlike this vpace", REINSTALL),
    }
}

fn realtime(trial: &Status) -> Finding {
    if trial.daemon.realtime {
        return ok("the daemon gets SCHED_FIFO");
    }
    let program = daemon_program();
    let ignores_capabilities =
        statvfs(&program).is_ok_and(|it| it.flags().contains(FsFlags::ST_NOSUID));
    let fix = match is_read_only(&program) || ignores_capabilities {
        false => format!("sudo setcap cap_sys_nice+ep {}", quoted(&program)),
        true => format!(
            "echo \"$USER - rtprio {}\" | sudo tee /etc/security/limits.d/vpace-rtprio.conf  # then log in again",
            Options::DEFAULT_PRIORITY
        ),
    };
    Level::Warning.finding(
        "the daemon may not use SCHED_FIFO, so a busy machine can delay it",
        fix,
    )
}

fn memory_lock(trial: &Status) -> Finding {
    if trial.daemon.memory_locked {
        return ok("the daemon can lock its real-time memory");
    }
    let limit = getrlimit(Resource::RLIMIT_MEMLOCK).map_or(0, |(soft, _)| soft / 1024);
    Level::Warning.finding(
        format_args!("a limit of {limit} KiB is too low to keep the daemon from being paged out"),
        "echo \"$USER - memlock 8192\" | sudo tee /etc/security/limits.d/vpace.conf  \
         # then log in again",
    )
}

fn rate(trial: anyhow::Result<Status>) -> Outcome {
    let status = trial.map_err(|cause| format!("{cause:#}"))?;
    let grid = status.grid.ok_or(status.no_grid.unwrap_or_default())?;
    Ok(format!(
        "{:.1} Hz",
        Span::from_ns(grid.period_ns as i64).as_hz()
    ))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daemon_of_another_version_is_a_warning() {
        assert_eq!(version("0.0.1").level, Level::Warning);
        assert_eq!(version(env!("CARGO_PKG_VERSION")).level, Level::Ok);
    }
}
