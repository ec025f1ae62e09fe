//! One swapchain's frames: what is remembered of them, and what a shim can tell or ask.

mod decide;
mod hold;
mod learn;
mod present;
mod start;
mod steps;

use crate::call::Order;
use crate::frame::{Finished, Frames};
use crate::plan::{Abilities, Plan, Settings};
use crate::rule::{Asks, Target};
use crate::{auto_cap::AutoCap, band::Band, costs::Costs, counters::Counting, groups::Groups};
use crate::{habits::Habits, lead::Lead, overrun::Overrun, plain, plain::Plain};
use crate::{schedule::Schedule, starts::Starts, trust::Trust};
pub(crate) use decide::Decision;
use vpace_uapi::census::{Census, Pacing};
use vpace_uapi::client::Details;
use vpace_uapi::{Instant, PresentMode, Record, Span};

#[derive(Clone, Debug)]
pub struct FrameLoop {
    abilities: Abilities,
    settings: Settings,
    requested: PresentMode,
    /// Its mode is the one that is in force.
    plan: Plan,
    pub asks: Asks,
    own: OfSwapchain,
    game: OfGame,
}

/// What ends with a swapchain.
#[derive(Clone, Debug, Default)]
struct OfSwapchain {
    /// The last present's.
    order: Option<(Order, Pacing)>,
    /// When the game's last present returned, when it then asked for an image, and when it got one.
    returned: Option<Instant>,
    asked: Option<(Instant, Span)>,
    acquired: Option<Instant>,
    /// When an uncapped frame's fate is next asked for, which gives the daemon its grid.
    sample_due: Instant,
    /// The highest present id that has had its answer, and the ids of the latest generated images.
    answered: u64,
    generated: [u64; 8],
    /// Forced by something below the shim, for now.
    pinned: Option<PresentMode>,
    /// It holds the cap in vpace's place. Frames are still timed from the same points.
    plain: Option<Plain>,
    /// As it was last read. While it says `auto`, its cap is the one that was picked.
    page: Record,
    frames: Frames,
}

/// What a swapchain hands on to the one that replaces it.
#[derive(Clone, Debug, Default)]
struct OfGame {
    decision: Option<Decision>,
    schedule: Schedule,
    /// When the game last began a frame, as far as can be told.
    began: Instant,
    habits: Habits,
    groups: Groups,
    counting: Counting,
    lead: Lead,
    auto_cap: AutoCap,
    overrun: Overrun,
    trust: Trust,
    band: Band,
    starts: Starts,
    costs: Costs,
}

impl FrameLoop {
    pub fn new(settings: &Settings, requested: PresentMode, plan: Plan, can: Abilities) -> Self {
        Self {
            abilities: can,
            settings: *settings,
            requested,
            plan,
            asks: Asks::default(),
            own: OfSwapchain::default(),
            game: OfGame::default(),
        }
    }

    /// Carries on from the swapchain that this one replaces, before a frame has started.
    pub fn inherit(&mut self, earlier: &Self) {
        let game = &mut self.game;
        game.clone_from(&earlier.game);
        // Images go with their swapchain, and a frame that makes a new one says nothing of the next.
        game.habits.held = (0, None);
        game.starts.list.retain(|it| it.image.is_none());
        (game.starts.list.iter_mut()).for_each(|it| it.correction = None);
        game.overrun.starts = 0;
    }

    pub fn backstop_fired(&mut self, times: u64) {
        self.game.counting.counters.fallback += times;
    }

    /// Hands the cap to a trial's plain limiter, which starts at this phase, or takes it back.
    pub fn set_plain(&mut self, now: Instant, phase: Option<u8>) {
        if self.own.plain.map(|plain| plain.phase) != phase {
            let (until, last) = (now + plain::LONGEST, None);
            self.own.plain = phase.map(|phase| Plain { phase, until, last });
        }
    }

    /// The game reads input for the frame that it will present under this id.
    pub fn input_marker(&mut self, now: Instant, present_id: u64) {
        self.game.starts.mark_input(now, present_id);
    }

    /// The next present shows the game's frame with this id, or an image generated from it.
    pub fn present_marker(&mut self, frame_id: u64) {
        self.game.groups.marked(frame_id);
    }

    /// The oldest frame, once all is known about it or given up on. [`Instant::NEVER`] gives up.
    pub fn take_finished(&mut self, now: Instant) -> Option<Finished> {
        self.own.frames.take_finished(now)
    }

    /// `None` before the first present.
    pub fn census(&self) -> Option<Census> {
        let counters = self.game.counting.totals(self.abilities.feedback);
        (self.own.order).map(|(_, pacing)| Census { pacing, counters })
    }

    pub fn details(&self) -> Details {
        let Abilities { api, engine, .. } = self.abilities;
        let mut details = Details::new(api, engine, self.gate_point());
        details.gated_percent = Some((self.game.counting.gated.count_ones() * 100 / 64) as u8);
        details.own_limiter = Some(self.game.costs.limits_itself);
        details.auto_need = self.own.page.auto_cap.then_some(self.game.auto_cap.need);
        details
    }

    fn target(&self) -> Option<Target> {
        self.game.decision?.target
    }
}
