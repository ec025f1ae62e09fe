//! Xwayland's grid: the compositor's frame callbacks for the game's window.
//!
//! Xwayland answers NotifyMSC at the window's next frame callback, and if none is on its way, from
//! a 17 ms timer. So the reader asks only once the game has drawn, and trusts only an answer that
//! comes too soon to be the timer's.
//!
//! It asks on an unmapped child of the game's window, which shares the callbacks. On the window
//! itself the driver would hear each answer, and Mesa would call a flipping swapchain suboptimal.

use super::claim::Claim;
use super::raw::RawConnection;
use crate::event::{Event, Fault};
use crate::fit::{NoGrid, Sample};
use vpace_uapi::xwayland::TIMER;
use vpace_uapi::{Instant, Span};

/// After a late answer the next request is put off by this much more. A callback then comes
/// sooner after the request, and the timer does not.
const DELAY_STEP: Span = Span::from_ms(6);
/// Enough to have tried each delay on a 24 Hz display.
const MOST_LATE_ANSWERS: u32 = 10;

/// A new window's count starts at 1. Older releases without glamor have no frame callbacks, and
/// count a timer's ticks since boot.
const HIGHEST_FIRST_COUNT: u64 = 60;

const DAMAGE_QUERY_VERSION: u8 = 0;
const DAMAGE_CREATE: u8 = 1;
const DAMAGE_SUBTRACT: u8 = 3;
const DAMAGE_ADD: u8 = 4;
/// One event, and no more until the damage is subtracted.
const REPORT_NON_EMPTY: u8 = 3;

