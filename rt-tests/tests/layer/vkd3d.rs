//! What sets vkd3d-proton apart from DXVK.

use crate::{log::rows, present_modes, starts_ms};
use vpace_rt_tests::guest::Frame;
use vpace_rt_tests::harness::{Bed, Driver, Event, PresentWait, assert_rate_of, median};

/// On a GPU that finishes after the present returns.
fn slow_gpu(present_wait: Option<PresentWait>) -> Bed {
    Bed::new().xvfb(60).driver(Driver {
        gpu_ms: Some(25.0),
        present_wait,
        ..Driver::default()
    })
}

/// How many frames the game had usually begun, and the GPU not drawn, as it began another.
fn typical_queue(bed: &Bed, frames: &[Frame]) -> f64 {
    let drawn = |event| match event {
        Event::Present { at_ns, .. } => Some(at_ns),
        _ => None,
    };
    let drawn = Vec::from_iter(bed.driver_events().into_iter().filter_map(drawn));
    assert_eq!(drawn.len(), frames.len());
    // The record is made a little after the work is done.
    let undrawn = |before: usize, frame: &Frame| {
        let later = |&&at: &&u64| at > frame.start_ns + 12_000_000;
        drawn[..before].iter().filter(later).count() as f64
    };
    median((frames.iter().enumerate().skip(4)).map(|(before, frame)| undrawn(before, frame)))
}

#[test]
fn an_answer_from_the_layer_never_ends_a_frame_that_the_gpu_has_not_drawn() {
    let waits = Some(PresentWait::AnswersWhenShown);
    for (present_wait, variables, game) in [
        (None, "", "vkd3d --mode fifo"),
        (None, "VPACE_CAP=100", "vkd3d --mode immediate"),
        (waits, "VPACE_PRESENT_MODE=mailbox", "vkd3d --mode fifo"),
        (waits, "VPACE_PRESENT_MODE=mailbox", "present-wait"),
    ] {
        let bed = slow_gpu(present_wait).env("VKD3D_SWAPCHAIN_LATENCY_FRAMES", "1");
        let frames = (bed.guest(variables, &format!("--shape {game} --frames 16"))).finish();
        assert_eq!(typical_queue(&bed, &frames), 0.0, "{variables} {game}");
    }
    let bed = slow_gpu(None).env("VKD3D_SWAPCHAIN_LATENCY_FRAMES", "2");
    let frames = bed.guest("", "--shape vkd3d --frames 16").finish();
    assert_eq!(typical_queue(&bed, &frames), 1.0);
}

#[test]
fn with_vsync_off_it_is_held_in_its_wait_for_the_gpu_and_gets_no_target_time() {
    let bed = Bed::new().xvfb(60).lavapipe_25().driver(Driver {
        present_wait: Some(PresentWait::AnswersWhenShown),
        ..Driver::default()
    });
    let game = "--shape vkd3d --timed-presents --work 4 --frames 60";
    let game = format!("{game} --mode immediate --at 30:mode=fifo");
    let frames = (bed.run("--source virtual:120 --cap 40 --log log.csv", &game)).finish();
    assert_eq!(
        present_modes(&bed),
        [["immediate"; 30], ["fifo"; 30]].concat()
    );
    assert_rate_of(&starts_ms(&frames[10..]), 40.0);
    let points = Vec::from_iter(rows(&bed).into_iter().map(|row| row.gate_point));
    for part in [&points[15..30], &points[45..]] {
        let held = part.iter().filter(|&it| it == "present_wait").count();
        assert!(held > 10, "{points:?}");
    }
    let driver_waits = (bed.driver_events().into_iter())
        .filter(|event| matches!(event, Event::Wait { timeout_ns: 1.. }));
    assert_eq!(driver_waits.count(), 30);
}

#[test]
fn it_is_offered_reflex_only_where_its_game_can_use_it() {
    for (variables, offered) in [
        ("", false),
        ("DXVK_NVAPI_ALLOW_OTHER_DRIVERS=0", false),
        ("DXVK_NVAPI_ALLOW_OTHER_DRIVERS=1", true),
        ("VPACE_LOW_LATENCY=reflex", true),
    ] {
        let bed = Bed::new().xvfb(60);
        let game = bed.guest(variables, "--shape vkd3d --latency reflex --frames 1");
        if offered {
            game.expect("present mode");
        } else {
            game.expect("lacks \"VK_NV_low_latency2\"");
        }
    }
}
