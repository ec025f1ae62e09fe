//! When the census line is due. Pure.

use std::collections::BTreeMap;
use vpace_shim_core::CensusLine;
use vpace_uapi::census::{Census, Counters};
use vpace_uapi::{Instant, Span};

const WINDOW: Span = Span::from_secs(10);
/// Bounds the memory of a game that keeps opening unrelated windows.
const MAX_SERIES: usize = 64;

/// Follows each series of swapchains as one, so that a game that remakes its swapchain for every
/// step of a resize repeats no line and still completes its windows.
pub struct Announcer {
    windows: bool,
    series: BTreeMap<u32, Series>,
}

struct Series {
    line: String,
    window_start: Instant,
    counted: Counters,
}

impl Announcer {
    pub fn new(windows: bool) -> Self {
        Self {
            windows,
            series: BTreeMap::new(),
        }
    }

    /// The line to print for this census, if any.
    pub fn update(&mut self, now: Instant, series: u32, census: &Census) -> Option<String> {
        if self.series.len() > MAX_SERIES {
            self.series.pop_first();
        }
        let known = self.series.entry(series).or_insert_with(|| Series {
            line: String::new(),
            window_start: now,
            counted: Counters::default(),
        });
        let line = CensusLine(&census.pacing, None).to_string();
        let changed = line != known.line;
        known.line = line;
        if self.windows && now - known.window_start >= WINDOW {
            known.window_start = now;
            let earlier = std::mem::replace(&mut known.counted, census.counters);
            return Some(
                CensusLine(&census.pacing, Some((&census.counters, &earlier))).to_string(),
            );
        }
        changed.then(|| known.line.clone())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vpace_uapi::census::{GateKind, ModeSource, Pacing, Route};
    use vpace_uapi::{Generation, PresentMode, Rate};

    /// The lines of 25 s at 30 frames a second, with the cap changed after 5 s.
    fn lines(windows: bool) -> Vec<String> {
        let mut announcer = Announcer::new(windows);
        let update = |second: u64| {
            let pacing = Pacing {
                declared: PresentMode::Mailbox,
                requested: PresentMode::Mailbox,
                source: ModeSource::Guest,
                route: Route::Direct,
                cap: Rate::from_hz(if second < 5 { 30.0 } else { 45.0 }),
                gate: GateKind::Clock,
                generation: Generation::OFF,
                row: 6 + second as u8 % 2 * 3,
                pinned: false,
                fifo_overran: false,
            };
            let counters = Counters {
                acquires: 30 * second,
                ..Counters::default()
            };
            announcer.update(
                Instant::from_ns(second * 1_000_000_000),
                1,
                &Census { pacing, counters },
            )
        };
        (0..25).filter_map(update).collect()
    }

    #[test]
    fn a_line_comes_first_and_when_one_of_its_own_fields_changes() {
        let lines = lines(false);
        assert_eq!(lines.len(), 2, "{lines:?}");
        assert!(lines[0].contains(" cap=30 ") && lines[1].contains(" cap=45 "));
    }

    #[test]
    fn each_window_has_only_its_own_counts() {
        let lines = lines(true);
        assert_eq!(lines.len(), 4, "{lines:?}");
        assert!(
            lines[2..]
                .iter()
                .all(|line| line.contains(" acquires=300 ")),
            "{lines:?}"
        );
    }
}
