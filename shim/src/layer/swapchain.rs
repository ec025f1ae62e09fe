//! What the layer keeps for one swapchain, from its making to its end.

use super::coast::{Coast, Passed};
use super::commits::Commits;
use super::device::Device;
use super::display_timing::DisplayTiming;
use super::loader::contain;
use super::ready::ReadyFences;
use super::registry::Registry;
use super::surface::Surface;
use super::wayland::Presentation;
use crate::link::{Link, Notice, Outbox, PageReader, Window};
use crate::options::OPTIONS;
use crate::pacing::{Abilities, ModeSet, Pacer, Plan};
use crate::sleeper::Sleeper;
use ash::vk::{self, Handle};
use std::sync::atomic::AtomicBool;
use std::sync::{Arc, Mutex, PoisonError};
use vpace_uapi::census::Pacing;
use vpace_uapi::message::WindowSystem;
use vpace_uapi::os::{now, sleep_until};
use vpace_uapi::{Fate, Instant, PresentMode, Span};

/// A long hold rereads the page this often, so that with a late wake-up a new cap still ends it
/// within 50 ms.
const REREAD: Span = Span::from_ms(40);
/// A release this little beyond a reread is slept to directly: the reread could overshoot it.
const REREAD_SLACK: Span = Span::from_ms(5);
/// How often the daemon gets fresh counters.
const CENSUS_EVERY: Span = Span::from_ms(200);

static BROKEN: Notice = Notice::new("a fault in the layer has turned pacing off for one swapchain");
static NO_FENCES: Notice =
    Notice::new("cannot time the GPU's work, so frames are aimed by their presents");

static SWAPCHAINS: Registry<Swapchain> = Registry::new();
/// What the last swapchain to go has left for one made without `oldSwapchain`.
static UNCLAIMED: Mutex<Option<Heritage>> = Mutex::new(None);

/// This and [`State`] begin with all that a coasting frame touches, so that it misses few caches.
#[repr(C)]
pub struct Swapchain {
    pub device: Arc<Device>,
    surface: Arc<Surface>,
    /// The layer made it with a list of modes, so a present may name one of those.
    pub lists_modes: bool,
    /// The last present found no cap, so an acquire need not look for one. It guards no other memory.
    pub uncapped: AtomicBool,
    state: Mutex<State>,
    /// Apart from `state`, because games wait for presents on another thread.
    pub commits: Commits,
}

#[repr(C)]
pub struct State {
    pub page: PageReader,
    pub coast: Coast,
    pub pacer: Pacer,
    pub outbox: Outbox,
    pub sleeper: Sleeper,
    pub fences: Option<ReadyFences>,
    pub wayland: Option<Presentation>,
    pub timing: Option<DisplayTiming>,
    /// The mode that the driver was last given.
    pub declared: PresentMode,
    pub created: PresentMode,
    lineage: u32,
    has_heir: bool,
    reported: Option<(Instant, Pacing)>,
}

/// What lets the cap bind, and the counters run on, across a new swapchain.
struct Heritage {
    pacer: Box<Pacer>,
    lineage: u32,
}

pub struct Birth {
    pub handle: vk::SwapchainKHR,
    pub surface: Arc<Surface>,
    pub wayland: Option<Presentation>,
    pub old: Option<Arc<Swapchain>>,
    pub requested: PresentMode,
    pub plan: Plan,
    pub switchable: Option<ModeSet>,
}

pub fn find(device_key: usize, handle: vk::SwapchainKHR) -> Option<Arc<Swapchain>> {
    SWAPCHAINS.get((device_key, handle.as_raw()))
}

pub fn close(device_key: usize, handle: vk::SwapchainKHR) -> Option<()> {
    let swapchain = SWAPCHAINS.remove((device_key, handle.as_raw()))?;
    swapchain.with(|state| state.collect(now()));
    swapchain.surface.return_feedback(swapchain.finish());
    Some(())
}

/// For swapchains that a game leaves in a device that it destroys: their threads must stop, but
/// their display may be closed already.
pub fn abandon_all(device: &Device) {
    for swapchain in SWAPCHAINS.remove_owned_by(device.key) {
        std::mem::forget(swapchain.finish());
    }
}

impl Swapchain {
    pub fn open(device: Arc<Device>, link: &Link, birth: Birth) {
        let timing = (device.display_timing && birth.wayland.is_none())
            .then(|| DisplayTiming::new(device.clone(), birth.handle));
        let feedback = birth.wayland.is_some() || timing.is_some();
        let outbox = link.open(Window {
            // gamescope has an X server of its own, whose window ids mean nothing on the daemon's.
            system: match OPTIONS.settings.under_gamescope {
                true => WindowSystem::Other,
                false => birth.surface.system,
            },
            x11_id: birth.surface.x11_id,
            feedback,
        });
        let fences = ReadyFences::new(&device);
        if fences.is_none() {
            link.say(&NO_FENCES);
        }
        let abilities = Abilities {
            switchable: birth.switchable.unwrap_or(ModeSet::only(birth.plan.mode)),
            feedback,
        };
        let mut state = State {
            pacer: Pacer::new(&OPTIONS.settings, birth.requested, birth.plan, abilities),
            coast: Coast::default(),
            page: link.reader(),
            lineage: outbox.swapchain(),
            outbox,
            sleeper: Sleeper::default(),
            fences,
            wayland: birth.wayland,
            timing,
            declared: birth.plan.mode,
            created: birth.plan.mode,
            has_heir: false,
            reported: None,
        };
        let heritage = match birth.old {
            Some(old) => old.with(State::bequeath).flatten(),
            None => UNCLAIMED
                .lock()
                .ok()
                .and_then(|mut unclaimed| unclaimed.take()),
        };
        if let Some(heritage) = heritage {
            state.inherit(&heritage);
        }
        let key = (device.key, birth.handle.as_raw());
        let swapchain = Self {
            device,
            surface: birth.surface,
            lists_modes: birth.switchable.is_some(),
            commits: Commits::default(),
            uncapped: AtomicBool::new(false),
            state: Mutex::new(state),
        };
        SWAPCHAINS.insert(key, Arc::new(swapchain));
    }

