//! What keys, notifications and the background and battery caps need. A game is paced without any.

use super::finding::{Finding, Level, ok, quoted};
use crate::desktop::notify;
use anyhow::{Context, ensure};
use vpace_rt_daemon::player::power;
use x11rb::protocol::xinput::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt as _, InputFocus};

pub fn check() -> [(&'static str, Finding); 3] {
    [
        ("focus", focus()),
        ("notifications", notifications()),
        ("battery", battery()),
    ]
}

fn focus() -> Finding {
    let fix = "vpace cap next  # commands work without it";
    match (x11_focus(), super::wayland::keyboard()) {
        (Ok(()), Ok(())) => ok("keys and background_cap work on X11 and on Wayland"),
        (Ok(()), Err(why)) => ok(format_args!(
            "keys and background_cap work on X11; not on Wayland, as {why}"
        )),
        (Err(why), Ok(())) => ok(format_args!(
            "keys and background_cap work on Wayland; not on X11, as {why}"
        )),
        (Err(x11), Err(wayland)) => Level::Note.finding(
            format_args!("background_cap is off, as nothing tells the focus: {x11}, and {wayland}"),
            fix,
        ),
    }
}

fn x11_focus() -> anyhow::Result<()> {
    let (server, _) = x11rb::connect(None).context("there is no X11 display")?;
    let raw_keys = || anyhow::Ok(server.xinput_xi_query_version(2, 1)?.reply()?);
    raw_keys().context("the X server has no XInput 2")?;
    ensure!(
        server.get_input_focus()?.reply()?.focus != u32::from(InputFocus::POINTER_ROOT),
        "no window manager has set X11's focus"
    );
    Ok(())
}

fn notifications() -> Finding {
    let why = match notify::check() {
        Ok(()) => return ok("where no sign can be drawn, a desktop notification takes its place"),
        Err(why) => why.to_string(),
    };
    let fix = "vpace status --line  # show this in a bar, or by MangoHud's exec=";
    Level::Note.finding(format_args!("notifications are off: {why}"), fix)
}

fn battery() -> Finding {
    let folder = power::folder();
    match power::on_battery(&folder) {
        Some(true) => ok("the machine is on its battery, so any battery_cap applies"),
        Some(false) => ok("the machine is plugged in; any battery_cap applies when it is not"),
        None => Level::Note.finding(
            "battery_cap is off, as the kernel lists no battery of the machine's own",
            format_args!("ls {}  # what it does list", quoted(&folder)),
        ),
    }
}