/// The DAMAGE extension on a connection, an unused id of that connection's, and a region of one pixel.
#[derive(Clone, Copy, Debug)]
pub struct Damage {
    pub opcode: u8,
    pub event: u8,
    pub id: u32,
    pub pixel: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum State {
    /// For the answer that tells where the window's count stands.
    AwaitingCount,
    TimerOnly,
    Resting {
        until: Instant,
    },
    AwaitingFrame,
    Delaying {
        drawn: Instant,
    },
    AwaitingAnswer {
        drawn: Instant,
        asked: Instant,
    },
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Request {
    NextFrame,
    Answer { target: u64 },
}

/// When to ask what, and which answers count. It reads no clock.
#[derive(Debug)]
struct Sampler {
    claim: Claim,
    state: State,
    count: u64,
    /// How far ahead a target must be to be met at the next callback: Xwayland answers one early.
    ahead: u64,
    delay: Span,
    late_answers: u32,
}

impl Sampler {
    fn new(nominal: Span) -> Self {
        Self {
            claim: Claim::new(nominal),
            state: State::AwaitingCount,
            count: 0,
            ahead: 2,
            delay: Span::ZERO,
            late_answers: 0,
        }
    }

    fn deadline(&self) -> Option<Instant> {
        match self.state {
            State::Resting { until } => Some(until),
            State::Delaying { drawn } => Some(drawn + self.delay),
            _ => None,
        }
    }

    fn drawn(&mut self, now: Instant) {
        if self.state == State::AwaitingFrame {
            self.state = State::Delaying { drawn: now };
        }
    }

    fn answered(&mut self, now: Instant, at: Instant, count: u64, stride: u32) -> Option<Event> {
        if self.state == State::AwaitingCount && count > HIGHEST_FIRST_COUNT {
            self.state = State::TimerOnly;
            return Some(Event::Lost(NoGrid::Timer));
        }
        let steps = count.wrapping_sub(std::mem::replace(&mut self.count, count));
        let resting = State::Resting { until: now };
        let State::AwaitingAnswer { drawn, asked } = std::mem::replace(&mut self.state, resting)
        else {
            return None;
        };
        if steps != 1 || at < asked {
            // It came a callback late, on a release that does not answer one early; or at once.
            self.ahead = if steps == 2 && at >= asked { 1 } else { 2 };
            return None;
        }
        let is_check = self.claim.is_being_checked();
        if is_check || at - asked < TIMER.start {
            self.claim.callback(at);
        }
        if is_check {
            self.delay = Span::ZERO;
            return None;
        }
        if at - asked >= TIMER.start {
            let longer = Some(self.delay + DELAY_STEP).filter(|delay| *delay < self.claim.period);
            self.delay = longer.unwrap_or_default();
            self.late_answers = self.late_answers.saturating_add(1);
            return (self.late_answers >= MOST_LATE_ANSWERS).then_some(Event::Lost(NoGrid::Timer));
        }
        self.late_answers = 0;
        let until = now + self.claim.period * (i64::from(stride) - 1);
        self.state = State::Resting { until };
        let sample = Sample {
            at,
            // The count is of callbacks, not of vblanks.
            sequence: None,
            nominal: Some(self.claim.period),
        };
        let committed = drawn;
        Some(Event::Shown { sample, committed })
    }

    fn next_request(&mut self, now: Instant) -> Option<Request> {
        self.deadline().filter(|deadline| now >= *deadline)?;
        let target = self.count.wrapping_add(self.ahead);
        let request;
        (self.state, request) = match self.state {
            State::Delaying { drawn } => (
                State::AwaitingAnswer { drawn, asked: now },
                Request::Answer { target },
            ),
            _ => (State::AwaitingFrame, Request::NextFrame),
        };
        Some(request)
    }
}

#[derive(Debug)]
pub struct XwaylandReader {
    pub connection: RawConnection,
    damage: Damage,
    games_window: u32,
    sampler: Sampler,
}

impl XwaylandReader {
    /// The connection's window is a child of `games_window`.
    pub fn new(
        connection: RawConnection,
        damage: Damage,
        games_window: u32,
        nominal: Span,
    ) -> Result<Self, Fault> {
        let version = [1u32, 1].map(u32::to_ne_bytes);
        connection.request(
            [damage.opcode, DAMAGE_QUERY_VERSION],
            version.as_flattened(),
        )?;
        let (id, window) = (damage.id.to_ne_bytes(), games_window.to_ne_bytes());
        let create = [id, window, [REPORT_NON_EMPTY, 0, 0, 0]];
        connection.request([damage.opcode, DAMAGE_CREATE], create.as_flattened())?;
        connection.notify_msc(0, 0)?;
        Ok(Self {
            connection,
            damage,
            games_window,
            sampler: Sampler::new(nominal),
        })
    }

    pub fn deadline(&self) -> Option<Instant> {
        self.sampler.deadline()
    }

    pub fn read(&mut self, now: Instant, stride: u32) -> Result<Option<Event>, Fault> {
        let heard = self.connection.read(Some(self.damage.event))?;
        if heard.other {
            self.sampler.drawn(now);
        }
        let event = heard.completion.and_then(|answer| {
            let at = Instant::from_ns(answer.ust.saturating_mul(1_000));
            self.sampler.answered(now, at, answer.msc, stride)
        });
        match self.sampler.next_request(now) {
            Some(Request::Answer { target }) => self.connection.notify_msc(target, 0)?,
            Some(Request::NextFrame) => {
                let all = [self.damage.id, 0, 0].map(u32::to_ne_bytes);
                let opcodes = [self.damage.opcode, DAMAGE_SUBTRACT];
                self.connection.request(opcodes, all.as_flattened())?;
                if self.sampler.claim.is_being_checked() {
                    // It changes no pixel, and only has the window shown again.
                    let pixel = [self.games_window, self.damage.pixel].map(u32::to_ne_bytes);
                    (self.connection)
                        .request([self.damage.opcode, DAMAGE_ADD], pixel.as_flattened())?;
                }
            }
            None => {}
        }
        Ok(event)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// The events of 40 frames that are drawn 100 ms apart, and whose callbacks come `wait` later.
    fn events(hz: f64, wait: Option<Span>) -> Vec<Event> {
        let mut sampler = Sampler::new(Span::from_hz(hz));
        let mut now = Instant::default();
        while sampler.claim.is_being_checked() {
            now += Span::from_hz(hz);
            sampler.claim.callback(now);
        }
        sampler.answered(now, now, 0, 1);
        let frame = |count: u64| {
            assert_eq!(sampler.next_request(now), Some(Request::NextFrame));
            let drawn = Instant::from_ns(1_000_000_000 + count * 100_000_000);
            sampler.drawn(drawn);
            let asked = sampler.deadline().unwrap();
            let target = count + 1;
            assert_eq!(
                sampler.next_request(asked),
                Some(Request::Answer { target })
            );
            let callback = wait.map(|wait| drawn + wait).filter(|at| *at > asked);
            now = callback.unwrap_or(asked + Span::from_ms(16));
            let event = sampler.answered(now, now, count, 1);
            if let Some(sample) = event.and_then(Event::sample) {
                assert_eq!(Some(sample.at), callback);
            }
            event
        };
        (1..=40).filter_map(frame).collect()
    }

    #[test]
    fn callbacks_count_however_long_after_the_frame_they_come() {
        for hz in [24.0, 50.0, 60.0, 144.0] {
            for ms in 1..(1e3 / hz) as i64 + 6 {
                let events = events(hz, Some(Span::from_ms(ms)));
                assert!(events.len() >= 34, "{ms} ms on {hz} Hz");
                assert!(events.iter().all(|event| event.sample().is_some()));
            }
        }
    }

    #[test]
    fn the_timer_never_counts_and_is_named() {
        assert_eq!(events(60.0, None), [Event::Lost(NoGrid::Timer); 31]);

        let (mut sampler, now) = (Sampler::new(Span::from_hz(60.0)), Instant::default());
        let first = sampler.answered(now, now, 245_670, 1);
        assert_eq!(first, Some(Event::Lost(NoGrid::Timer)));
        sampler.drawn(now);
        assert_eq!(sampler.next_request(Instant::NEVER), None);
    }
}
