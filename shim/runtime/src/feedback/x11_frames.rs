//! What an X server's Present completions say of each frame. Pure.
//!
//! Mesa numbers a window's presents from 1, as the frame loop does, and a real server completes each
//! when it is shown. Xwayland's completions say only that a frame has arrived. So after each frame it
//! is asked for an odd and an even count: one is answered at once, and the other at the compositor's
//! frame callback, or else by a timer.

use heapless::Deque;
use vpace_shim_core::FrameId;
use vpace_uapi::xwayland::{HIDDEN_TIMER, TIMER};
use vpace_uapi::{Fate, Instant, Shown};

/// After this many answers in a row that Xwayland's timer could have given, it is taken that it did.
const DOUBTS: u8 = 8;

#[derive(Clone, Copy)]
pub struct Completion {
    pub kind: Kind,
    pub serial: u32,
    pub at: Instant,
    pub count: u64,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Kind {
    Presented,
    Skipped,
    /// To one of our own questions.
    Answer,
}

struct Pending {
    frame: FrameId,
    sent: Instant,
    answers: u8,
}

pub struct Frames {
    pub xwayland: bool,
    pending: Deque<Pending, 16>,
    /// The driver presents through the extension, and the last of its frames to arrive.
    arrived: Option<u32>,
    last_callback: Instant,
    doubts: u8,
}

impl Frames {
    pub fn new(xwayland: bool) -> Self {
        Self {
            xwayland,
            pending: Deque::new(),
            arrived: None,
            last_callback: Instant::default(),
            doubts: 0,
        }
    }

    /// False while too many frames have gone unanswered.
    pub fn request(&mut self, now: Instant, frame: FrameId) -> bool {
        let pending = Pending {
            frame,
            sent: now,
            answers: 0,
        };
        self.pending.push_back(pending).is_ok()
    }

    /// The newest frame has left the driver. Gives its serial.
    pub fn sent(&mut self, now: Instant) -> Option<u32> {
        let newest = self.pending.back_mut()?;
        if self.xwayland {
            newest.sent = now;
        }
        Some(newest.frame as u32)
    }

    pub fn has_answered(&self) -> bool {
        self.xwayland || self.arrived.is_some()
    }

    pub fn is_empty(&self) -> bool {
        self.pending.is_empty()
    }

    pub fn complete(&mut self, event: Completion, fate: &mut dyn FnMut(FrameId, Fate)) {
        if event.kind != Kind::Answer {
            self.arrived = Some(event.serial);
        }
        let Some(pending) = self
            .pending
            .iter_mut()
            .find(|it| it.frame as u32 == event.serial)
        else {
            return;
        };
        let (frame, sent) = (pending.frame, pending.sent);
        let shown = |sequence| {
            Fate::Shown(Shown {
                at: event.at,
                refresh: None,
                sequence,
            })
        };
        let known = match event.kind {
            Kind::Skipped => Fate::Discarded,
            Kind::Presented if self.xwayland => return,
            Kind::Presented => shown(Some(event.count)),
            Kind::Answer if pending.answers == 0 => return pending.answers = 1,
            Kind::Answer if self.is_its_callback(event, sent) => shown(None),
            Kind::Answer => Fate::Unknown,
        };
        // A server that skips a frame does so before it shows the one before.
        for _ in 0..self.pending.len() {
            match self.pending.pop_front() {
                Some(it) if it.frame == frame => fate(frame, known),
                Some(it) if it.frame < frame && known != Fate::Discarded => {
                    fate(it.frame, Fate::Unknown)
                }
                Some(it) => drop(self.pending.push_back(it)),
                None => {}
            }
        }
    }

    fn is_its_callback(&mut self, answer: Completion, sent: Instant) -> bool {
        let delay = answer.at - sent;
        self.doubts = if TIMER.contains(&delay) {
            self.doubts.saturating_add(1)
        } else {
            0
        };
        // A frame that comes while a callback is owed is not in the repaint that this ends.
        let last = std::mem::replace(&mut self.last_callback, answer.at);
        let has_arrived =
            (self.arrived).is_none_or(|it| it.wrapping_sub(answer.serial) as i32 >= 0);
        has_arrived && last < sent && delay < HIDDEN_TIMER && self.doubts <= DOUBTS
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use Kind::{Answer, Presented, Skipped};

    /// Plays requests (no kind) and completions at these times in ms. A fate is its time, 0 for
    /// discarded or -1 for unknown.
    fn fates(xwayland: bool, script: &[(Option<Kind>, u32, u64)]) -> Vec<(u64, i64)> {
        let (mut frames, mut fates) = (Frames::new(xwayland), Vec::new());
        for &(kind, serial, ms) in script {
            let at = Instant::from_ns(ms * 1_000_000);
            let Some(kind) = kind else {
                assert!(frames.request(at, serial.into()));
                continue;
            };
            frames.complete(
                Completion {
                    kind,
                    serial,
                    at,
                    count: 0,
                },
                &mut |frame, fate| {
                    fates.push((
                        frame,
                        match fate {
                            Fate::Shown(shown) => shown.at.as_ns() as i64 / 1_000_000,
                            Fate::Discarded => 0,
                            Fate::Unknown => -1,
                        },
                    ))
                },
            );
        }
        fates
    }

    fn answered(serial: u32, sent: u64, at: u64) -> [(Option<Kind>, u32, u64); 3] {
        [
            (None, serial, sent),
            (Some(Answer), serial, sent),
            (Some(Answer), serial, at),
        ]
    }

    #[test]
    fn a_real_server_shows_or_skips_each_present() {
        let requests = [1, 2, 3, 4].map(|frame| (None, frame, 5));
        let events = [(Skipped, 2), (Presented, 1), (Presented, 9), (Presented, 4)];
        let script = [
            requests,
            events.map(|(kind, serial)| (Some(kind), serial, 16)),
        ]
        .concat();
        assert_eq!(fates(false, &script), [(2, 0), (1, 16), (3, -1), (4, 16)]);
    }

    #[test]
    fn under_xwayland_the_later_answer_counts_unless_it_is_not_the_frames_own() {
        let script = [
            &answered(1, 10, 15)[..],
            &answered(2, 14, 15),
            &answered(3, 100, 1100),
            &[(Some(Presented), 3, 1101)],
            &answered(4, 1200, 1205),
            &[(Some(Presented), 5, 1300)],
            &answered(5, 1300, 1305),
        ];
        assert_eq!(
            fates(true, &script.concat()),
            [(1, 15), (2, -1), (3, -1), (4, -1), (5, 1305)]
        );
    }

    #[test]
    fn xwaylands_timer_is_no_display() {
        let script = Vec::from_iter(
            (1..=20).flat_map(|it| answered(it, it as u64 * 40, it as u64 * 40 + 17)),
        );
        assert!(fates(true, &script)[8..].iter().all(|it| it.1 == -1));
    }
}
