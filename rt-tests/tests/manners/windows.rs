//! Games that make one window after another.

use crate::{Bits, Workshop, numbers};

#[test]
fn a_destroyed_window_leaves_nothing_on_the_heap() {
    let shop = Workshop::on_xvfb(Bits::SixtyFour);
    for api in ["glx", "vulkan"] {
        let game = shop.habits(api);
        let [alone, paced] = [None, Some("")]
            .map(|options| numbers(&shop.play(options, &game, "churn"), "grown")[0]);
        // A window's state is tens of kilobytes, and the last few may not have been freed yet.
        assert!(
            paced < alone + 4000.0,
            "{api}: {paced} bytes a window, {alone} alone"
        );
    }
}
