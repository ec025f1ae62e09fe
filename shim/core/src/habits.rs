//! Where a game can be made to wait before it reads input, judged by which threads call what.

use crate::decision::WaitRule;
use vpace_uapi::client::{Api, Engine, GatePoint};
use vpace_uapi::{Instant, Span};

/// A call that this many presents have gone without is no longer a habit.
const LAPSE: u8 = 4;
/// This many frames in a row make one.
const STREAK: u8 = 3;
/// Fewer frames say too little about a game's rhythm.
const RHYTHM_FRAMES: u8 = 12;

#[derive(Clone, Copy, Debug)]
pub(crate) struct Habits {
    pub api: Api,
    pub engine: Engine,
    /// Presents since the game last made each call.
    since_sleep: u8,
    since_present_wait: u8,
    /// The thread that got the only image that the game holds.
    holder: Option<usize>,
    images_held: u32,
    /// Frames in a row that one thread took from acquire to present, one at a time.
    serial: u8,
    pub rhythm: Rhythm,
}

impl Habits {
    pub fn new(api: Api, engine: Engine) -> Self {
        Self {
            api,
            engine,
            since_sleep: LAPSE,
            since_present_wait: LAPSE,
            holder: None,
            images_held: 0,
            serial: 0,
            rhythm: Rhythm::default(),
        }
    }

    /// The earliest place that the game offers.
    pub fn gate_point(&self) -> GatePoint {
        match self.engine {
            _ if self.sleeps() => GatePoint::Marker,
            _ if self.api == Api::OpenGl => GatePoint::Swap,
            // A wait ahead of a game's own limiter would count that limiter's sleep as work.
            Engine::Native if self.serial >= STREAK && !self.rhythm.is_steadied() => {
                GatePoint::Present
            }
            Engine::Native => GatePoint::Acquire,
            // A translator presents on a thread of its own, long after the game read input.
            _ if self.since_present_wait < LAPSE => GatePoint::PresentWait,
            _ => GatePoint::Acquire,
        }
    }

    /// Whether an answer from the shim could end a frame that the GPU has not drawn. It must then
    /// wait for the frame's fence.
    pub fn may_outrun_gpu(&self, wait: WaitRule) -> bool {
        match self.engine {
            // It waits for its GPU as well.
            Engine::Dxvk => false,
            // Its present wait may be the shim's own offer.
            Engine::Vkd3d => true,
            _ => wait != WaitRule::PassThrough,
        }
    }

    pub fn sleeps(&self) -> bool {
        self.since_sleep < LAPSE
    }

    pub fn slept(&mut self) {
        self.since_sleep = 0;
    }

    pub fn waited_for_present(&mut self) {
        self.since_present_wait = 0;
    }

    pub fn acquired(&mut self, thread: usize) {
        self.holder = (self.images_held == 0).then_some(thread);
        self.images_held = self.images_held.saturating_add(1);
    }

    pub fn gave_up_image(&mut self) {
        self.images_held = self.images_held.saturating_sub(1);
    }

    pub fn presenting(&mut self, thread: usize) {
        let serial = self.holder.take() == Some(thread);
        self.serial = if serial {
            self.serial.saturating_add(1)
        } else {
            0
        };
        self.gave_up_image();
        self.since_sleep = self.since_sleep.saturating_add(1);
        self.since_present_wait = self.since_present_wait.saturating_add(1);
    }

    /// Those of another engine in the same process say nothing, and images go with their swapchain.
    pub fn inherit(&mut self, earlier: &Self) {
        if (self.api, self.engine) == (earlier.api, earlier.engine) {
            *self = Self {
                holder: None,
                images_held: 0,
                ..*earlier
            };
        }
    }
}

/// Tells a limiter's sleep from work, between a present and the next acquire: the sleep shrinks when
/// the rest of the frame takes longer, so whole frames are steadier than that rest.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Rhythm {
    asked: Option<Instant>,
    returned: Option<Instant>,
    /// The last frame from acquire to acquire, and from its acquire to its present's return.
    last: Option<[Span; 2]>,
    /// How much each changes from frame to frame, smoothed.
    jitter: [Span; 2],
    frames: u8,
    gated_in_a_row: u8,
    /// The longest recent time from a present's return to the next acquire.
    pub pause: Span,
}

impl Rhythm {
    pub fn is_steadied(&self) -> bool {
        let [whole, part] = self.jitter;
        self.frames >= RHYTHM_FRAMES && whole * 2 < part
    }

    pub fn present_returns(&mut self, now: Instant) {
        self.returned = Some(now);
    }

    pub fn asks_for_image(&mut self, now: Instant) {
        let Some(returned) = self.returned.take() else {
            return;
        };
        self.pause = (now - returned).max(self.pause / 2);
        let Some(asked) = self.asked.replace(now) else {
            return;
        };
        let lengths = [now - asked, returned - asked];
        if let Some(last) = self.last.replace(lengths) {
            for ((jitter, length), last) in self.jitter.iter_mut().zip(lengths).zip(last) {
                *jitter += ((length - last).abs() - *jitter) / 16;
            }
            self.frames = self.frames.saturating_add(1);
        }
    }

    /// While the gate sets the pace, steady frames are its own doing.
    pub fn started(&mut self, gated: bool) {
        self.gated_in_a_row = if gated {
            self.gated_in_a_row.saturating_add(1)
        } else {
            0
        };
        if gated && (self.gated_in_a_row >= STREAK || !self.is_steadied()) {
            (self.frames, self.last, self.jitter) = (0, None, [Span::ZERO; 2]);
        }
    }
}
