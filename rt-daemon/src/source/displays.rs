//! For each kind of source: finding the game's output, and opening a tap on it.

use super::choreographer::Choreographer;
use super::drm::{Cards, Crtc};
use super::timer::TimerTap;
use super::x11::{Server, Spot};
use super::{Activity, Inlet, Mode, Source, SourceKind, Surface, Tap};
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
                let games_connector = || self.server.xwayland_output(window?)?.output;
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

    /// The mode of the game's output, as far as a card or Xwayland knows it. Neither an X server's
    /// vblanks nor a compositor's feedback can be trusted to tell of variable refresh.
    pub fn mode(&mut self, target: Option<&Target>, surface: Option<Surface>) -> Option<Mode> {
        let spot = match target.map(|target| (target.kind, &target.place)) {
            Some((_, Place::Crtc(crtc))) => return Some(crtc.mode),
            Some((_, Place::Spot(spot))) => Some(spot.clone()),
            Some((SourceKind::Feedback, _)) | None => {
                (surface?.window).and_then(|window| self.server.xwayland_output(window))
            }
            Some(_) => return None,
        };
        let output = || spot.as_ref()?.output.clone();
        match self.cards.find(None, None, output) {
            Ok(crtc) => Some(crtc.mode),
            Err(_) => spot.map(|spot| Mode {
                period: spot.nominal,
                variable: false,
            }),
        }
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
