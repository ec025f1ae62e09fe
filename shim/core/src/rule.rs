//! The mode table: which present mode is declared, and what holds the cap.

use crate::settings::Settings;
use vpace_uapi::census::{GateKind, ModeSource, Route};
use vpace_uapi::client::Prefer;
use vpace_uapi::{
    Cap, Instant, Limiter, PresentMode, Rate, Record, Span, VsyncNote, even_divisor,
    limiter_divisor,
};

/// The rows of the table in `docs/census.md`, under their numbers there.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Row {
    Observing = 0,
    Generation = 1,
    GamesVsync = 2,
    Uncapped = 3,
    FifoGivesCap = 4,
    LimiterUntilGrid = 5,
    NoGrid = 6,
    AtDisplayRate = 7,
    OnGrid = 8,
    AboveDisplayRate = 9,
}

/// A present mode, and who chose it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Choice {
    pub mode: PresentMode,
    pub source: ModeSource,
}

impl Choice {
    pub fn guest(mode: PresentMode) -> Self {
        let source = ModeSource::Guest;
        Self { mode, source }
    }
}

/// What bears on the table besides the page and the game's present mode.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Asks {
    /// The game's own cap, where it gives the shim one.
    pub cap: Option<Span>,
    /// It has Reflex or Anti-Lag on, the layer's or the driver's.
    pub low_latency: bool,
    /// It presents generated images beside its own.
    pub generates: bool,
}

/// Whether the display's vblanks hold back a swapchain in this mode.
pub(crate) fn waits_for_vblank(mode: PresentMode) -> bool {
    matches!(mode, PresentMode::Fifo | PresentMode::Relaxed)
}

/// The rate to hold, and how it stands to the display's.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Target {
    /// What the census prints; `None` where the rate is a share of the display's, with no cap.
    pub rate: Option<Rate>,
    pub interval: Span,
    /// The cap is every n-th vblank.
    pub divisor: Option<u32>,
    pub above_display: bool,
    /// Vblanks between FIFO commits; `None` while the display's rate is unknown.
    fifo_divisor: Option<u32>,
}

impl Target {
    /// `otherwise` is how many vblanks a frame is to have if there is no cap.
    fn new(
        record: &Record,
        cap: Cap,
        otherwise: Option<u32>,
        before: Option<Self>,
    ) -> Option<Self> {
        let period = record.period();
        let capped = record.interval_of(cap);
        let interval = capped.or_else(|| Cap::RefreshOver(otherwise?).interval(period))?;
        let was = before.and_then(|target| target.divisor);
        let divisor = period.and_then(|period| even_divisor(interval, period, was));
        Some(Self {
            rate: capped.map(|_| printed_rate(cap, interval, before.and_then(|it| it.rate))),
            interval,
            divisor,
            above_display: divisor.is_none() && period.is_some_and(|period| interval < period),
            fifo_divisor: period.map(|period| match record.limiter {
                Limiter::Engaged { target_fps } => limiter_divisor(period, target_fps),
                Limiter::Absent | Limiter::Idle => 1,
            }),
        })
    }

    /// Whether FIFO holds the cap by letting one frame through at every vblank.
    pub fn fills_every_vblank(&self) -> bool {
        self.held_by_fifo() && self.fifo_divisor == Some(1)
    }

    fn held_by_fifo(&self) -> bool {
        self.above_display
            || self.divisor == Some(1)
            || (self.divisor.is_some() && self.divisor == self.fifo_divisor)
    }
}

/// The lower of the player's cap and the game's own.
fn binding_cap(record: &Record, players: Cap, games: Option<Span>) -> Cap {
    (games.filter(|&games| Some(games) > record.interval_of(players)))
        .map_or(players, |games| Cap::Rate(Rate::nearest(games)))
}

/// A cap that follows the display would print a new census line at each refinement of the fit.
fn printed_rate(cap: Cap, interval: Span, before: Option<Rate>) -> Rate {
    match cap {
        Cap::Rate(rate) => rate,
        _ => before
            .filter(|rate| (rate.interval().ratio(interval) - 1.0).abs() < 0.002)
            .unwrap_or_else(|| Rate::nearest(interval)),
    }
}

/// The row that fits, before it is known whether the swapchain can take its mode.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Ruling {
    pub row: Row,
    pub wanted: Choice,
    /// The container's mode, else the game's.
    pub usual: Choice,
    pub route: Route,
    pub target: Option<Target>,
    /// Present only if it is fresh and has a stamp lead.
    pub note: Option<VsyncNote>,
}

