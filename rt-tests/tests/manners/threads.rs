//! Threads that are ended from outside, by `pthread_cancel` or by a handler's `pthread_exit`.

use crate::{Bits, Workshop, in_both_word_sizes, numbers, rounds};
use vpace_rt_tests::harness::{gaps, median};

in_both_word_sizes!(
    a_thread_is_ended_while_it_waits_and_the_next_is_capped,
    a_thread_is_ended_at_any_moment_and_its_window_is_drawn_on
);

fn a_thread_is_ended_while_it_waits_and_the_next_is_capped(bits: Bits) {
    let shop = Workshop::on_xvfb(bits);
    for api in ["glx", "vulkan"] {
        let game = shop.habits(api);
        for habit in rounds().flat_map(|_| ["quit", "cancel"]) {
            let output = shop.play(Some("--cap 30 --log frames.csv"), &game, habit);
            assert!(output.ends_with("ok\n"), "{api} {habit}: {output}");
            let frame_ms = median(gaps(&numbers(&output, "frame")));
            assert!(frame_ms > 28.0, "{api} {habit}: frames of {frame_ms} ms");
        }
    }
}

fn a_thread_is_ended_at_any_moment_and_its_window_is_drawn_on(bits: Bits) {
    let shop = Workshop::new(bits);
    shop.build("libown.so", "-shared -DTAG=7 own_egl.c");
    for game in [
        shop.build("egl", "anywhere.c bare_egl.c -lown"),
        shop.build("vulkan", "anywhere.c bare_vulkan.c"),
    ] {
        for options in rounds().flat_map(|_| ["", "--log frames.csv", "--cap 1000"]) {
            let options = format!("--source virtual:240 {options}");
            assert_eq!(shop.play(Some(&options), &game, "100"), "100 cleaned up\n");
        }
    }
}
