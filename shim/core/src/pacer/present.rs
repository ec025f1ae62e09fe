//! A frame from its present on: its mode, its hold, and what is learnt from its times.

use super::{Admission, Pacer};
use crate::call::{Call, Order, Present};
use crate::decision::WaitRule;
use crate::frame::{Frame, FrameId, Start};
use vpace_uapi::client::GatePoint;
use vpace_uapi::{Fate, Instant, Record, Span};

impl Pacer {
    /// The order for an image that a generator above has added, which goes down as the last frame did.
    pub fn extra(&mut self, now: Instant, page: &Record, present: &Present) -> Option<Order> {
        let is_extra = self.groups.is_extra(now, page.generation.multiplier());
        let last = (self.order).filter(|_| is_extra && !self.decider.settings.observe)?;
        self.habits.gave_up_image();
        self.starts.await_another_image(present.image);
        self.answers.pass_over(present.id);
        Some(Order {
            feedback: false,
            // The display's answer would hide that it came back to back.
            wait: match last.wait {
                WaitRule::Backstop(_) => WaitRule::AtCommit,
                rule => rule,
            },
            ..last
        })
    }

    /// Gives the order for the driver, and whether the frame is to be timed. `acquired` is when it
    /// got its image, if the pacer was not told.
    pub fn presenting(
        &mut self,
        now: Instant,
        page: &Record,
        present: &Present,
        acquired: Option<Instant>,
        sample: bool,
    ) -> (Order, bool) {
        self.decider.requested = present.requested.unwrap_or(self.decider.requested);
        self.decider.pinned = present.pinned;
        let unseen = acquired.map(|at| self.unseen_start(at));
        let decision = self.decide(now, page).0;
        self.decider.declared(&decision.pacing);
        self.pacing = Some(decision.pacing);
        self.habits.presenting(present.thread);
        let settings = &self.decider.settings;
        let timed = decision.target.is_some()
            || (settings.measure || settings.observe || self.logged)
            || (self.habits.sleeps() || self.empties_gpu_queue())
            || (present.id.is_some() && self.habits.may_outrun_gpu(decision.wait));
        let start = self.starts.take(present.image, present.id).or(unseen);
        self.unbooked = start.is_none();
        self.answers.presenting(now, self.unbooked);
        let mut start = start.unwrap_or(Start::ungated(self.acquired.unwrap_or(now)));
        if let (GatePoint::PresentWait, Some(before)) =
            (start.point, self.frames.newest_first().next())
        {
            // However early its answer, the game's one thread was busy until it had presented.
            start.at = start.at.max(before.offered);
        }
        self.presents += 1;
        let order = Order {
            frame: self.presents,
            mode: decision.pacing.declared,
            wait: decision.wait,
            feedback: self.aim.feedback && (timed || sample),
        };
        self.frames.push(Frame {
            awaits_ready: timed,
            awaits_fate: order.feedback,
            ..Frame::new(order.frame, start, order.mode, now)
        });
        (*self.order.insert(order), timed)
    }

    /// Makes the cap bind for a frame that has passed no gate. `None` lets it go on.
    pub fn backstop(&mut self, now: Instant, page: &Record, call: &mut Call) -> Option<Instant> {
        if !self.unbooked {
            return None;
        }
        if let Admission::At(release) = self.admit(now, page, call) {
            return Some(release);
        }
        self.unbooked = false;
        let booked = self.book(now, GatePoint::Acquire, call);
        let start = &mut self.frames.presenting()?.start;
        *start = Start {
            at: start.at,
            correction: None,
            ..booked
        };
        None
    }

    /// Keeps a frame from showing early, or replacing the one before. `None` lets it go on.
    pub fn hold(&mut self, now: Instant, page: &Record) -> Option<Instant> {
        let frame = self.frames.presenting()?;
        frame.sent = now;
        let slot = frame.start.aimed_at?;
        let (decision, aiming) = self.decide(now, page);
        let (aiming, (frame, before)) = aiming.zip(self.frames.with_previous(self.presents))?;
        let step = aiming.cadence.step();
        // A game that is no faster than the cap has no time to spare, on the thread that starts frames.
        let blocks_game = !self.starts_on_another_thread();
        if blocks_game && frame.offered - frame.start.at >= step {
            return None;
        }
        let pause = match self.gate_point() {
            GatePoint::Acquire => self.habits.rhythm.pause.min(step),
            _ => Span::ZERO,
        };
        let started = self.starts.all().first().map(|next| next.at);
        let next_start = started.or(self.gate.next_release(&aiming.cadence))? - pause;
        let for_slot = aiming.hold_for_slot(slot).min(next_start);
        let behind = (before.and_then(|before| aiming.hold_behind(frame, before, blocks_game)))
            .filter(|&until| until > now.max(for_slot));
        let longest = frame.offered + step.min(decision.target?.interval);
        self.frames.presenting()?.queued |= behind.is_some();
        Some(behind.unwrap_or(for_slot).min(longest)).filter(|&until| until > now)
    }

