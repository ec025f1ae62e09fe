//! KWin is the one real compositor whose headless output has a true grid.

use vpace_rt_tests::harness::{Bed, Process, built, testbed};

const KWIN: &str = "dbus-run-session --config-file /usr/share/dbus-1/session.conf -- kwin_wayland \
    --virtual --width 640 --height 480 --no-lockscreen --no-global-shortcuts --xwayland --exit-with-session";

fn vkcube_finds_the_grid(window_system: &str) {
    let bed = Bed::new().env("KWIN_COMPOSE", "Q");
    // KWin splits its session's command at spaces, and a checkout's path may have some.
    let script = format!(
        r#"exec "$LAUNCHER" run --session {} --cap 30 -- vkcube --wsi {window_system} --width 128 --height 128"#,
        bed.session()
    );
    bed.write("session.sh", &script);
    let mut command = bed.command(testbed().join("kwin/enter.sh"));
    command.env("LAUNCHER", built("vpace"));
    let kwin = Process::spawn(command.args(KWIN.split_whitespace()).arg("sh session.sh"));
    kwin.expect("cap=30 gate=vsync");
    crate::await_grid(&bed, 60.0);
}

#[test]
fn natively() {
    vkcube_finds_the_grid("wayland");
}

#[test]
fn through_its_xwayland() {
    vkcube_finds_the_grid("xcb");
}
