//! Which sources to try for a game, and in what order. It reads no clock and opens nothing.

use super::{Source, SourceKind};
use std::collections::HashMap;
use vpace_uapi::message::WindowSystem;
use vpace_uapi::{Instant, Span};

/// How long a source that failed stays at the back, unless another one works.
const BENCHED_FOR: Span = Span::from_secs(10);

/// What a game presents to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Surface {
    pub system: WindowSystem,
    pub window: Option<u32>,
    /// Its frames come with shown times, as far as is known.
    pub feedback: bool,
}

/// What the daemon's clients need.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Demand {
    pub paused: bool,
    /// Nobody wants the grid.
    pub resting: bool,
    pub surface: Option<Surface>,
    pub host_feeding: bool,
}

#[derive(Debug)]
pub struct Chooser {
    /// `None` for `auto`.
    named: Option<SourceKind>,
    android: bool,
    benched_until: HashMap<SourceKind, Instant>,
}

impl Chooser {
    pub fn new(source: &Source, android: bool) -> Self {
        let named = match source {
            Source::Auto => None,
            Source::Drm { .. } => Some(SourceKind::Drm),
            Source::X11 => Some(SourceKind::X11),
            Source::Feedback => Some(SourceKind::Feedback),
            Source::Choreographer => Some(SourceKind::Choreographer),
            Source::Host => Some(SourceKind::Host),
            Source::Virtual(_) => Some(SourceKind::Virtual),
        };
        Self {
            named,
            android,
            benched_until: HashMap::new(),
        }
    }

    /// The sources to try, best first; an error is one that is ruled out, and why.
    pub fn candidates(
        &self,
        demand: &Demand,
        current: Option<SourceKind>,
    ) -> Vec<(SourceKind, Result<(), &'static str>)> {
        if let Some(named) = self.named {
            return vec![(named, Ok(()))];
        }
        let feedback = match demand.surface {
            Some(Surface { feedback: true, .. }) => Ok(()),
            Some(_) => Err("the game's frames come with no presentation times"),
            None => Err("no game is presenting yet"),
        };
        let x11 = match demand.surface.map(|surface| surface.system) {
            Some(WindowSystem::X11) | None => Ok(()),
            Some(_) => Err("the game has no X11 window"),
        };
        let mut candidates = Vec::new();
        if demand.host_feeding {
            candidates.push((SourceKind::Host, Ok(())));
        }
        // A card comes last: the game's compositor may be nested or headless, on a grid of its own.
        candidates.extend(match self.android {
            true => vec![
                (SourceKind::Choreographer, Ok(())),
                (SourceKind::Feedback, feedback),
            ],
            false => vec![
                (SourceKind::X11, x11),
                (SourceKind::Feedback, feedback),
                (SourceKind::Drm, Ok(())),
            ],
        });
        // When all have failed, the current one stays, so that the reason for that stays too.
        candidates.sort_by_key(|(kind, _)| match self.benched_until.contains_key(kind) {
            false => 0,
            true if current == Some(*kind) => 1,
            true => 2,
        });
        candidates
    }

    /// The source gives no grid. A fed one stays: what it says of the display is the last word,
    /// and the demand tells when it has dried up.
    pub fn failed(&mut self, source: SourceKind, now: Instant) {
        self.benched_until.retain(|_, until| now < *until);
        if !source.is_fed() {
            self.benched_until.insert(source, now + BENCHED_FOR);
        }
    }

    pub fn works(&mut self, source: SourceKind) {
        self.benched_until.remove(&source);
    }

    /// For another window, on which every source deserves another try.
    pub fn forget_failures(&mut self) {
        self.benched_until.clear();
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use SourceKind::*;

    fn game(system: WindowSystem, feedback: bool) -> Demand {
        let surface = Surface {
            system,
            window: None,
            feedback,
        };
        Demand {
            surface: Some(surface),
            ..Demand::default()
        }
    }

    fn tried(chooser: &Chooser, demand: Demand, current: Option<SourceKind>) -> Vec<SourceKind> {
        (chooser.candidates(&demand, current).into_iter())
            .filter_map(|(kind, verdict)| verdict.ok().map(|()| kind))
            .collect()
    }

    #[test]
    fn auto_tries_only_what_can_be_the_games_grid() {
        let auto = Chooser::new(&Source::Auto, false);
        let hosted = Demand {
            host_feeding: true,
            ..game(WindowSystem::Wayland, true)
        };
        let cases: [(Demand, &[SourceKind]); 6] = [
            (Demand::default(), &[X11, Drm]),
            (game(WindowSystem::X11, true), &[X11, Feedback, Drm]),
            (game(WindowSystem::Wayland, true), &[Feedback, Drm]),
            (game(WindowSystem::Wayland, false), &[Drm]),
            (game(WindowSystem::Other, false), &[Drm]),
            (hosted, &[Host, Feedback, Drm]),
        ];
        for (demand, expected) in cases {
            assert_eq!(tried(&auto, demand, None), expected, "{demand:?}");
        }
        let android = Chooser::new(&Source::Auto, true);
        let app = game(WindowSystem::Android, true);
        assert_eq!(tried(&android, app, None), [Choreographer, Feedback]);
    }

    #[test]
    fn a_named_source_is_the_only_one() {
        let named = Chooser::new(&Source::X11, false);
        assert_eq!(
            tried(&named, game(WindowSystem::Wayland, true), None),
            [X11]
        );
    }

    #[test]
    fn auto_moves_on_and_comes_back_only_if_the_next_fails_too() {
        let mut auto = Chooser::new(&Source::Auto, false);
        let (demand, start) = (Demand::default(), Instant::from_ns(0));
        auto.failed(X11, start);
        assert_eq!(tried(&auto, demand, Some(X11)), [Drm, X11]);
        auto.failed(Drm, start + Span::from_secs(1));
        assert_eq!(tried(&auto, demand, Some(Drm)), [Drm, X11]);
        auto.failed(Drm, start + BENCHED_FOR);
        assert_eq!(tried(&auto, demand, Some(Drm)), [X11, Drm]);
    }
}