impl Ruling {
    pub fn new(
        now: Instant,
        record: &Record,
        settings: &Settings,
        requested: PresentMode,
        asks: Asks,
        before: Option<Target>,
    ) -> Self {
        use PresentMode::{Fifo, Mailbox};
        let guest = Choice::guest(requested);
        let container = (record.container_mode.or(settings.container_mode))
            .or(settings.driver_mode)
            .filter(|_| !settings.observe);
        let choice = |mode, source| Choice { mode, source };
        let mut usual = container.map_or(guest, |mode| choice(mode, ModeSource::Env));
        // A running daemon takes a note off the page as it expires.
        let daemon_has_stopped = record.note.is_some() && record.note_at(now).is_none();
        let route = match record.limiter {
            _ if daemon_has_stopped => Route::Direct,
            Limiter::Absent => Route::Direct,
            Limiter::Idle | Limiter::Engaged { .. } => Route::Gamescope,
        };
        let players_cap = record.cap.or(settings.cap).unwrap_or(Cap::Off);
        let cap = binding_cap(record, players_cap, asks.cap);
        let note = record.note_at(now).filter(|note| note.stamp_lead.is_some());
        // FIFO stops a game for as long as its window is hidden, so only one with VSync on gets it.
        let takes_fifo = waits_for_vblank(requested);
        let multiplier = record.generation.multiplier();
        // With no cap, VSync fills a queue. Frames that are aimed at every vblank leave it empty.
        let prefer = record.prefer.unwrap_or(settings.prefer);
        let empties_queue = (asks.low_latency || prefer == Prefer::Latency)
            && (takes_fifo || container == Some(Fifo))
            && (cap, multiplier) == (Cap::Off, None)
            && !asks.generates
            && note.is_some();
        if empties_queue && container != Some(Fifo) {
            usual = guest;
        }
        let otherwise = multiplier.or(empties_queue.then_some(1));
        let target = Target::new(record, cap, otherwise, before).filter(|_| !settings.observe);
        let (row, wanted) = match target {
            None if settings.observe => (Row::Observing, guest),
            // In mailbox, images that come back to back would replace one another.
            Some(_) if asks.generates => (Row::Generation, usual),
            _ if multiplier.is_some() => (Row::Generation, choice(Mailbox, usual.source)),
            None if container != Some(Fifo) && takes_fifo => (Row::GamesVsync, guest),
            None => (Row::Uncapped, usual),
            Some(target) if usual.mode == Fifo && target.held_by_fifo() => {
                (Row::FifoGivesCap, usual)
            }
            Some(_) if note.is_none() => match route {
                Route::Gamescope if usual.mode == Fifo => (Row::LimiterUntilGrid, usual),
                Route::Gamescope if takes_fifo => {
                    (Row::LimiterUntilGrid, choice(Fifo, ModeSource::CapCompat))
                }
                _ => (Row::NoGrid, usual),
            },
            Some(target) if target.divisor == Some(1) && takes_fifo && !record.hold => {
                (Row::AtDisplayRate, choice(Fifo, ModeSource::CapRate))
            }
            Some(target) if !target.above_display => (Row::OnGrid, usual),
            Some(_) => (Row::AboveDisplayRate, usual),
        };
        Self {
            row,
            wanted,
            usual,
            route,
            target,
            note,
        }
    }

    /// The best of the modes that `available` accepts.
    pub fn choose(
        &self,
        requested: PresentMode,
        available: impl Fn(PresentMode) -> bool,
    ) -> Option<Choice> {
        [self.wanted, self.usual, Choice::guest(requested)]
            .into_iter()
            .find(|choice| available(choice.mode))
    }

    /// Whether back-pressure is left to hold the cap when `declared` is really in force. An
    /// unaimed gate stacked on it would cost frames.
    pub fn relies_on_fifo(&self, declared: PresentMode) -> bool {
        self.row != Row::Generation
            && declared == PresentMode::Fifo
            && (self.target)
                .is_some_and(|target| self.row == Row::LimiterUntilGrid || target.held_by_fifo())
    }

    /// Whether FIFO is known to let frames through faster than the cap, as when a limiter rounds 45
    /// up to 60.
    pub fn fifo_is_too_fast(&self, record: &Record) -> bool {
        let period = (record.note.map(|note| note.vblanks.period())).or(record.nominal_period);
        self.target.zip(period).is_some_and(|(target, period)| {
            let spacing = period * target.fifo_divisor.unwrap_or(1).into();
            !target.held_by_fifo() && spacing < target.interval
        })
    }

    /// The gate that holds the cap where FIFO does not.
    pub fn gate(&self) -> GateKind {
        match self.target {
            None => GateKind::Off,
            Some(target)
                if self.row == Row::Generation || self.note.is_none() || target.above_display =>
            {
                GateKind::Clock
            }
            Some(_) => GateKind::Vsync,
        }
    }
}