    pub fn is_on_wayland(&self) -> bool {
        self.surface.system == WindowSystem::Wayland
    }

    /// Runs `work` on the state. After a panic in one, this and every later call gives `None`.
    pub fn with<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        self.coasting(|state| {
            state.catch_up();
            work(state)
        })
    }

    pub fn note(&self, event: Passed) {
        self.coasting(|state| {
            if !state.coast.defer(event) {
                state.catch_up();
                state.tell(event);
            }
        });
    }

    /// As [`Self::with`], but the pacer may be some frames behind.
    pub fn coasting<T>(&self, work: impl FnOnce(&mut State) -> T) -> Option<T> {
        contain(|| match self.state.lock() {
            Ok(mut state) => Some(work(&mut state)),
            Err(poisoned) => {
                poisoned.into_inner().outbox.say(&BROKEN);
                None
            }
        })
    }

    /// Sleeps to exactly `target`, or to `limit` or the next reread of the page if that is sooner.
    pub fn wait_within(&self, target: Instant, limit: Instant) {
        let reread = now() + REREAD;
        if target > limit.min(reread + REREAD_SLACK) {
            return sleep_until(limit.min(reread));
        }
        let mut sleeper = self.with(|state| state.sleeper).unwrap_or_default();
        sleeper.wait_until(target);
        self.with(|state| state.sleeper = sleeper);
    }

    pub fn give_up_feedback(&self) -> Option<Presentation> {
        self.with(|state| state.collect(now()));
        self.state
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .wayland
            .take()
    }

    /// Stops all use of the device, reports what is left, and hands the schedule on.
    fn finish(&self) -> Option<Presentation> {
        self.commits.close();
        let (fences, wayland) = {
            let mut state = self.state.lock().unwrap_or_else(PoisonError::into_inner);
            (state.fences.take(), state.wayland.take())
        };
        drop(fences);
        let heritage = self.with(|state| {
            state.report(Instant::NEVER);
            state.bequeath()
        });
        if let Some(heritage) = heritage.flatten() {
            // A game may make the new swapchain, on a new surface, before it destroys the old.
            let claimed = SWAPCHAINS
                .all()
                .any(|heir| heir.with(|heir| heir.inherit(&heritage)) == Some(true));
            if let (false, Ok(mut unclaimed)) = (claimed, UNCLAIMED.lock()) {
                *unclaimed = Some(heritage);
            }
        }
        wayland
    }
}

impl State {
    /// Gives the pacer what has been learnt of earlier frames. Never blocks.
    pub fn collect(&mut self, now: Instant) {
        let Self { pacer, coast, .. } = self;
        if let Some(fences) = &mut self.fences {
            fences.collect(|frame, at| pacer.ready(frame, at));
        }
        let heard = |frame, fate| {
            pacer.fate(now, frame, fate);
            coast.heard(now, fate);
        };
        match (&mut self.wayland, &mut self.timing) {
            (Some(wayland), _) => wayland.collect(heard),
            (None, Some(timing)) => timing.collect(heard),
            (None, None) => coast.heard(now, Fate::Unknown),
        }
    }

    fn catch_up(&mut self) {
        while let Some(event) = self.coast.take() {
            self.tell(event);
        }
    }

    #[inline(never)]
    fn tell(&mut self, event: Passed) {
        match event {
            Passed::Granted { at, image } => self.pacer.granted(at, image),
            Passed::Presented { at, image } => {
                self.pacer.passed(at, image);
                self.report(at);
            }
        }
    }

    /// Passes finished frames, and the census when it is due, to the helper thread.
    pub fn report(&mut self, now: Instant) {
        while let Some(frame) = self.pacer.take_finished(now) {
            self.outbox.frame(frame);
        }
        if let Some(census) = self.pacer.census()
            && self
                .reported
                .is_none_or(|(at, pacing)| pacing != census.pacing || now - at >= CENSUS_EVERY)
        {
            self.reported = Some((now, census.pacing));
            self.outbox.census(self.lineage, census);
        }
    }

    /// Only once: a retired swapchain's schedule is older than its heir's.
    fn bequeath(&mut self) -> Option<Heritage> {
        (!std::mem::replace(&mut self.has_heir, true)).then(|| Heritage {
            pacer: Box::new(self.pacer.clone()),
            lineage: self.lineage,
        })
    }

    /// False if this swapchain has a past of its own.
    fn inherit(&mut self, heritage: &Heritage) -> bool {
        let blank = self.lineage == self.outbox.swapchain() && self.reported.is_none();
        if blank {
            self.pacer.inherit(&heritage.pacer);
            self.lineage = heritage.lineage;
        }
        blank
    }
}
