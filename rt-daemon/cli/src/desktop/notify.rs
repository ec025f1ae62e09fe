//! Desktop notifications. A bus that hangs holds up no key, and a command only for a moment.

use crate::desktop::terminal::printable;
use anyhow::Context;
use std::collections::HashMap;
use std::sync::mpsc;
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
fn briefly<T: Send + 'static>(
    work: impl FnOnce() -> anyhow::Result<T> + Send + 'static,
) -> anyhow::Result<T> {
    let (answer, answers) = mpsc::channel();
    std::thread::Builder::new().spawn(move || answer.send(work()).ok())?;
    (answers.recv_timeout(PATIENCE).ok()).context("the desktop does not answer")?
}

/// Why a notification would not be shown.
pub fn check() -> anyhow::Result<()> {
    briefly(|| call("GetServerInformation", &()).map(drop))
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

/// One place on the desktop, in which each text replaces the last.
#[derive(Default)]
pub struct Notification(u32);

impl Notification {
    pub fn show(&mut self, text: &str) {
        let (old, text) = (self.0, text.replace('\n', " "));
        self.0 = briefly(move || replace(old, &text)).unwrap_or(0);
    }
}
