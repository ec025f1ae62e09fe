//! Desktop notifications, by way of `gdbus`: in a process of its own, a bus that hangs holds up nothing.

use crate::terminal::printable;
use anyhow::{Context, ensure};
use std::process::{Command, Stdio};
use std::sync::{Arc, Mutex, PoisonError, mpsc};

const SERVICE: &str = "org.freedesktop.Notifications";
const ADDRESS: &str = "DBUS_SESSION_BUS_ADDRESS";
const SHOWN_MS: &str = "2500";

fn call(method: &str, arguments: &[&str]) -> anyhow::Result<String> {
    // Without an address, gdbus would start a bus.
    crate::xdg::variable(ADDRESS).with_context(|| format!("{ADDRESS} is not set"))?;
    let answer = Command::new("timeout")
        .args(["3", "gdbus", "call", "--session", "--dest", SERVICE])
        .args(["--object-path", "/org/freedesktop/Notifications"])
        .args(["--method", &format!("{SERVICE}.{method}")])
        .args(arguments)
        // Steam's are for the game.
        .env_remove("LD_PRELOAD")
        .env_remove("LD_LIBRARY_PATH")
        .stdin(Stdio::null())
        .output()?;
    let complaint = String::from_utf8_lossy(&answer.stderr);
    let complaint = complaint.lines().next().unwrap_or("it does not answer");
    ensure!(answer.status.success(), complaint.to_owned());
    Ok(String::from_utf8_lossy(&answer.stdout).into())
}

/// Why a notification would not be shown.
pub fn check() -> anyhow::Result<()> {
    call("GetServerInformation", &[]).map(drop)
}

/// Shows one line, in place of the notification numbered `replaces`, and gives the new one's number.
/// It is all summary, which unlike a body is never taken for markup. With no service, nothing happens.
pub fn show(line: &str, replaces: u32) -> u32 {
    // GVariant's text form reads a JSON string.
    let summary = serde_json::Value::from(printable(line)).to_string();
    let hints = "{'transient': <true>, 'x-canonical-private-synchronous': <'vpace'>}";
    let replaces = format!("uint32 {replaces}");
    let arguments = [
        "'vpace'", &replaces, "''", &summary, "''", "@as []", hints, SHOWN_MS,
    ];
    let answer = call("Notify", &arguments).unwrap_or_default();
    let number = answer.split([' ', ',']).nth(1);
    number.and_then(|it| it.parse().ok()).unwrap_or(0)
}

/// Shows lines from a thread, so that the next key does not wait for the desktop. Of those that come
/// while the desktop is busy, only the newest is shown.
pub struct Notifier {
    newest: Arc<Mutex<Option<String>>>,
    bell: mpsc::SyncSender<()>,
}

impl Notifier {
    pub fn start() -> Self {
        let mut last = 0;
        Self::with(move |line| last = show(line, last))
    }

    fn with(mut show: impl FnMut(&str) + Send + 'static) -> Self {
        let (newest, (bell, rings)) = (Arc::new(Mutex::new(None)), mpsc::sync_channel(1));
        let waiting: Arc<Mutex<Option<String>>> = newest.clone();
        let take = move |()| waiting.lock().ok()?.take();
        let work = move || rings.iter().filter_map(take).for_each(|line| show(&line));
        std::thread::Builder::new().spawn(work).ok();
        Self { newest, bell }
    }

    pub fn show(&self, line: String) {
        *self.newest.lock().unwrap_or_else(PoisonError::into_inner) = Some(line);
        self.bell.try_send(()).ok();
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_busy_desktop_is_given_only_the_newest_line() {
        let ((shows, shown), (answer, answers)) = (mpsc::channel(), mpsc::channel::<()>());
        let notifier = Notifier::with(move |line| {
            shows.send(line.to_owned()).unwrap();
            answers.recv().ok();
        });
        notifier.show("first".into());
        assert_eq!(shown.recv().unwrap(), "first");
        (1..=1000).for_each(|press| notifier.show(press.to_string()));
        drop((answer, notifier));
        assert_eq!(Vec::from_iter(shown), ["1000"]);
    }
}
