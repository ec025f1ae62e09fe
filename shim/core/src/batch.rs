//! Uncapped frames, which are only noted as they pass, and counted together later.
//!
//! A shim's code and state are cold at every frame, so several frames in a row cost it little more
//! than one.

use crate::call::{Order, Present};
use heapless::Deque;
use vpace_uapi::client::Prefer;
use vpace_uapi::{Cap, Fate, Generation, Instant, PresentMode, Record, Shown, Span};

/// One shown time this often keeps a grid that the daemon has,
const WITH_GRID: Span = Span::from_ms(400);
/// and this often gives it one.
const LONGEST: Span = Span::from_ms(200);
/// A young fit cannot count the vblanks in a gap of twice as many.
const MOST_VBLANKS: i64 = 12;

/// All that can give the frame loop something to do to an uncapped frame.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Inputs {
    cap: Option<Cap>,
    container_mode: Option<PresentMode>,
    generation: Generation,
    prefer: Option<Prefer>,
    requested: Option<PresentMode>,
    pinned: Option<PresentMode>,
}

impl Inputs {
    #[inline]
    pub fn new(page: &Record, present: &Present) -> Self {
        Self {
            cap: page.cap,
            container_mode: page.container_mode,
            generation: page.generation,
            prefer: page.prefer,
            requested: present.requested,
            pinned: present.pinned,
        }
    }
}

#[derive(Clone, Debug, Default)]
#[repr(C)]
pub(crate) struct Batch {
    /// The last present that was decided in full, if there was nothing to do to it.
    pub unpaced: Option<(Inputs, Order)>,
    until: Instant,
    has_grid: bool,
    /// When the game last got an image, until it presents one.
    pub acquired: Option<Instant>,
    /// When each frame got its image, and when its present returned.
    pub frames: Deque<(Option<Instant>, Instant), 32>,
}

impl Batch {
    /// The order for a present that can join the batch.
    #[inline]
    pub fn order(&self, now: Instant, inputs: Inputs) -> Option<Order> {
        let (before, order) = self.unpaced?;
        (before == inputs && now < self.until && !self.frames.is_full()).then(|| Order {
            frame: order.frame + self.frames.len() as u64 + 1,
            feedback: false,
            ..order
        })
    }

    /// Whether an uncapped frame's fate is needed.
    pub fn wants_fate(&mut self, now: Instant, page: &Record) -> bool {
        self.has_grid = page.note_at(now).is_some();
        now >= self.until
    }

    /// A batch lasts a while from when a frame has been shown, or there is no way to hear of one.
    pub fn heard(&mut self, now: Instant, fate: Fate) {
        self.until = match fate {
            Fate::Discarded => self.until,
            _ if self.has_grid => now + WITH_GRID,
            Fate::Shown(Shown {
                refresh: Some(period),
                ..
            }) => now + period.min(LONGEST / MOST_VBLANKS) * MOST_VBLANKS,
            _ => now + LONGEST,
        };
    }
}
