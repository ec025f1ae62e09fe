//! Desktop notifications. A bus that hangs holds up no key, and a command only for a moment.

use crate::desktop::terminal::printable;
use anyhow::Context;
use std::collections::HashMap;
use std::sync::{Arc, Mutex, PoisonError, mpsc};
use std::time::Duration;
use zbus::zvariant::{DynamicType, Value};

const SERVICE: &str = "org.freedesktop.Notifications";
const OBJECT: &str = "/org/freedesktop/Notifications";
const SHOWN_MS: i32 = 2500;
const PATIENCE: Duration = Duration::from_secs(3);

fn call(
    method: &str,
    arguments: &(impl serde::Serialize + DynamicType),
) -> anyhow::Result<zbus::Message> {
    let bus = zbus::blocking::connection::Builder::session()?.method_timeout(PATIENCE);
    let bus = bus.build().context("cannot reach the session's bus")?;
    Ok(bus.call_method(Some(SERVICE), OBJECT, Some(SERVICE), method, arguments)?)
}

/// Joining a bus has no time limit of its own.
fn briefly(work: impl FnOnce() -> anyhow::Result<()> + Send + 'static) -> anyhow::Result<()> {
    let (answer, answers) = mpsc::channel();
    std::thread::Builder::new().spawn(move || answer.send(work()).ok())?;
    (answers.recv_timeout(PATIENCE).ok()).context("the desktop does not answer")?
}

/// Why a notification would not be shown.
pub fn check() -> anyhow::Result<()> {
    briefly(|| call("GetServerInformation", &()).map(drop))
}

/// Shows one line. With no service, nothing happens.
pub fn show(line: String) {
    briefly(move || replace(0, &line).map(drop)).ok();
}

/// Shows one line in place of the notification numbered `old`, and gives the new one's number.
/// It is all summary, which unlike a body is never taken for markup.
fn replace(old: u32, line: &str) -> anyhow::Result<u32> {
    let hints = HashMap::from([
        ("transient", Value::from(true)),
        ("x-canonical-private-synchronous", Value::from("vpace")),
    ]);
    let (summary, actions) = (printable(line), Vec::<String>::new());
    let arguments = ("vpace", old, "", summary, "", actions, hints, SHOWN_MS);
    Ok(call("Notify", &arguments)?.body().deserialize()?)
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
        Self::with(move |line| last = replace(last, line).unwrap_or(0))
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
