//! What `vpace run` and the `vpace-daemon` that it starts say to each other: a line of JSON each
//! way, over the daemon's standard input. The two are installed together, so it may change.

use crate::game::Game;
use crate::launch::process::{self, PidFd};
use anyhow::{Context, anyhow, ensure};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use serde::{Deserialize, Serialize, de::DeserializeOwned};
use std::io::{self, BufRead, BufReader, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::Command;
use std::time::Duration;

const PROGRAM: &str = "vpace-daemon";
const TIMEOUT: Duration = Duration::from_secs(8);

#[derive(Serialize, Deserialize)]
pub struct Launch {
    /// The process that is about to become the game.
    pub pid: u32,
    pub game: Game,
    /// The container mode's code, if a flag or a variable gave one.
    pub present_mode: Option<u8>,
    /// The same for the preference.
    pub prefer: Option<u8>,
    /// What to say if no layer ever attaches.
    pub no_layer: String,
}

#[derive(Serialize, Deserialize)]
pub enum Answer {
    Ready {
        pid: u32,
    },
    /// The user asked for what cannot be had.
    Refused {
        why: String,
    },
}

/// The daemon's own failure is the error, and is no reason to keep the game from starting.
pub type Outcome = Result<Answer, String>;

/// The daemon beside this program, else the one on `PATH`.
pub fn daemon_program() -> PathBuf {
    (std::env::current_exe().ok())
        .map(|vpace| vpace.with_file_name(PROGRAM))
        .filter(|beside| beside.exists())
        .unwrap_or_else(|| PROGRAM.into())
}

pub fn daemon_command() -> Command {
    let mut daemon = Command::new(daemon_program());
    daemon.arg("--for-run").current_dir("/");
    // Steam's overlay is for the game.
    (daemon.env_remove("LD_PRELOAD")).env_remove(vpace_uapi::env::ENABLE);
    daemon
}

impl Launch {
    /// Starts the daemon, and waits until it is ready or has gone.
    pub fn send(&self, daemon: Command) -> anyhow::Result<Answer> {
        let converse = || {
            let (ours, theirs) = UnixStream::pair()?;
            ours.set_read_timeout(Some(TIMEOUT))?;
            process::spawn_detached(daemon, theirs.into())?;
            write(&ours, self)?;
            read::<Outcome>(&ours)?.map_err(|failure| anyhow!(failure))
        };
        converse().with_context(|| format!("cannot start {PROGRAM}"))
    }
}

pub fn write(mut stream: &UnixStream, message: &impl Serialize) -> io::Result<()> {
    stream.write_all((serde_json::to_string(message)? + "\n").as_bytes())
}

pub fn read<T: DeserializeOwned>(stream: &UnixStream) -> anyhow::Result<T> {
    let mut line = String::new();
    let heard = BufReader::new(stream).read_line(&mut line);
    ensure!(heard.is_ok_and(|length| length > 0), "it does not answer");
    Ok(serde_json::from_str(&line)?)
}

/// Ends a daemon whose game could not start after all.
pub fn stop_daemon(pid: u32) {
    if let Ok(daemon) = PidFd::open(pid) {
        kill(Pid::from_raw(pid as i32), Signal::SIGTERM).ok();
        daemon.ends_within(1_000u16);
    }
}
