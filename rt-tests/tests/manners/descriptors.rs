//! Games that close the descriptors that they did not open.

use crate::{Bits, Workshop, in_both_word_sizes, numbers, rounds};
use vpace_rt_tests::harness::{gaps, median};
use vpace_rt_tests::panel::{self, Panel};

in_both_word_sizes!(files_and_sockets_that_take_the_numbers_are_left_alone);

/// The game itself checks its files and sockets.
fn plays_on_capped_and_logged(shop: &Workshop) {
    for api in ["glx", "vulkan"] {
        let game = shop.habits(api);
        for _ in rounds() {
            let output = shop.play(Some("--cap 30 --log frames.csv"), &game, "close");
            assert!(output.ends_with("ok\n"), "{api}: {output}");
            let frames = numbers(&output, "frame");
            let frame_ms = median(gaps(&frames[10..]));
            assert!(frame_ms > 28.0, "{api}: frames of {frame_ms} ms");
            let log = std::fs::read_to_string(shop.bed.path("frames.csv")).unwrap();
            assert!(log.lines().count() > 30, "{api}: {log}");
        }
    }
}

fn files_and_sockets_that_take_the_numbers_are_left_alone(bits: Bits) {
    plays_on_capped_and_logged(&Workshop::on_xvfb(bits));
}

/// There a shim has a second connection to the server, for the times at which frames are shown.
#[test]
fn so_they_are_on_xwayland() {
    let panel = Panel::start(panel::Options::new(120.0).unwrap()).unwrap();
    let bits = Bits::SixtyFour;
    let bed = Workshop::new(bits).bed.xwayland(&panel);
    plays_on_capped_and_logged(&Workshop { bed, bits });
}
