//! The probe of the real system: for each kind of source, finding the game's output and opening it.

use super::choreographer::Choreographer;
use super::drm::{Cards, Crtc};
use super::selector::{Probe, Surface, Target};
use super::timer::TimerReader;
use super::x11::{Output, Server, View};
use super::{EventQueue, Reader, Source};
use crate::event::{Activity, Mode, SourceKind};
use vpace_uapi::Span;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    Crtc(Crtc),
    Output(Output),
    Window { id: u32, nominal: Span },
    Timer(Span),
    Elsewhere,
}

pub struct System {
    source: Source,
    cards: Cards,
    server: Server,
    under_gamescope: bool,
    choreographer: Option<Choreographer>,
    queue: EventQueue,
    surface: Option<Surface>,
    /// The X server is asked at most once in a look.
    view: Option<Result<View, String>>,
}

impl System {
    pub fn new(source: Source, x11_display: Option<String>, queue: EventQueue) -> Self {
        Self {
            source,
            cards: Cards::default(),
            server: Server::new(x11_display),
            under_gamescope: std::env::var_os("GAMESCOPE_WAYLAND_DISPLAY").is_some(),
            choreographer: None,
            queue,
            surface: None,
            view: None,
        }
    }

    /// The vblank thread closes its own reader; this ends what runs elsewhere.
    pub fn close_all_but(&mut self, activity: Activity) {
        if activity != Activity::Following(SourceKind::Choreographer) {
            self.choreographer = None;
        }
    }

    fn window(&self) -> Option<u32> {
        self.surface?.window
    }

    fn view(&mut self) -> Result<View, String> {
        let window = self.window();
        (self.view.get_or_insert_with(|| self.server.view(window))).clone()
    }

    /// Only where the game is on the X server, since connecting can start one.
    fn games_view(&mut self) -> Option<View> {
        let asked = self.window().is_some() || self.under_gamescope || self.view.is_some();
        asked.then(|| self.view().ok())?
    }

    fn crtc(&mut self) -> Result<Crtc, String> {
        let view = self.games_view().filter(|view| view.window_is_known);
        let (card, connector) = match &self.source {
            Source::Drm { card, connector } => (card.as_deref(), connector.as_deref()),
            _ => (None, None),
        };
        (self.cards).find(card, connector, view.as_ref().map(|it| &it.output.identity))
    }

    fn find_on_x11(&mut self) -> Result<(SourceKind, Option<String>, Place), String> {
        let view = self.view()?;
        let display = self.server.display()?;
        let (name, is_auto) = (view.output.name.clone(), self.source == Source::Auto);
        let has_feedback = self.surface.is_some_and(|surface| surface.feedback);
        let place = match (self.window(), view.output.nominal) {
            (Some(_), _) if !view.window_is_known => {
                return Err(format!("the game's window is not on display {display:?}"));
            }
            _ if !view.output.is_xwaylands => {
                return Ok((SourceKind::X11, name, Place::Output(view.output)));
            }
            _ if is_auto && view.is_gamescope && has_feedback => {
                return Err("gamescope's layer presents past its X server".into());
            }
            (Some(id), Some(nominal)) => Place::Window { id, nominal },
            (Some(_), None) => return Err(format!("display {display:?} names no refresh rate")),
            (None, _) if is_auto => {
                return Err(format!(
                    "display {display:?} is Xwayland, and no game draws on it yet"
                ));
            }
            (None, _) => Place::Elsewhere,
        };
        Ok((SourceKind::Xwayland, name, place))
    }
}

impl Probe for System {
    type Place = Place;
    type Reader = Reader;

    fn begin(&mut self, surface: Option<Surface>) {
        (self.surface, self.view) = (surface, None);
    }

    fn find(&mut self, kind: SourceKind) -> Result<Target<Place>, String> {
        let (kind, name, place) = match (kind, &self.source) {
            (SourceKind::X11, _) => self.find_on_x11()?,
            (SourceKind::Drm, _) => {
                let crtc = self.crtc()?;
                (kind, Some(crtc.to_string()), Place::Crtc(crtc))
            }
            (_, Source::Virtual(rate)) => (kind, None, Place::Timer(rate.interval())),
            _ => (kind, None, Place::Elsewhere),
        };
        let mode = match kind {
            SourceKind::Host | SourceKind::Virtual | SourceKind::Choreographer => None,
            _ => self.mode(),
        };
        Ok(Target {
            kind,
            name,
            mode,
            place,
        })
    }

    /// Neither an X server's vblanks nor a compositor's feedback can be trusted to tell of
    /// variable refresh.
    fn mode(&mut self) -> Option<Mode> {
        let view = self.games_view();
        let on_x11 = self.window().is_some();
        let period = view.as_ref().and_then(|view| view.output.nominal);
        let mode = match (self.crtc(), view) {
            // It speaks of the game's own frames, at whatever rate those are said to come.
            (_, Some(view)) if view.variable_refresh => Mode {
                variable: true,
                ..Mode::default()
            },
            (Ok(crtc), _) => crtc.mode,
            (Err(_), view) => view.map(|_| Mode {
                period,
                ..Mode::default()
            })?,
        };
        Some(Mode { on_x11, ..mode })
    }

    fn open(&mut self, target: &Target<Place>) -> Result<Option<Reader>, String> {
        if target.kind == SourceKind::Choreographer {
            self.choreographer = Some(Choreographer::start(self.queue.clone())?);
        }
        Ok(Some(match target.place {
            Place::Crtc(ref crtc) => Reader::Drm(self.cards.reader(crtc)?),
            Place::Output(ref output) => Reader::X11(self.server.reader(output)?),
            Place::Window { id, nominal } => {
                Reader::Xwayland(self.server.xwayland_reader(id, nominal)?)
            }
            Place::Timer(period) => Reader::Timer(TimerReader::open(period)?),
            Place::Elsewhere => return Ok(None),
        }))
    }
}
