//! The swap interval, as a present mode.

#![forbid(unsafe_code)]

use vpace_uapi::PresentMode;

pub fn mode_of(interval: i32) -> PresentMode {
    match interval {
        ..0 => PresentMode::Relaxed,
        0 => PresentMode::Immediate,
        1.. => PresentMode::Fifo,
    }
}

/// A game that gets the mode that it asked for keeps its interval, which may be 2 or more.
pub fn interval_for(mode: PresentMode, games: i32) -> i32 {
    match mode {
        _ if mode == mode_of(games) => games,
        PresentMode::Fifo => 1,
        PresentMode::Relaxed => -1,
        PresentMode::Immediate | PresentMode::Mailbox => 0,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_interval_changes_only_with_the_mode() {
        for games in -2..=4 {
            assert_eq!(interval_for(mode_of(games), games), games);
        }
        assert_eq!(interval_for(PresentMode::Fifo, -2), 1);
        assert_eq!(interval_for(PresentMode::Relaxed, 2), -1);
        assert_eq!(interval_for(PresentMode::Mailbox, 2), 0);
    }
}
