//! What holds a game at its rate, judged by what was measured and not by what was meant. Pure.

use super::recent::Recent;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Vpace,
    /// VSync, or the compositor's limiter.
    Display,
    /// A limiter whose setting was seen, and is the rate.
    OtherLimiter,
    /// The game sleeps between its frames.
    OwnLimiter,
    /// Below the cap, with no limiter to be seen.
    Game,
    Nothing,
    /// Too few frames yet.
    Starting,
    NoFrames,
    NotShown,
}

impl Holder {
    /// In JSON.
    pub fn name(self) -> &'static str {
        match self {
            Self::Vpace => "vpace",
            Self::Display => "display",
            Self::OtherLimiter | Self::OwnLimiter | Self::Game => "game",
            Self::Nothing | Self::Starting => "nothing",
            Self::NoFrames | Self::NotShown => "hidden",
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Facts {
    /// Over the last 4 s; `None` while no frames flow.
    pub fps: Option<f64>,
    pub recent: Recent,
    /// The rate that vpace means to hold.
    pub target_fps: Option<f64>,
    pub refresh_hz: Option<f64>,
    pub gate_on: bool,
    pub vsync: bool,
    pub minimised: bool,
    pub gated_percent: Option<u8>,
    pub own_limiter: bool,
    pub other_limit_fps: Option<f64>,
}

/// A cap that divides the display's rate is held within 1.4 % of what was asked.
const AT_THE_TARGET: f64 = 0.98;
/// A game that the gate delays on most frames, and that only hitches, is still held by it.
const NEAR_THE_TARGET: f64 = 0.9;
/// Other limiters and nominal refresh rates are less exact.
const ABOUT: f64 = 0.04;
/// A game can wait for the display in any present mode, as Godot does on Wayland. Only that keeps it
/// this near the display's rate: a limiter's 60 on 59.94 Hz is twice as far.
const IN_STEP: f64 = 0.0005;
/// X servers and compositors let a hidden window's VSync through once a second.
const HIDDEN_FPS: f64 = 1.1;
/// So many frames should have been shown by now.
const MISSED_FRAMES: f64 = 5.0;

pub fn judge(facts: &Facts) -> Holder {
    let Some(fps) = facts.fps else {
        return match facts.recent.frames {
            1 => Holder::Starting,
            _ => Holder::NoFrames,
        };
    };
    // Either may be spoilt: the longer by a new cap, the shorter by a hitch.
    let rates = [fps, facts.recent.latest_fps.unwrap_or(fps)];
    let is_about = |other: Option<f64>| {
        other.is_some_and(|other| rates.iter().any(|rate| (rate / other - 1.0).abs() <= ABOUT))
    };
    let reaches =
        |share| (facts.target_fps).is_some_and(|target| rates[0].max(rates[1]) >= share * target);
    let (often_gated, rarely_gated) =
        (facts.gated_percent).map_or((false, false), |it| (it >= 50, it < 10));
    let showable = (facts.refresh_hz.unwrap_or(60.0) / fps).min(1.0);
    let other_limiter = is_about(facts.other_limit_fps);
    let in_step = (facts.recent.usual_fps.zip(facts.refresh_hz))
        .is_some_and(|(fps, hz)| (fps / hz - 1.0).abs() <= IN_STEP);
    let display = in_step || (facts.vsync && is_about(facts.refresh_hz));
    let someone_else = other_limiter || facts.own_limiter || display;

    let at_target = reaches(AT_THE_TARGET);
    let missed = facts.recent.discarded as f64 * showable;
    if facts.minimised || (facts.recent.shown == 0 && missed >= MISSED_FRAMES) {
        Holder::NotShown
    } else if at_target && !facts.gate_on {
        Holder::Display
    } else if at_target && !(rarely_gated && someone_else) {
        Holder::Vpace
    } else if other_limiter {
        Holder::OtherLimiter
    } else if display {
        Holder::Display
    } else if facts.own_limiter {
        Holder::OwnLimiter
    } else if reaches(NEAR_THE_TARGET) && often_gated {
        Holder::Vpace
    } else if facts.vsync && fps <= HIDDEN_FPS {
        Holder::NotShown
    } else if facts.target_fps.is_some() {
        Holder::Game
    } else {
        Holder::Nothing
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// For a game at `fps` under a cap of 30 on 60 Hz, after `change`.
    fn holder(fps: f64, change: impl Fn(&mut Facts)) -> Holder {
        let mut facts = Facts {
            fps: Some(fps),
            target_fps: Some(30.0),
            refresh_hz: Some(60.0),
            gate_on: true,
            ..Facts::default()
        };
        change(&mut facts);
        judge(&facts)
    }

    fn uncapped(facts: &mut Facts) {
        (facts.target_fps, facts.gate_on) = (None, false);
    }

    #[test]
    fn vpace_holds_only_a_game_that_reaches_the_cap() {
        assert_eq!(holder(29.7, |_| {}), Holder::Vpace);
        assert_eq!(holder(28.0, |_| {}), Holder::Game);
        assert_eq!(
            holder(28.0, |it| it.gated_percent = Some(90)),
            Holder::Vpace
        );
        assert_eq!(holder(20.0, |it| it.gated_percent = Some(90)), Holder::Game);
        assert_eq!(
            holder(22.0, |it| it.recent.latest_fps = Some(30.0)),
            Holder::Vpace
        );
        assert_eq!(holder(400.0, uncapped), Holder::Nothing);
    }

    #[test]
    fn another_limiter_holds_it_if_the_rate_is_its() {
        assert_eq!(holder(20.0, |it| it.own_limiter = true), Holder::OwnLimiter);
        assert_eq!(holder(30.0, |it| it.own_limiter = true), Holder::Vpace);
        let same_rate = |it: &mut Facts| (it.own_limiter, it.gated_percent) = (true, Some(0));
        assert_eq!(holder(30.0, same_rate), Holder::OwnLimiter);
        assert_eq!(
            holder(19.8, |it| it.other_limit_fps = Some(20.0)),
            Holder::OtherLimiter
        );
        assert_eq!(
            holder(15.0, |it| it.other_limit_fps = Some(20.0)),
            Holder::Game
        );
    }

    #[test]
    fn the_display_holds_it_only_at_its_rate() {
        let vsync = |target| {
            move |it: &mut Facts| (it.vsync, it.gate_on, it.target_fps) = (true, false, target)
        };
        for target in [None, Some(60.0), Some(90.0)] {
            assert_eq!(holder(59.9, vsync(target)), Holder::Display);
        }
        assert_eq!(holder(45.0, vsync(Some(60.0))), Holder::Game);
        assert_eq!(holder(60.0, uncapped), Holder::Nothing);
    }

    #[test]
    fn in_any_mode_it_holds_a_game_that_keeps_step_with_it() {
        let on_59_94 = |fps, target| {
            holder(fps, |it| {
                (it.recent.usual_fps, it.refresh_hz) = (Some(fps), Some(59.94));
                (it.target_fps, it.gated_percent) = (target, Some(0));
            })
        };
        for target in [None, Some(59.94), Some(90.0)] {
            assert_eq!(on_59_94(59.95, target), Holder::Display);
        }
        assert_eq!(on_59_94(60.0, Some(90.0)), Holder::Game);
        assert_eq!(on_59_94(60.0, None), Holder::Nothing);
        let gated = |it: &mut Facts| {
            (it.recent.usual_fps, it.target_fps) = (Some(60.0), Some(60.0));
            it.gated_percent = Some(100);
        };
        assert_eq!(holder(60.0, gated), Holder::Vpace);
    }

    #[test]
    fn a_hidden_game_draws_nothing_or_for_nobody() {
        assert_eq!(holder(0.0, |it| it.fps = None), Holder::NoFrames);
        assert_eq!(
            holder(30.0, |it| it.recent.discarded = 30),
            Holder::NotShown
        );
        assert_eq!(holder(1.0, |it| it.vsync = true), Holder::NotShown);
        assert_eq!(holder(30.0, |it| it.minimised = true), Holder::NotShown);
        // At ten times the display's rate most frames are replaced anyway.
        let racing = |it: &mut Facts| (it.target_fps, it.recent.discarded) = (None, 30);
        assert_eq!(holder(600.0, racing), Holder::Nothing);
    }
}
