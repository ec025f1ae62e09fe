//! The display that the played driver reports on: a present is shown at the first vblank that is
//! 2 ms away, unless a later one replaces it.

use ash::vk;
use std::collections::VecDeque;
use vpace_uapi::{Grid, Instant, Span};

const LATCH: Span = Span::from_ms(2);
/// Presents remembered for each swapchain.
const HISTORY: usize = 64;

struct Present {
    id: u64,
    /// Until the timing is fetched, or the present is replaced.
    timing_id: Option<u32>,
    shown: Instant,
    /// Counts the swapchain's presents.
    number: u64,
}

pub struct Screen {
    pub mode: vk::PresentModeKHR,
    vblanks: Grid,
    presents: VecDeque<Present>,
    pub has_timing_flag: bool,
    pub queue_size: usize,
    /// The presents that present timing was asked about, by number, and when each is due.
    results: VecDeque<(u64, Instant)>,
    /// Fetched and not yet read.
    pub timings: Vec<vk::PastPresentationTimingGOOGLE>,
}

impl Screen {
    pub fn new(mode: vk::PresentModeKHR, vblanks: Grid) -> Self {
        Self {
            mode,
            vblanks,
            presents: VecDeque::new(),
            timings: Vec::new(),
            has_timing_flag: false,
            queue_size: 0,
            results: VecDeque::new(),
        }
    }

    pub fn present(&mut self, id: u64, timing_id: Option<u32>, now: Instant) {
        let shown = self.vblanks.at_or_after(now + LATCH);
        if let Some(replaced) = self.presents.back_mut().filter(|last| last.shown == shown) {
            replaced.timing_id = None;
        }
        if self.presents.len() == HISTORY {
            self.presents.pop_front();
        }
        let number = self.presents.back().map_or(0, |last| last.number + 1);
        self.presents.push_back(Present {
            number,
            id,
            timing_id,
            shown,
        });
    }

    pub fn has_room_for_a_result(&self) -> bool {
        self.results.len() < self.queue_size
    }

    /// Of the last present.
    pub fn expect_result(&mut self) {
        (self.results).extend(self.presents.back().map(|it| (it.number, it.shown)));
    }

    /// When each was shown; `None` if it was replaced.
    pub fn take_results(&mut self, most: usize, now: Instant) -> Vec<Option<Instant>> {
        let due = self.results.iter().take_while(|it| it.1 <= now).count();
        let replaced = |number, shown| {
            (self.presents.iter()).any(|it| it.number > number && it.shown == shown)
        };
        (self.results.drain(..due.min(most)))
            .map(|(number, shown)| (!replaced(number, shown)).then_some(shown))
            .collect()
    }

    pub fn has_shown(&self, id: u64, now: Instant) -> bool {
        (self.presents.iter()).any(|present| present.id >= id && present.shown <= now)
    }

    /// Like gamescope, it knows a frame's vblank from the latch on, so a time may lie ahead.
    pub fn fetch_timings(&mut self, now: Instant) {
        for present in (self.presents.iter_mut()).filter(|present| present.shown - LATCH <= now) {
            self.timings.extend(present.timing_id.take().map(|id| {
                vk::PastPresentationTimingGOOGLE::default()
                    .present_id(id)
                    .actual_present_time(present.shown.as_ns())
                    .earliest_present_time(present.shown.as_ns())
            }));
        }
    }
}
