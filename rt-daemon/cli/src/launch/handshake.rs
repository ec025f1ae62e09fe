//! How `vpace run` starts its `vpace-daemon`, which answers with a line of JSON on its standard
//! input. The two are installed together, so this may change.

use crate::launch::process::{self, PidFd};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize};
use std::io::{self, BufRead, BufReader};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Serialize, Deserialize)]
pub enum Answer {
    /// With its pid.
    Ready(u32),
    /// The user asked for what cannot be had.
    Refused(String),
    /// The daemon's own failure, which is no reason to keep the game from starting.
    Failed(String),
}

/// One of vpace's programs: that beside this one, else that on `PATH`.
pub fn program_beside(name: &str) -> PathBuf {
    (std::env::current_exe().ok())
        .map(|own| own.with_file_name(name))
        .filter(|beside| beside.exists())
        .unwrap_or_else(|| name.into())
}

pub fn daemon_program() -> PathBuf {
    program_beside("vpace-daemon")
}

/// For the game that this process is about to become. It waits until the daemon is ready or has gone.
pub fn start_daemon(mut daemon: Command, no_layer: &str) -> io::Result<Answer> {
    daemon.args([
        "--for-run",
        &std::process::id().to_string(),
        "--no-layer",
        no_layer,
    ]);
    // Steam's overlay is for the game.
    (daemon.env_remove("LD_PRELOAD")).env_remove(vpace_uapi::env::ENABLE);
    daemon.current_dir("/");
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(TIMEOUT))?;
    process::spawn_detached(daemon, theirs.into())?;
    let line = BufReader::new(ours).lines().next().and_then(Result::ok);
    Ok(serde_json::from_str(
        &line.ok_or(io::Error::other("it does not answer"))?,
    )?)
}

/// Ends a daemon whose game could not start after all.
pub fn stop_daemon(pid: u32) {
    if let Ok(daemon) = PidFd::open(pid) {
        kill(Pid::from_raw(pid as i32), Signal::SIGTERM).ok();
        daemon.ends_within(1_000u16);
    }
}
