//! Playing without a terminal, on real desktops: keys, focus, the battery and notifications.

mod battery;
mod commands;
mod desktop;
mod flatpak;
mod focus;
mod games;
mod grabs;
mod keys;
mod manual;
mod minimised;
mod overlay;
mod screen;
mod trial;

use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Game, eventually};
use vpace_uapi::{Instant, Span};

/// X11's code. By its name, xdotool would press the left shift key as well.
const SHIFT_R: u8 = 62;

fn configure(bed: &Bed, text: &str) {
    bed.write(".config/vpace/config.toml", text);
}

fn field(bed: &Bed, pointer: &str) -> serde_json::Value {
    let status: serde_json::Value = serde_json::from_str(&bed.vpace("status --json")).unwrap();
    status.pointer(pointer).cloned().unwrap_or_default()
}

/// By the game's own record: how many frames it started after `since` before the first of three in
/// a row at `fps`, and when that one started. Over 45 stands for any rate above that.
#[track_caller]
fn reaches(game: &Game, fps: f64, since: Instant) -> (usize, Span) {
    let is_at = |pair: &[Frame]| {
        let rate = 1e9 / (pair[1].start_ns - pair[0].start_ns) as f64;
        (rate / fps - 1.0).abs() < 0.2 || rate.min(fps) > 45.0
    };
    eventually(&format!("{fps} fps"), || {
        let mut frames = game.frames();
        frames.retain(|frame| frame.start_ns > since.as_ns());
        let first = frames.windows(4).position(|it| it.windows(2).all(is_at))?;
        Some((first, Instant::from_ns(frames[first].start_ns) - since))
    })
}
