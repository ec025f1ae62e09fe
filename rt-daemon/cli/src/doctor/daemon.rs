//! The daemon, its privileges and its sources, found out by running it.

use super::finding::{Finding, Level, REINSTALL, ok, quoted};
use crate::launch::daemon_program;
use crate::xdg;
use anyhow::{Context, bail};
use nix::sys::resource::{Resource, getrlimit};
use std::io::{BufRead, BufReader};
use std::process::{Command, Stdio};
use std::time::{Duration, Instant};
use vpace_rt_daemon::{Host, Source, Status};
use vpace_uapi::os::Address;
use vpace_uapi::{Span, env};
use wayland_client::globals::{GlobalListContents, registry_queue_init};
use wayland_client::protocol::wl_registry::{Event, WlRegistry};
use wayland_client::{Connection, Dispatch, QueueHandle};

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
    findings.extend(sources([drm, x11, feedback()]));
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
    match trial.daemon.realtime {
        true => ok("the daemon gets SCHED_FIFO"),
        false => Level::Warning.finding(
            "the daemon may not use SCHED_FIFO, so a busy machine can delay it",
            format_args!("sudo setcap cap_sys_nice+ep {}", quoted(&daemon_program())),
        ),
    }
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

/// What a source gives, or why it gives nothing.
type Outcome = Result<String, String>;

fn rate(trial: anyhow::Result<Status>) -> Outcome {
    let status = trial.map_err(|cause| format!("{cause:#}"))?;
    let grid = status.grid.ok_or(status.no_grid.unwrap_or_default())?;
    Ok(format!(
        "{:.1} Hz",
        Span::from_ns(grid.period_ns as i64).as_hz()
    ))
}

struct Listener;

impl Dispatch<WlRegistry, GlobalListContents> for Listener {
    fn event(
        _: &mut Self,
        _: &WlRegistry,
        _: Event,
        _: &GlobalListContents,
        _: &Connection,
        _: &QueueHandle<Self>,
    ) {
    }
}

/// Only a game's frames can try this source, so ask whether their times would be told.
fn feedback() -> Outcome {
    if xdg::variable("GAMESCOPE_WAYLAND_DISPLAY").is_some() {
        return Ok("gamescope can tell when frames were shown".into());
    }
    let unreachable = |cause: &dyn std::fmt::Display| format!("no Wayland display: {cause}");
    let connection = Connection::connect_to_env().map_err(|cause| unreachable(&cause))?;
    let (globals, _) =
        registry_queue_init::<Listener>(&connection).map_err(|cause| unreachable(&cause))?;
    let globals = globals.contents().clone_list();
    match globals
        .iter()
        .any(|global| global.interface == "wp_presentation")
    {
        true => Ok("the compositor offers wp_presentation to Wayland games".into()),
        false => Err("the compositor does not offer wp_presentation".into()),
    }
}

/// One that works is enough.
fn sources(outcomes: [Outcome; 3]) -> Vec<(&'static str, Finding)> {
    let level = match outcomes.iter().any(Result::is_ok) {
        true => Level::Note,
        false => Level::Warning,
    };
    let fix = |check, why: &str| match check {
        "source-drm" if why.contains("denied") => {
            "sudo usermod -aG video \"$USER\"  # then log in again".into()
        }
        "source-drm" => {
            "grep . /sys/class/drm/card*-*/enabled  # pick one for --source drm:CARD:CONNECTOR"
                .into()
        }
        "source-x11" => "export DISPLAY=:0  # an Xorg display; Xwayland has no vblanks".into(),
        _ if why.contains("wp_presentation") => {
            "sudo apt upgrade  # a newer compositor may have it".into()
        }
        _ => "export WAYLAND_DISPLAY=wayland-0  # in a Wayland session".to_owned(),
    };
    let checks = ["source-drm", "source-x11", "source-feedback"].into_iter();
    let judge = |(check, outcome): (&'static str, Outcome)| match outcome {
        Ok(found) => (check, ok(found)),
        Err(why) => (check, level.finding(&why, fix(check, &why))),
    };
    checks.zip(outcomes).map(judge).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_daemon_of_another_version_is_a_warning() {
        assert_eq!(version("0.0.1").level, Level::Warning);
        assert_eq!(version(env!("CARGO_PKG_VERSION")).level, Level::Ok);
    }

    #[test]
    fn a_failing_source_is_a_warning_only_while_none_works() {
        let judged = |drm: Outcome| sources([drm, Err("none".into()), Err("none".into())]);
        let levels = |drm| Vec::from_iter(judged(drm).iter().map(|(_, finding)| finding.level));
        assert_eq!(
            levels(Ok("60 Hz".into())),
            [Level::Ok, Level::Note, Level::Note]
        );
        assert_eq!(levels(Err("no card".into())), [Level::Warning; 3]);
        let (_, denied) = &judged(Err("card0: Permission denied".into()))[0];
        assert!(denied.fix.as_ref().unwrap().contains("usermod -aG video"));
    }
}
