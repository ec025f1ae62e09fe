//! What a compositor gets from embedding the daemon.

use crate::{stage::Stage, stretch::Stretch};
use vpace_rt_tests::harness::{Verdict, eventually, whole_run};
use vpace_rt_tests::latch_point::LatchModel;
use vpace_rt_tests::panel::Change;
use vpace_uapi::latch::Hold;
use vpace_uapi::message::ToGame;
use vpace_uapi::os::{Mapping, Socket};
use vpace_uapi::page::Writer;
use vpace_uapi::{Instant, Limiter, Record, Span, VsyncNote};

#[test]
fn g6_a_divisor_limiter_does_not_round_the_cap() {
    let (stage, host) = Stage::hosted(60.0, Hold::ON);
    let game = stage.bed.guest("", "--mode fifo --work 3");
    let floor = stage.light_floor(30.0);
    for (cap, gate, target_fps) in [(30, "off", 30), (40, "vsync", 60), (45, "vsync", 60)] {
        host.set_cap(cap.to_string().parse().ok()).unwrap();
        game.expect(&format!("route=gamescope cap={cap} gate={gate}"));
        assert_eq!(host.limiter_target(), Some(target_fps));
        stage.next(10);
        let what = format!("G6, cap {cap}");
        stage.shows(&what, 60, &floor, |stretch, _| stretch.is_near(cap.into()));
    }
}

/// The frames that the lead loop may take to follow a step.
const SETTLING: usize = 90;

#[test]
fn the_lead_loop_holds_the_margins_through_a_step_in_draw_time() {
    let (stage, host) = Stage::hosted(60.0, Hold::OFF);
    host.set_cap("30".parse().ok()).unwrap();
    let floor = stage.light_floor(30.0);
    let settled_lead = |latch_ms| {
        let latch = LatchModel::Before(Span::from_ms_f64(latch_ms));
        stage.panel.change(Change::Latch(latch)).unwrap();
        stage.next(SETTLING);
        stage.shows("margins of 3 ms", 30, &floor, |stretch, _| {
            (tenth_percentile(stretch) - Span::from_ms(3)).abs() < Span::from_us(400)
        });
        let lead = host.status().unwrap().grid.unwrap().stamp_lead_ns;
        println!("    a latch at {latch_ms} ms gives a lead of {lead} ns");
        lead as f64 / 1e6
    };
    let game = stage.bed.guest("VPACE_AIM=0", "--mode mailbox --work 11");
    game.expect("gate=vsync");
    // The lead also covers the machine's noise, which may change between the two.
    let follows = whole_run(|| {
        let (before, after) = (settled_lead(3.0), settled_lead(5.0));
        Verdict::from((1.0..3.5).contains(&(after - before)))
    });
    assert_eq!(follows, Ok(()));
}

fn tenth_percentile(stretch: &Stretch) -> Span {
    let mut margins = stretch.margins();
    margins.sort();
    margins[margins.len() / 10]
}

/// No daemon of this release writes such a note, so the test plays an older one.
#[test]
fn a_note_with_lead_0_leaves_the_cap_to_the_limiter() {
    let stage = Stage::plain(60.0);
    let (page, fd) = Mapping::create().unwrap();
    let record = Record {
        note: Some(VsyncNote {
            vblanks: vpace_rt_tests::panel::grid(60.0).unwrap(),
            stamp_lead: None,
            generation_lead: Span::ZERO,
        }),
        expires: Instant::NEVER,
        nominal_period: Some(Span::from_hz(60.0)),
        cap: "30".parse().ok(),
        limiter: Limiter::Engaged { target_fps: 30 },
        ..Record::default()
    };
    Writer::new(page).publish(&record);
    let listener = Socket::listen(&stage.bed.address()).unwrap();
    let game = stage.bed.guest("VPACE_PRESENT_MODE=mailbox", "--mode fifo");
    let layer = eventually("the layer", || listener.accept().ok());
    let fd = std::os::fd::AsFd::as_fd(&fd);
    layer.send_with_fd(&ToGame::Page.encode(), fd).unwrap();
    // In case the first swapchain did not wait for the page.
    stage.next(5);
    game.send_line("remake");
    game.expect("declared=fifo requested=fifo source=cap-compat route=gamescope cap=30 gate=off");
    drop(listener);
}
