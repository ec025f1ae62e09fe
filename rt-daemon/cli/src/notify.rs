//! Desktop notifications, by way of `gdbus`: in a process of its own, a bus that hangs holds up nothing.

use crate::terminal::printable;
use anyhow::{Context, ensure};
use std::process::{Command, Stdio};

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
