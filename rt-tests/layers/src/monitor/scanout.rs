//! The played display's compositor: the shipping latch, which takes a frame 2 ms before each vblank.

use super::SETTINGS;
use crate::settings::Showing;
use ash::vk;
use std::collections::VecDeque;
use std::fs::File;
use std::io::Write;
use std::sync::{Condvar, Mutex, MutexGuard};
use vpace_uapi::latch::{Hold, Latch};
use vpace_uapi::{Grid, Instant, PresentMode, Span, os};

const LATCH: Span = Span::from_ms(2);

/// A presented image that the GPU has finished.
#[derive(Clone, Copy)]
pub struct Commit {
    pub image: u32,
    /// Counts the swapchain's presents, from 0.
    pub number: u32,
    pub timing_id: Option<u32>,
    pub ready: Instant,
}

pub struct State {
    latch: Latch<Commit>,
    pub free: VecDeque<u32>,
    pub timings: Vec<vk::PastPresentationTimingGOOGLE>,
    pub is_over: bool,
}

pub struct Scanout {
    state: Mutex<State>,
    pub image_freed: Condvar,
}

pub fn vblanks() -> Grid {
    Grid::new(Instant::default(), Span::from_hz(SETTINGS.refresh_hz)).expect("a display's rate")
}

impl Scanout {
    pub fn new(images: u32) -> Self {
        let mut latch = Latch::new(Hold::OFF);
        latch.set_display(vblanks().period(), false);
        Self {
            state: Mutex::new(State {
                latch,
                free: (0..images).collect(),
                timings: Vec::new(),
                is_over: false,
            }),
            image_freed: Condvar::new(),
        }
    }

    pub fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap()
    }

    pub fn commit(&self, commit: Commit, mode: PresentMode) {
        let replaced = self.state().latch.commit(commit, mode);
        self.free(replaced.unwrap_or_else(|full| Some(full.0)));
    }

    fn free(&self, commit: Option<Commit>) {
        self.state().free.extend(commit.map(|it| it.image));
        self.image_freed.notify_all();
    }

    /// Until it `is_over`.
    pub fn run(&self) {
        let mut record = File::create(&SETTINGS.record).expect("the record can be written");
        let (grid, mut on_screen) = (vblanks(), None);
        while !self.state().is_over {
            let vblank = grid.at_or_after(os::now() + LATCH);
            os::sleep_until(vblank - LATCH);
            let Some(commit) = self.state().latch.paint() else {
                continue;
            };
            os::sleep_until(vblank);
            self.free(on_screen.replace(commit));
            let timing = vk::PastPresentationTimingGOOGLE::default()
                .actual_present_time(vblank.as_ns())
                .earliest_present_time(vblank.as_ns());
            (self.state().timings).extend(commit.timing_id.map(|id| timing.present_id(id)));
            let showing = Showing {
                present: commit.number,
                ready_ns: commit.ready.as_ns(),
                shown_ns: vblank.as_ns(),
            };
            let line = serde_json::json!(showing).to_string() + "\n";
            (record.write_all(line.as_bytes())).expect("the record can be written");
        }
    }
}
