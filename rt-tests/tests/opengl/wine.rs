//! Wine's own OpenGL, in the windows that it draws off the screen and then copies into view.

use crate::bed;
use std::collections::BTreeMap;
use std::fs;
use vpace_rt_tests::harness::{Process, assert_rate_of, built, eventually, median, testbed};
use vpace_uapi::os::now;
use x11rb::connection::Connection;
use x11rb::protocol::xproto::{ConnectionExt, ImageFormat};

const FIRST_COLOUR: u32 = 0xc0_0000;

/// A frame that waits before it is copied is seen a whole interval of 200 ms after its input.
fn is_capped_and_seen_at_once(child: u8, dots_per_inch: u8) {
    let bed = bed().xvfb(60).env("GAME_CHILD", child.to_string());
    let mut command = bed.command(testbed().join("engines/enter.sh"));
    command.arg(built("vpace"));
    command.args(["run", "--cap", "5", "--session", bed.session(), "--"]);
    bed.add_wine(&mut command).unwrap();
    let settings = fs::read_to_string(bed.path("wine/user.reg")).unwrap();
    let scale = format!("\n[Control Panel\\\\Desktop]\n\"LogPixels\"=dword:{dots_per_inch:08x}\n");
    bed.write("wine/user.reg", &(settings + &scale));
    let game = Process::spawn(command.arg(testbed().join("engines/opengl.exe")));

    let display = command.get_envs().find(|it| it.0 == "DISPLAY").unwrap().1;
    let (server, screen) = x11rb::connect(display.unwrap().to_str()).unwrap();
    let root = server.setup().roots[screen].root;
    // The far corner of a scaled window lies outside an unscaled one.
    let at = i16::from(dots_per_inch);
    let mut seen_ms = BTreeMap::new();
    eventually("12 frames on the screen", || {
        let pixel = server.get_image(ImageFormat::Z_PIXMAP, root, at, at, 1, 1, !0);
        let colour = u32::from_le_bytes(pixel.unwrap().reply().unwrap().data.try_into().unwrap());
        if let Some(frame @ 4..1000) = (colour & 0xff_ffff).checked_sub(FIRST_COLOUR) {
            seen_ms.entry(frame).or_insert(now().as_ns() as f64 / 1e6);
        }
        (seen_ms.len() >= 12).then_some(())
    });
    let output = game.stdout();
    let input_ms = |frame| {
        let label = format!("input {frame} ");
        let ns = output.lines().find_map(|line| line.strip_prefix(&label));
        ns.unwrap().parse::<f64>().unwrap() / 1e6
    };
    assert_rate_of(&Vec::from_iter(seen_ms.keys().map(input_ms)), 5.0);
    let latency_ms = median(seen_ms.iter().map(|(frame, seen)| seen - input_ms(frame)));
    assert!(
        latency_ms < 150.0,
        "{latency_ms} ms from input to the screen"
    );
}

#[test]
fn a_child_window_shows_each_frame_before_the_wait() {
    is_capped_and_seen_at_once(1, 96);
}

#[test]
fn a_scaled_window_shows_each_frame_before_the_wait() {
    is_capped_and_seen_at_once(0, 192);
}
