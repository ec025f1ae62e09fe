//! The daemon's side: starts the overlay's process, and replaces one that is dead or stuck.
//!
//! It has a thread of its own, so that no key waits for a desktop.

use super::Order;
use crate::desktop::notify::Notification;
use crate::launch::handshake::program_beside;
use anyhow::{Context, ensure};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;
use vpace_rt_daemon::{Address, Notice};
use vpace_uapi::env;

/// Enough to find the fonts on a slow card.
const PATIENCE: Duration = Duration::from_secs(3);

/// A process of ours, which ends when this is dropped.
struct Helper(Child);

impl Drop for Helper {
    fn drop(&mut self) {
        self.0.kill().ok();
        self.0.wait().ok();
    }
}

struct Keeper {
    daemon: Address,
    overlay: Option<(Helper, UnixStream)>,
    trial: Option<Helper>,
    notification: Notification,
}

/// Gives the way to hand it notices.
pub fn start(daemon: Address) -> mpsc::Sender<Notice> {
    let (notices, inbox) = mpsc::channel();
    let mut keeper = Keeper {
        daemon,
        overlay: None,
        trial: None,
        notification: Notification::default(),
    };
    let work = move || {
        for first in &inbox {
            let waiting = [first].into_iter().chain(inbox.try_iter());
            with_the_newest_line(waiting).for_each(|notice| keeper.take(notice));
        }
    };
    std::thread::Builder::new().spawn(work).ok();
    notices
}

/// Of the lines that came while the desktop was busy, only the newest is still true.
fn with_the_newest_line(notices: impl Iterator<Item = Notice>) -> impl Iterator<Item = Notice> {
    let (mut lines, others): (Vec<_>, Vec<_>) =
        notices.partition(|it| matches!(it, Notice::Line(_)));
    others.into_iter().chain(lines.pop())
}

impl Keeper {
    fn take(&mut self, notice: Notice) {
        let instead = match notice {
            Notice::Line(text) => self.order(&Order::Sign(text.clone())).err().map(|_| text),
            Notice::Panel(pid) => (self.order(&Order::Panel(pid)).err())
                .map(|why| format!("vpace cannot show its panel: {why}")),
            Notice::Trial(pid) => return self.toggle_trial(pid),
            _ => None,
        };
        instead.inspect(|text| self.notification.show(text));
    }

    fn vpace(&self) -> Command {
        let mut command = Command::new(program_beside("vpace"));
        command.env(env::SOCKET, self.daemon.to_string());
        command
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null());
        command
    }

    fn order(&mut self, order: &Order) -> anyhow::Result<()> {
        let had_one = self.overlay.is_some();
        let answer = match self.ask(order) {
            Err(_) if had_one => self.ask(order),
            answer => answer,
        }?;
        ensure!(answer.is_empty(), answer);
        Ok(())
    }

    /// A process that fails to answer is ended, and its window with it.
    fn ask(&mut self, order: &Order) -> anyhow::Result<String> {
        let (process, socket) = match self.overlay.take() {
            Some(running) => running,
            None => {
                let (ours, theirs) = UnixStream::pair()?;
                ours.set_read_timeout(Some(PATIENCE))?;
                let child = self
                    .vpace()
                    .arg("overlay")
                    .stdin(OwnedFd::from(theirs))
                    .spawn()?;
                (Helper(child), ours)
            }
        };
        writeln!(&socket, "{}", serde_json::to_string(order)?)?;
        let answer = BufReader::new(&socket)
            .lines()
            .next()
            .context("it has ended")??;
        self.overlay = Some((process, socket));
        Ok(answer)
    }

    fn toggle_trial(&mut self, pid: u32) {
        let is_running = |mut trial: Helper| matches!(trial.0.try_wait(), Ok(None));
        if self.trial.take().is_some_and(is_running) {
            return self.take(Notice::Line("The trial is stopped.".into()));
        }
        match self
            .vpace()
            .args(["trial", "--game", &pid.to_string()])
            .spawn()
        {
            Ok(trial) => self.trial = Some(Helper(trial)),
            Err(why) => self.take(Notice::Line(format!("cannot start a trial: {why}"))),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_desktop_is_given_only_the_newest_line() {
        let line = |press: u32| Notice::Line(press.to_string());
        let notices = (1..500)
            .map(line)
            .chain([Notice::Panel(7)])
            .chain((500..=1000).map(line));
        assert_eq!(
            Vec::from_iter(with_the_newest_line(notices)),
            [Notice::Panel(7), line(1000)]
        );
    }
}
