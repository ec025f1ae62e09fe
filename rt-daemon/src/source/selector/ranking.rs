//! Which sources to try for a game, and in what order.

use crate::event::SourceKind;
use crate::source::Source;
use std::collections::HashMap;
use vpace_uapi::message::WindowSystem;
use vpace_uapi::{Instant, Span};

/// How long a source that failed stays at the back, unless another one works.
const DEMOTED_FOR: Span = Span::from_secs(10);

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
pub struct Ranking {
    /// `None` for `auto`.
    named: Option<SourceKind>,
    android: bool,
    demoted_until: HashMap<SourceKind, Instant>,
}

impl Ranking {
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
            demoted_until: HashMap::new(),
        }
    }

    /// Best first; an error is one that is ruled out, and why.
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
        let mut candidates =
            Vec::from_iter(demand.host_feeding.then_some((SourceKind::Host, Ok(()))));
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
        candidates.sort_by_key(|(kind, _)| match self.demoted_until.contains_key(kind) {
            false => 0,
            true if current == Some(*kind) => 1,
            true => 2,
        });
        candidates
    }

    pub fn demote(&mut self, source: SourceKind, now: Instant) {
        self.demoted_until.retain(|_, until| now < *until);
        self.demoted_until.insert(source, now + DEMOTED_FOR);
    }

    pub fn restore(&mut self, source: SourceKind) {
        self.demoted_until.remove(&source);
    }

    pub fn restore_all(&mut self) {
        self.demoted_until.clear();
    }
}