    /// Until when a trial's plain limiter sleeps, after the present.
    pub fn plain_sleep(&mut self, now: Instant) -> Option<Instant> {
        let (interval, vblanks) = (self.interval()?, self.decision?.vblanks);
        self.plain.as_mut()?.sleep(now, interval, vblanks)
    }

    /// The driver's present returned.
    pub fn presented(&mut self, now: Instant, committed: bool) {
        if !committed {
            return self.frames.drop_presenting();
        }
        let interval = self.interval();
        let Some(frame) = self.frames.presenting() else {
            return;
        };
        frame.presented = Some(now);
        self.counting.commit(now, frame.mode, interval);
        self.aim.committed(now);
        // With no feedback, a frame that had to queue is the only one known to be late.
        if !frame.awaits_fate {
            let late = frame.queued;
            self.shown(self.presents, late);
        }
        self.arrived(self.presents);
        if let Some(page) = &self.auto_page
            && self.frames.are_unfenced()
            && let Some(need) =
                (self.frames.newest_first().next()).and_then(|it| it.need_without_fence())
        {
            self.auto_cap
                .learn(now, need, self.habits.rhythm.is_steadied(), page);
        }
    }

    /// An uncapped frame went to the driver as the last one did, and nobody will say more of it.
    pub fn passed(&mut self, acquired: Option<Instant>, presented: Instant) {
        let Some(pacing) = self.pacing else { return };
        let start = match acquired {
            Some(at) => self.unseen_start(at),
            None => self
                .starts
                .take_oldest()
                .unwrap_or(Start::ungated(presented)),
        };
        self.gate.pass(start.at);
        self.presents += 1;
        self.frames.push(Frame {
            presented: Some(presented),
            ..Frame::new(self.presents, start, pacing.declared, presented)
        });
        self.counting.commit(presented, pacing.declared, None);
    }

    fn unseen_start(&mut self, acquired: Instant) -> Start {
        self.counting.counters.acquires += 1;
        self.gate.pass(acquired);
        Start::ungated(acquired)
    }

    pub fn ready(&mut self, id: FrameId, at: Instant) {
        if let Some(frame) = self.frames.get(id).filter(|frame| frame.awaits_ready) {
            (frame.ready, frame.awaits_ready) = (Some(at), false);
            self.counting.ready(at - frame.start.at);
            self.arrived(id);
        }
    }

    pub fn fate(&mut self, now: Instant, id: FrameId, fate: Fate) {
        self.aim.heard(fate);
        let Some(frame) = self.frames.get(id) else {
            if id <= self.presents {
                self.counting.fate(fate);
            }
            return;
        };
        if frame.fate != Fate::Unknown {
            return;
        }
        (frame.fate, frame.awaits_fate) = (fate, false);
        self.counting.fate(fate);
        let view = (self.decision).and_then(|decision| decision.vblanks.zip(decision.target));
        if let (Fate::Shown(shown), Some((vblanks, target))) = (fate, view) {
            frame.scanout = (self.aim).judge(now, frame.sent, shown, vblanks, target.interval);
            if let Some((scanout, slot)) = frame.scanout.zip(frame.start.aimed_at) {
                self.shown(id, scanout.vblank - slot > vblanks.period() / 2);
            }
            self.learn_band(id);
        }
    }

    fn shown(&mut self, id: FrameId, late: bool) {
        // A compositor with the hold ends its own queue.
        let vblanks = (self.decision.filter(|it| !it.carries)).and_then(|it| it.vblanks);
        if let Some(period) = vblanks.map(|vblanks| vblanks.period())
            && let Some(frame) = self.frames.get(id)
            && self.lateness.shown(frame, late, period)
        {
            self.gate.postpone(period);
            self.lateness.ignores_until = self.presents + self.starts.all().len() as u64;
        }
    }

    /// Call when a frame's present has returned, and when it is ready: the later of the two counts.
    fn arrived(&mut self, id: FrameId) {
        let Some(((frame, before), decision)) = self.frames.with_previous(id).zip(self.decision)
        else {
            return;
        };
        if let Some(before) = before.filter(|_| frame.arrived().is_some()) {
            self.gpu_queue.learn(frame, before);
            if let Some((page, need)) = self.auto_page.as_ref().zip(frame.need(before)) {
                self.auto_cap
                    .learn(frame.offered, need, self.habits.rhythm.is_steadied(), page);
            }
        }
        if self.decider.settings.aim {
            self.aim.learn_cost(frame, &decision);
            self.learn_band(id);
        }
    }

    /// Does nothing until the last of a frame's times is in.
    fn learn_band(&mut self, id: FrameId) {
        if let Some(((frame, before), decision)) = self.frames.with_previous(id).zip(self.decision)
        {
            self.aim.learn_band(frame, before, decision.carries);
        }
    }
}
