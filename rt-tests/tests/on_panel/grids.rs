//! Finding the grid from presentation feedback alone, or saying why there is none.

use crate::stage::Stage;
use vpace_rt_tests::harness::{Bed, Process, assert_rate, eventually};
use vpace_rt_tests::panel::{Change, Quirk, Refresh};
use vpace_uapi::Span;

fn ppm_from(bed: &Bed, hz: f64) -> Option<f64> {
    let period = Span::from_ns(bed.status().grid?.period_ns as i64);
    Some((period.ratio(Span::from_hz(hz)) - 1.0).abs() * 1e6)
}

#[test]
fn vkcube_finds_the_grid_of_a_plain_compositor() {
    let stage = Stage::plain(59.97);
    let mut command = stage.bed.launcher("--cap 30");
    let cube = Process::spawn(command.args("vkcube-wayland --width 64 --height 64".split(' ')));
    cube.expect("gate=vsync");
    let frames = stage.panel.commits().len();
    println!("gate=vsync after {frames} frames");
    assert!(frames <= 60, "two seconds are 60 frames");
    stage.next(300 - frames);
    let ppm = ppm_from(&stage.bed, 59.97).unwrap();
    println!("the period is {ppm:.2} ppm out after 10 s");
    assert!(ppm < 50.0);
    assert_eq!(stage.bed.status().grid.unwrap().source, "feedback");
}

#[test]
fn d5_a_sequence_that_counts_frames_still_gives_the_grid() {
    let stage = Stage::plain(59.97);
    stage.panel.add_quirk(Quirk::CountsFrames).unwrap();
    let game = stage.bed.run("--cap 30", "--mode mailbox --work 5");
    game.expect("gate=vsync");
    eventually("the true period", || {
        ppm_from(&stage.bed, 59.97).filter(|&ppm| ppm < 50.0)
    });
}

#[test]
fn the_grid_follows_a_mode_change_and_goes_with_variable_refresh_or_a_blank_screen() {
    let stage = Stage::plain(60.0);
    let game = stage.bed.run("--cap 25", "--mode mailbox --work 3");
    game.expect("gate=vsync");
    stage.panel.set_refresh(50.0).unwrap();
    for refresh in [Refresh::Variable, Refresh::Blanked] {
        eventually("50 Hz", || {
            ppm_from(&stage.bed, 50.0).filter(|ppm| *ppm < 50.0)
        });
        stage.panel.change(Change::Refresh(refresh)).unwrap();
        let why = eventually("no grid", || stage.bed.status().no_grid);
        println!("{refresh:?}: {why}");
        assert_rate(&game.next_frames(20), 25.0);
        stage.panel.change(Change::Refresh(Refresh::Fixed)).unwrap();
    }
}

/// Neither compositor's headless output keeps the rate that it claims, so any grid would be false.
fn holds_the_cap_with_no_grid(bed: Bed, compositor: &str) {
    let bed = bed
        .env("WLR_BACKENDS", "headless")
        .env("WLR_RENDERER", "pixman");
    let mut words = compositor.split(' ');
    let _compositor = Process::spawn(bed.command(words.next().unwrap()).args(words));
    let socket = bed.path("wayland-1");
    eventually(compositor, || socket.exists().then_some(()));
    let bed = bed.env("WAYLAND_DISPLAY", socket);
    for mode in ["fifo", "mailbox"] {
        let game = bed.run("--cap 20", &format!("--mode {mode}"));
        assert_rate(&game.next_frames(40)[10..], 20.0);
        let status = bed.status();
        assert_eq!(status.grid, None);
        println!("{compositor}: {}", status.no_grid.unwrap());
    }
}

#[test]
fn the_cap_holds_on_headless_weston() {
    let weston = "weston --backend=headless-backend.so --socket=wayland-1";
    holds_the_cap_with_no_grid(Bed::new(), weston);
}

#[test]
fn the_cap_holds_on_headless_sway() {
    let bed = Bed::new().unprivileged();
    bed.write("sway.conf", "xwayland disable\nswaybg_command -\n");
    holds_the_cap_with_no_grid(bed, "sway --config sway.conf");
}
