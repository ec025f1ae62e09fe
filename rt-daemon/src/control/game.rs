//! What is known of one attached game. It reads no clock.

use crate::policy::Program;
use crate::source::Surface;
use crate::{Client, Game};
use std::collections::VecDeque;
use vpace_uapi::census::Census;
use vpace_uapi::client::Details;
use vpace_uapi::controls::Controls;
use vpace_uapi::{Fate, FrameTimes, Instant, Span};

/// A game may have more; the oldest is then forgotten.
const MAX_SWAPCHAINS: usize = 16;
/// Frames that go this long with no word of their fate show that the compositor gives none.
const FEEDBACK_WITHIN: Span = Span::from_secs(2);

pub struct GameState {
    pub identity: Game,
    pub told: Option<Controls>,
    /// How far its clock is ahead of the daemon's.
    clock_offset: Span,
    swapchains: Vec<Swapchain>,
    /// The newest swapchain's. It outlasts it, so that making another does not change the source.
    surface: Option<Surface>,
    /// The first and the last of an unbroken row of frames of unknown fate.
    unanswered: Option<(Instant, Instant)>,
}

struct Swapchain {
    number: u32,
    surface: Option<Surface>,
    census: Option<Census>,
    details: Details,
    /// The cap at the last census, if that was under `auto`.
    picked: Option<f64>,
    rate: StartRate,
}

impl GameState {
    pub fn new(program: &Program, clock_offset: Span, now: Instant) -> Self {
        Self {
            identity: Game {
                pid: program.pid,
                name: program.name.clone(),
                steam_id: program.steam_id,
                attached_ns: now.as_ns(),
                ..Game::default()
            },
            told: None,
            clock_offset,
            swapchains: Vec::new(),
            surface: None,
            unanswered: None,
        }
    }

    /// Why it can have no grid, whatever the source.
    pub fn clock_complaint(&self) -> Option<String> {
        let (name, seconds) = (&self.identity.name, self.clock_offset.as_ms_f64() / 1e3);
        (self.clock_offset != Span::ZERO).then(|| {
            format!("{name} is in another time namespace, {seconds:+} s from the daemon's clock")
        })
    }

    pub fn set_focus(&mut self, focused: Option<bool>, now: Instant) {
        if focused == Some(true) {
            self.identity.focused_ns = now.as_ns();
        }
        self.identity.focused = focused;
    }

    pub fn opened(&mut self, number: u32, surface: Surface) {
        self.swapchain(number).surface = Some(surface);
        self.surface = Some(surface);
    }

    pub fn closed(&mut self, number: u32) {
        self.swapchains.retain(|chain| chain.number != number);
        let newest = self.swapchains.iter().rev().find_map(|chain| chain.surface);
        self.surface = newest.or(self.surface);
    }

    /// Whether `auto` has picked another cap.
    pub fn census(&mut self, number: u32, census: Census) -> bool {
        let is_in_front = self.identity.background_cap.is_none();
        let chain = self.swapchain(number);
        chain.census = Some(census);
        let is_auto = is_in_front && chain.details.auto_need.is_some();
        let now = census.pacing.cap.filter(|_| is_auto).map(|rate| rate.hz());
        let before = std::mem::replace(&mut chain.picked, now);
        // A grid's first fit can be off by less.
        (before.zip(now)).is_some_and(|(before, now)| (now / before - 1.0).abs() > 0.03)
    }

    pub fn details(&mut self, number: u32, details: Details) {
        self.swapchain(number).details = details;
    }

    pub fn frame(&mut self, number: u32, times: &FrameTimes) {
        // A swapchain's last frames may be reported after it has closed.
        if let Some(chain) = (self.swapchains.iter_mut()).find(|chain| chain.number == number) {
            chain.rate.add(times.number, times.started);
        }
        let first = self.unanswered.map_or(times.started, |(first, _)| first);
        self.unanswered = (times.fate == Fate::Unknown).then_some((first, times.started));
    }

    pub fn is_open(&self, number: u32) -> bool {
        self.swapchains.iter().any(|chain| chain.number == number)
    }

    pub fn has_swapchain(&self) -> bool {
        !self.swapchains.is_empty()
    }

