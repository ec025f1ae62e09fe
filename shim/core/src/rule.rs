//! The mode table: which present mode is declared, and which rate is to be held.

use crate::plan::Settings;
use vpace_uapi::census::ModeSource::{self, CapCompat, CapRate, Env, Guest};
use vpace_uapi::census::Route;
use vpace_uapi::client::Prefer;
use vpace_uapi::{Cap, Instant, Limiter, PresentMode, Rate, Record, Span, VsyncNote};
use vpace_uapi::{even_divisor, limiter_divisor};

/// The rows of the table in `docs/reference/status.md`, under their numbers there.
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
pub(crate) type Choice = (PresentMode, ModeSource);

/// What a shim has heard besides the page and the game's calls.
#[derive(Clone, Copy, Debug, Default)]
pub struct Asks {
    /// The game has Reflex or Anti-Lag on. If they are the driver's, that minds the GPU's queue.
    pub low_latency: bool,
    pub in_driver: bool,
    /// The game's own cap, where it gives the shim one, and one that the daemon has for it alone.
    pub own_cap: Option<Span>,
    pub ceiling: Option<Cap>,
    /// The player has started a frame log.
    pub logged: bool,
    /// Another window that the same thread draws does the waiting.
    pub is_led: bool,
    /// The game presents generated images beside its own.
    pub(crate) generates: bool,
    pub(crate) before: Option<Target>,
}

/// Whether the display's vblanks hold back a swapchain in this mode.
pub(crate) fn waits_for_vblank(mode: PresentMode) -> bool {
    matches!(mode, PresentMode::Fifo | PresentMode::Relaxed)
}

/// The rate to hold, and how it stands to the display's.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    /// What the census prints; `None` where the rate is a share of the display's, with no cap.
    pub rate: Option<Rate>,
    pub interval: Span,
    /// The cap is every n-th vblank.
    pub divisor: Option<u32>,
    pub above_display: bool,
    /// Vblanks between FIFO's commits, and whether that holds the cap.
    pub fifo_divisor: u32,
    pub held_by_fifo: bool,
}

impl Target {
    /// `otherwise` is how many vblanks a frame is to have if there is no cap.
    fn new(page: &Record, cap: Cap, otherwise: Option<u32>, before: Option<Self>) -> Option<Self> {
        let (period, capped) = (page.period(), page.interval_of(cap));
        let interval = capped.or_else(|| Cap::RefreshOver(otherwise?).interval(period))?;
        let was = before.and_then(|target| target.divisor);
        let divisor = period.and_then(|period| even_divisor(interval, period, was));
        let above_display = divisor.is_none() && period.is_some_and(|period| interval < period);
        let fifo_divisor = match (page.limiter, period) {
            (Limiter::Engaged { target_fps }, Some(period)) => limiter_divisor(period, target_fps),
            _ => 1,
        };
        // A cap that follows the display would print a new census line at each refinement of the fit.
        let is_near = |rate: &Rate| (rate.interval().ratio(interval) - 1.0).abs() < 0.002;
        let rate = match (cap, before.and_then(|it| it.rate).filter(is_near)) {
            (Cap::Rate(rate), _) | (_, Some(rate)) => rate,
            _ => Rate::nearest(interval),
        };
        Some(Self {
            rate: capped.map(|_| rate),
            interval,
            divisor,
            above_display,
            fifo_divisor,
            held_by_fifo: above_display || divisor == Some(1) || divisor == Some(fifo_divisor),
        })
    }
}

/// The row that fits, before it is known whether the swapchain can take its mode.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Ruling {
    pub row: Row,
    /// Best first: the row's, the container's, the game's.
    pub choices: [Choice; 3],
    pub route: Route,
    pub target: Option<Target>,
    /// Present only if it is fresh and has a stamp lead.
    pub note: Option<VsyncNote>,
}

pub(crate) fn rule(
    now: Instant,
    page: &Record,
    env: &Settings,
    mode: PresentMode,
    asks: Asks,
) -> Ruling {
    use PresentMode::{Fifo, Mailbox};
    let container = page.container_mode.or(env.container_mode);
    let container = container.or(env.driver_mode).filter(|_| !env.observe);
    // A running daemon takes a note off the page as it expires.
    let daemon_has_stopped = page.note.is_some() && page.note_at(now).is_none();
    let route = match daemon_has_stopped || page.limiter == Limiter::Absent {
        true => Route::Direct,
        false => Route::Gamescope,
    };
    let own = asks.own_cap.map(|own| Cap::Rate(Rate::nearest(own)));
    let caps = [own, asks.ceiling, page.cap.or(env.cap)]
        .into_iter()
        .flatten();
    let cap = (caps.max_by_key(|&cap| page.interval_of(cap))).unwrap_or(Cap::Off);
    let note = page.note_at(now).filter(|note| note.stamp_lead.is_some());
    // FIFO stops a game for as long as its window is hidden, so only one with VSync on gets it.
    let takes_fifo = waits_for_vblank(mode);
    let multiplier = page.generation.multiplier();
    let prefer = page.prefer.unwrap_or(env.prefer);
    // With no cap, VSync fills a queue. Frames that are aimed at every vblank leave it empty.
    let empties_queue = (asks.low_latency || prefer == Prefer::Latency)
        && (takes_fifo || container == Some(Fifo))
        && (cap, multiplier, asks.generates) == (Cap::Off, None, false)
        && note.is_some();
    let guest = (mode, Guest);
    let container = container.filter(|&mode| mode == Fifo || !empties_queue);
    let usual = container.map_or(guest, |mode| (mode, Env));
    let otherwise = multiplier.or(empties_queue.then_some(1));
    let target = Target::new(page, cap, otherwise, asks.before).filter(|_| !env.observe);
    let (row, wanted) = match target {
        None if env.observe => (Row::Observing, guest),
        // In mailbox, images that come back to back would replace one another.
        Some(_) if asks.generates => (Row::Generation, usual),
        _ if multiplier.is_some() => (Row::Generation, (Mailbox, usual.1)),
        None if container != Some(Fifo) && takes_fifo => (Row::GamesVsync, guest),
        None => (Row::Uncapped, usual),
        Some(it) if usual.0 == Fifo && it.held_by_fifo => (Row::FifoGivesCap, usual),
        Some(_) if note.is_none() => match route {
            Route::Gamescope if usual.0 == Fifo => (Row::LimiterUntilGrid, usual),
            Route::Gamescope if takes_fifo => (Row::LimiterUntilGrid, (Fifo, CapCompat)),
            _ => (Row::NoGrid, usual),
        },
        Some(it) if it.divisor == Some(1) && takes_fifo && !page.hold => {
            (Row::AtDisplayRate, (Fifo, CapRate))
        }
        Some(it) if !it.above_display => (Row::OnGrid, usual),
        Some(_) => (Row::AboveDisplayRate, usual),
    };
    Ruling {
        row,
        choices: [wanted, usual, guest],
        route,
        target,
        note,
    }
}
