//! `vpace log`.

use crate::commands::session::{self, Session};
use crate::desktop::notify;
use crate::terminal::printable;
use crate::{log_file, xdg};
use anyhow::{Context, bail, ensure};
use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::fd::AsFd;
use std::path::{Path, PathBuf};
use vpace_rt_daemon::{Game, Host, Status};

/// Start or stop a running game's frame log, for `vpace report`
#[derive(clap::Args)]
#[command(
    after_help = "Examples:\n  vpace log start\n  vpace log start after.csv\n  vpace log stop"
)]
pub struct Args {
    #[arg(ignore_case = true)]
    action: Action,
    /// Where to start it [default: a new file in ~/.local/share/vpace/logs]
    #[arg(value_name = "FILE.csv")]
    file: Option<PathBuf>,
    #[command(flatten)]
    session: Session,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Action {
    Start,
    Stop,
}

pub fn run(args: Args) -> anyhow::Result<()> {
    let host = args.session.join()?;
    let status = host.peek()?;
    let game = session::game(&status).context("a frame log needs a running game")?;
    let done = match (args.action, args.file) {
        (Action::Start, file) => start(&host, &status, game, file.as_deref())?,
        (Action::Stop, None) => stop(&host, game)?,
        (Action::Stop, Some(_)) => bail!("`vpace log stop` takes no file"),
    };
    writeln!(io::stdout(), "{}", printable(&done))?;
    notify::show(done);
    Ok(())
}

/// This and [`stop`] say what they did.
pub fn start(
    host: &Host,
    status: &Status,
    game: &Game,
    path: Option<&Path>,
) -> anyhow::Result<String> {
    let name = &game.name;
    if let Some(path) = &game.frame_log {
        bail!("{name} is already logging to {path}; `vpace log stop` ends that");
    }
    ensure!(
        !(status.clients.iter()).any(|it| it.pid == game.pid && it.api.is_none()),
        "{name} runs on an older vpace, which logs only with `vpace run --log`"
    );
    let (file, path) = match path {
        Some(path) => {
            let file =
                log_file::claim(path).with_context(|| format!("cannot write the log {path:?}"))?;
            (file, path.into())
        }
        None => new_file(name)?,
    };
    host.set_frame_log(game.pid, Some(file.as_fd()))?;
    Ok(format!("{name}: logging frames to {}", path.display()))
}

pub fn stop(host: &Host, game: &Game) -> anyhow::Result<String> {
    let name = &game.name;
    let path = (game.frame_log.as_ref())
        .with_context(|| format!("no frame log has been started in {name}"))?;
    log_file::finish(Path::new(path), || Ok(host.set_frame_log(game.pid, None)?))
        .context(name.clone())?;
    Ok(format!("{name}: frame log saved in {path}"))
}

/// Such as `vkcube-3.csv`, by the first number that is free.
fn new_file(game: &str) -> anyhow::Result<(File, PathBuf)> {
    let folder = xdg::data_home().context("there is no data folder: set HOME to a full path")?;
    let folder = folder.join("vpace/logs");
    let failure = || format!("cannot write a log in {}", folder.display());
    fs::create_dir_all(&folder).with_context(failure)?;
    log_file::check_room(&folder.join("log")).with_context(failure)?;
    let stem = game.replace(|c: char| !c.is_alphanumeric(), "_");
    let mut number = 0;
    loop {
        number += 1;
        let path = folder.join(format!("{stem}-{number}.csv"));
        match File::options().append(true).create_new(true).open(&path) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => {}
            made => return Ok((made.inspect(log_file::hold).with_context(failure)?, path)),
        }
    }
}
