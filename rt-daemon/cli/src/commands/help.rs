//! Help for the flags that several commands have.

pub const CAP_HELP: &str = "Frames a second: off, 1 to 1000 (45, 59.94), refresh, refresh/N, refresh-N, \
    or auto for the highest even cap that the game holds";
pub const SOURCE_HELP: &str = "How to follow the display, should auto fail: auto, drm[:CARD[:CONNECTOR]], x11, \
    feedback, choreographer, host or virtual:HZ";
