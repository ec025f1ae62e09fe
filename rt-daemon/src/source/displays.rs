//! For each kind of source: finding the game's output, and opening a tap on it.

use super::choreographer::Choreographer;
use super::drm::{Cards, Crtc};
use super::timer::TimerTap;
use super::x11::{Server, Spot};
use super::{Activity, Inlet, Source, SourceKind, Surface, Tap};
use crate::Options;
use vpace_uapi::Span;

/// An output in one mode. When this changes, the grid is another.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Target {
    pub kind: SourceKind,
    pub name: Option<String>,
    place: Place,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Place {
    Crtc(Crtc),
    Spot(Spot),
    Timer(Span),
    Elsewhere,
}

pub struct Displays {
    source: Source,
    cards: Cards,
    server: Server,
    choreographer: Option<Choreographer>,
    inlet: Inlet,
}

impl Displays {
    pub fn new(options: &Options, inlet: Inlet) -> Self {
        Self {
            source: options.source.clone(),
            cards: Cards::default(),
            server: Server::new(options.x11_display.clone()),
            choreographer: None,
            inlet,
        }
    }

    pub fn find(&mut self, kind: SourceKind, surface: Option<Surface>) -> Result<Target, String> {
        let window = surface.and_then(|surface| surface.window);
        let place = match (kind, &self.source) {
            (SourceKind::X11, _) => Place::Spot(self.server.find(window)?),
            (SourceKind::Drm, source) => {
                let (card, connector) = match source {
                    Source::Drm { card, connector } => (card.as_deref(), connector.as_deref()),
                    _ => (None, None),
                };
                let games_connector = || self.server.xwayland_output(window?);
                Place::Crtc(self.cards.find(card, connector, games_connector)?)
            }
            (_, Source::Virtual(rate)) => Place::Timer(rate.interval()),
            _ => Place::Elsewhere,
        };
        let name = match &place {
            Place::Crtc(crtc) => Some(crtc.to_string()),
            Place::Spot(spot) => spot.output.clone(),
            Place::Timer(_) | Place::Elsewhere => None,
        };
        Ok(Target { kind, name, place })
    }

    /// `None` for a source whose samples come through the inlet.
    pub fn open(&mut self, target: &Target) -> Result<Option<Tap>, String> {
        if target.kind == SourceKind::Choreographer {
            self.choreographer = Some(Choreographer::start(self.inlet.clone())?);
        }
        Ok(match &target.place {
            Place::Crtc(crtc) => Some(Tap::Drm(self.cards.tap(crtc)?)),
            Place::Spot(spot) => Some(Tap::X11(self.server.tap(spot)?)),
            Place::Timer(period) => Some(Tap::Timer(TimerTap::open(*period)?)),
            Place::Elsewhere => None,
        })
    }

    /// The vblank thread closes its own tap; this ends what runs elsewhere.
    pub fn close_all_but(&mut self, activity: Activity) {
        if activity != Activity::Following(SourceKind::Choreographer) {
            self.choreographer = None;
        }
    }
}