    pub fn surface(&self) -> Option<Surface> {
        let mute = (self.unanswered).is_some_and(|(first, last)| last - first >= FEEDBACK_WITHIN);
        self.surface.map(|surface| Surface {
            feedback: surface.feedback && !mute,
            ..surface
        })
    }

    pub fn clients(&self, now: Instant) -> impl Iterator<Item = Client> {
        self.swapchains.iter().filter_map(move |chain| {
            let (fps, census) = (
                chain.rate.fps(now + self.clock_offset),
                chain.census.as_ref()?,
            );
            Some(Client::new(
                &self.identity,
                chain.number,
                fps,
                census,
                chain.details,
            ))
        })
    }

    fn swapchain(&mut self, number: u32) -> &mut Swapchain {
        let known = (self.swapchains.iter()).position(|chain| chain.number == number);
        let index = known.unwrap_or_else(|| {
            if self.swapchains.len() == MAX_SWAPCHAINS {
                self.swapchains.remove(0);
            }
            self.swapchains.push(Swapchain {
                number,
                surface: None,
                census: None,
                details: Details::default(),
                picked: None,
                rate: StartRate::default(),
            });
            self.swapchains.len() - 1
        });
        &mut self.swapchains[index]
    }
}

/// Goes by frames' numbers, so that a report that was lost does not lower the rate.
#[derive(Default)]
struct StartRate {
    marks: VecDeque<(u64, Instant)>,
    last: Option<(u64, Instant)>,
}

impl StartRate {
    const WINDOW: Span = Span::from_secs(4);
    const MARK_EVERY: Span = Span::from_ms(100);
    /// Longer than a frame at the lowest cap.
    const STALE_AFTER: Span = Span::from_secs(2);

    fn add(&mut self, number: u64, started: Instant) {
        if (self.last).is_some_and(|(last, at)| number <= last || started <= at) {
            return;
        }
        self.last = Some((number, started));
        self.marks.retain(|(_, at)| started - *at <= Self::WINDOW);
        if (self.marks.back()).is_none_or(|(_, at)| started - *at >= Self::MARK_EVERY) {
            self.marks.push_back((number, started));
        }
    }

    fn fps(&self, now: Instant) -> Option<f64> {
        let (&(first, from), (last, to)) = self.marks.front().zip(self.last)?;
        (last > first && now - to < Self::STALE_AFTER)
            .then(|| (last - first) as f64 * (to - from).as_hz())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vpace_uapi::message::WindowSystem;

    fn ms(ms: u64) -> Instant {
        Instant::from_ns(ms * 1_000_000)
    }

    fn window(id: u32) -> Surface {
        Surface {
            system: WindowSystem::X11,
            window: Some(id),
            feedback: true,
        }
    }

    #[test]
    fn the_rate_is_that_of_the_last_seconds_whatever_reports_are_lost() {
        let mut rate = StartRate::default();
        (0..1_000).for_each(|n| rate.add(n, ms(n * 10)));
        for n in (0..200).step_by(3) {
            rate.add(1_000 + n, ms(10_000 + n * 25));
        }
        assert!((rate.fps(ms(15_000)).unwrap() - 40.0).abs() < 1e-6);
        assert_eq!(rate.fps(ms(17_000)), None);
    }

    #[test]
    fn the_surface_is_the_newest_open_one_else_the_last() {
        let mut game = GameState::new(&Program::new(Some("a\nb"), |_| None), Span::ZERO, ms(0));
        assert_eq!(game.identity.name, "a?b");
        game.opened(1, window(10));
        game.opened(2, window(20));
        assert_eq!(game.surface(), Some(window(20)));
        game.closed(2);
        game.closed(1);
        assert_eq!(game.surface(), Some(window(10)));
    }

    #[test]
    fn feedback_that_never_comes_is_given_up_until_it_does() {
        let mut game = GameState::new(&Program::default(), Span::ZERO, ms(0));
        game.opened(1, window(10));
        let mut feedback_after = |at, fate| {
            let times = FrameTimes {
                started: ms(at),
                fate,
                ..FrameTimes::default()
            };
            game.frame(1, &times);
            game.surface().unwrap().feedback
        };
        assert!(feedback_after(5_000, Fate::Unknown));
        assert!(!feedback_after(7_000, Fate::Unknown));
        assert!(feedback_after(7_010, Fate::Discarded));
    }
}
