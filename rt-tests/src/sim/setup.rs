//! Everything that a run depends on.

use crate::guest::{Shape, Stall, Work};
use crate::latch_point::LatchModel;
use rand::{SeedableRng, rngs::SmallRng};
use vpace_uapi::client::Prefer;
use vpace_uapi::latch::Hold;
use vpace_uapi::{Cap, Generation, Instant, PresentMode, Rate, Span, even_divisor};

#[derive(Clone, Debug)]
pub struct Setup {
    pub refresh_hz: f64,
    pub cap: Cap,
    pub game: Game,
    pub compositor: Compositor,
    pub shim: Shim,
    /// What happens, at how many seconds into the run; in order.
    pub script: Vec<(f64, Change)>,
    /// The share of frames that a stall of 1 to 8 ms hits, and of paints, and of fence times.
    pub stalls: f64,
    pub seconds: f64,
    /// Scoring starts this many seconds in.
    pub warm_up: f64,
    pub seed: u64,
}

#[derive(Clone, Debug)]
pub struct Game {
    pub shape: Shape,
    pub work: Work,
    pub hitch: Option<Stall>,
    pub mode: PresentMode,
    pub images: u32,
    pub limiter: Limiter,
    /// Of each frame's cost, unless the game is serial.
    pub gpu_share: f64,
    /// A native game reads input as its present returns, and does this share of its CPU work before
    /// the acquire. `None` reads input after the acquire.
    pub before_acquire: Option<f64>,
    /// The threads on which a native game acquires, and presents.
    pub threads: [usize; 2],
    /// A translator waits for presents while it believes in FIFO.
    pub present_waits: bool,
    /// How many presents a translator lets be unfinished when its game begins a frame.
    pub frame_latency: usize,
    /// It has Reflex on.
    pub markers: bool,
    /// For [`Shape::PresentWait`]: how many presents back it waits for.
    pub wait_lag: usize,
    /// It retries an acquire that times out.
    pub timeout: Option<Span>,
    /// Its present returns once the GPU has finished the frame, as some drivers' swap does.
    pub present_blocks: bool,
    /// The shim's fences are answered.
    pub fences: bool,
    /// Frames between new swapchains.
    pub remake_every: Option<usize>,
    /// A frame generator, and its multiplier.
    pub generator: Option<(Generator, usize)>,
}

/// The images that one inside the game adds are frames of the trace, which cost next to nothing. Each
/// group's first has the game's work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Generator {
    /// It presents on the game's thread.
    Inside,
    /// The same, with the frame's id in a marker before each present, as through vkd3d-proton.
    Marked,
    /// It presents on a thread of its own, while the game works on its next frame.
    Threaded,
    /// A layer below the shim, as lsfg-vk: it adds images to the swapchain and to each present, and
    /// makes them all FIFO.
    Below,
}

impl Game {
    /// How many presents the shim sees for each frame that the game draws.
    pub fn presents_a_frame(&self) -> usize {
        (self.generator.filter(|it| it.0 != Generator::Below)).map_or(1, |it| it.1)
    }

    pub(super) fn multiplier_below(&self) -> Option<usize> {
        (self.generator.filter(|it| it.0 == Generator::Below)).map(|it| it.1)
    }
}

/// The game's own.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Limiter {
    None,
    /// A plain one, which sleeps before the game reads input, on its own clock.
    Clock(Span),
    /// The same in a native game, but it sleeps before the present, as MangoHud's `early` does.
    Early(Span),
    /// It knows the grid, and starts `advance` before every n-th vblank.
    Floor {
        vblanks: u32,
        advance: Span,
    },
}

impl Limiter {
    pub fn at(fps: f64) -> Self {
        Self::Clock(Span::from_hz(fps))
    }

    pub(super) fn interval(self, period: Span) -> Option<Span> {
        match self {
            Self::None => None,
            Self::Clock(interval) | Self::Early(interval) => Some(interval),
            Self::Floor { vblanks, .. } => Some(period * vblanks.into()),
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Compositor {
    pub latch: LatchModel,
    /// It announces a divisor limiter.
    pub limiter: bool,
    /// This needs the limiter.
    pub hold: Hold,
    pub feedback: Feedback,
    /// The daemon has only that feedback, whose sequence number counts frames, not vblanks.
    pub counts_frames: bool,
    /// A third of acquires wait up to this long for an image, even if one is free.
    pub image_wait: Span,
}

#[derive(Clone, Copy, Debug)]
pub struct Shim {
    pub aim: bool,
    pub prefer: Prefer,
    /// The cap picks itself.
    pub auto_cap: bool,
    /// DXVK is shown only FIFO modes, with or without a cap.
    pub levers: bool,
    /// The swapchain cannot change its mode.
    pub pinned: bool,
    pub container_mode: Option<PresentMode>,
    /// How late each of its sleeps ends.
    pub wakes_late: Span,
    /// Fixes the daemon's stamp lead.
    pub lead: Option<Span>,
    /// The cap comes from the game's environment, until [`Change::DaemonStarts`].
    pub late_daemon: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Feedback {
    Honest,
    /// The platform has none. It is stock gamescope if the latch is [`LatchModel::Moving`].
    Absent,
    Silent,
    Delayed(Span),
    /// Each pair of words arrives swapped.
    Swapped,
    /// Times that are up to 100 ms off.
    Nonsense,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Screen {
    Lit,
    /// Commits are dropped, and the source ticks once a second, as an X server's does.
    Blank,
    /// The vblanks go on, but the game's window is not painted, so FIFO never moves.
    Hidden,
    Variable,
}

#[derive(Clone, Debug)]
pub enum Change {
    Cap(Cap),
    Generation(Generation),
    RefreshHz(f64),
    Screen(Screen),
    /// Moves the published anchor by this share of a period.
    PushAnchor(f64),
    Work(Work),
    Habit(fn(&mut Game)),
    Feedback(Feedback),
    /// A trial hands the cap to its plain limiter, at this phase, or takes it back.
    Plain(Option<u8>),
    DaemonStarts,
    DaemonDies,
}

impl Setup {
    /// When every run starts. Time cannot go below zero, so it is well above.
    pub(super) const EPOCH: Instant = Instant::from_ns(100_000_000_000);

    /// A serial mailbox game on a compositor that latches as gamescope does, and gives no help.
    pub fn new(cap_fps: f64, refresh_hz: f64, work: Work) -> Self {
        Self {
            refresh_hz,
            cap: Rate::from_hz(cap_fps).map_or(Cap::Off, Cap::Rate),
            game: Game {
                shape: Shape::Serial,
                work,
                hitch: None,
                mode: PresentMode::Mailbox,
                images: 4,
                limiter: Limiter::None,
                gpu_share: 0.5,
                before_acquire: None,
                threads: [0; 2],
                present_waits: true,
                frame_latency: 2,
                markers: false,
                wait_lag: 0,
                timeout: None,
                present_blocks: false,
                fences: true,
                remake_every: None,
                generator: None,
            },
            compositor: Compositor {
                latch: LatchModel::Moving,
                limiter: false,
                hold: Hold::OFF,
                feedback: Feedback::Honest,
                counts_frames: false,
                image_wait: Span::ZERO,
            },
            shim: Shim {
                aim: true,
                prefer: Prefer::Balanced,
                auto_cap: false,
                levers: true,
                pinned: false,
                container_mode: None,
                wakes_late: Span::from_us(20),
                lead: None,
                late_daemon: false,
            },
            script: Vec::new(),
            stalls: 0.0,
            seconds: 62.0,
            warm_up: 2.0,
            seed: 1,
        }
    }

    pub fn with(mut self, change: impl FnOnce(&mut Self)) -> Self {
        change(&mut self);
        self
    }

    /// The same game under a limiter that sleeps after each present, over whole beats against the
    /// display. `None` with no cap.
    pub fn sleeping_after_present(&self) -> Option<Self> {
        let fps = self.cap.interval(Some(self.period()))?.as_hz();
        let beat_hz = (self.refresh_hz - (self.refresh_hz / fps).round() * fps).abs();
        let beats = ((self.seconds - self.warm_up) * beat_hz).round();
        Some(self.clone().with(|peer| {
            (peer.cap, peer.game.limiter) = (Cap::Off, Limiter::at(fps));
            if beats >= 1.0 {
                peer.seconds = peer.warm_up + beats / beat_hz;
            }
        }))
    }

    /// The same game, told the grid and how its costs are spread. `None` unless the cap divides the
    /// display's rate.
    pub fn floor(&self) -> Option<Self> {
        let period = self.period();
        let vblanks = even_divisor(self.cap.interval(Some(period))?, period, None)?;
        let advance = self.compositor.latch.longest_lead(period) + self.game.work.allowance();
        let limiter = Limiter::Floor { vblanks, advance };
        Some((self.clone()).with(|it| (it.cap, it.game.limiter) = (Cap::Off, limiter)))
    }

    pub fn period(&self) -> Span {
        Span::from_hz(self.refresh_hz)
    }

    pub fn instant(seconds: f64) -> Instant {
        Self::EPOCH + Span::from_ms_f64(seconds * 1e3)
    }

    /// Each part draws from a stream of its own, so that changing one leaves the others' luck alone.
    pub(super) fn random(&self, stream: u64) -> SmallRng {
        SmallRng::seed_from_u64(self.seed.wrapping_mul(16).wrapping_add(stream))
    }
}

/// What a stall adds, which is usually nothing.
pub(super) fn stall(share: f64, random: &mut impl rand::Rng) -> Span {
    match random.random_bool(share) {
        true => Span::from_ms_f64(random.random_range(1.0..8.0)),
        false => Span::ZERO,
    }
}
