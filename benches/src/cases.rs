//! The operations that are timed, each as a closure that does it once.

use std::hint::black_box;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::thread::{self, JoinHandle};
use vpace_rt_daemon::Level;
use vpace_rt_daemon::fit::{Fit, Kind, Sample};
use vpace_rt_daemon::internals::{Event, Locks, Message, Run, SourceKind, logger, ring};
use vpace_shim_core::{
    Abilities, Call, FrameLoop, ImageCounts, ModeSet, Outcome, Settings, Step, plan_swapchain,
};
use vpace_uapi::client::{Api, Engine};
use vpace_uapi::latch::{Hold, Latch};
use vpace_uapi::os::Mapping;
use vpace_uapi::page::Writer;
use vpace_uapi::{Grid, Instant, Limiter, PresentMode, Record, Span, VsyncNote};

const PERIOD: Span = Span::from_hz(120.0);

/// Cap 60 on a settled 120 Hz grid, with every field in use.
fn record() -> Record {
    Record {
        note: Grid::new(Instant::default(), PERIOD).map(|vblanks| VsyncNote {
            vblanks,
            stamp_lead: Some(Span::from_ms(2)),
            generation_lead: Span::ZERO,
        }),
        expires: Instant::NEVER,
        nominal_period: Some(PERIOD),
        settled: true,
        cap: "60".parse().ok(),
        container_mode: Some(PresentMode::Mailbox),
        ..Record::default()
    }
}

/// The bare call, through the vDSO, with nothing of ours around it.
#[allow(unsafe_code)]
pub fn clock_gettime() -> impl FnMut() {
    let mut time = std::mem::MaybeUninit::uninit();
    // SAFETY: the pointer is to room for one `timespec`.
    move || _ = unsafe { libc::clock_gettime(libc::CLOCK_MONOTONIC, time.as_mut_ptr()) }
}

fn page() -> (Writer<Mapping>, impl FnMut()) {
    let (mapping, file) = Mapping::create().expect("a page can be made");
    let mut writer = Writer::new(mapping);
    writer.publish(&record());
    let reader = Mapping::open(file).expect("the page is our own");
    (writer, move || _ = black_box(&black_box(&reader).read()))
}

/// Reading and decoding the record, through the read-only mapping that a game has.
pub fn page_read() -> impl FnMut() {
    page().1
}

/// The same while another thread publishes without pause, which no daemon does.
pub fn page_read_against_busy_writer() -> impl FnMut() {
    let (mut writer, mut read) = page();
    let record = record();
    let busy = Busy::start(move || writer.publish(black_box(&record)));
    move || {
        let _keep = &busy;
        read();
    }
}

/// As large as what the vblank thread hands to the publish thread.
fn reading() -> (Run, Event, Instant) {
    let sample = Sample {
        at: Instant::default(),
        sequence: Some(1),
        nominal: Some(PERIOD),
    };
    black_box((Run::FIRST, Event::Sample(sample), sample.at))
}

/// A push and a pop.
pub fn ring_hand_over() -> impl FnMut() {
    let (mut sender, mut receiver) = ring(64, &mut Locks::default());
    move || {
        sender.push(reading());
        black_box(receiver.pop());
    }
}

/// One value from a thread that keeps the ring full.
pub fn ring_hand_over_across_threads() -> impl FnMut() {
    let (mut sender, mut receiver) = ring(64, &mut Locks::default());
    let busy = Busy::start(move || {
        if !sender.push(reading()) {
            thread::yield_now();
        }
    });
    move || {
        let _keep = &busy;
        while black_box(receiver.pop()).is_none() {
            thread::yield_now();
        }
    }
}

/// Storing a message, and taking it out again so that the ring never fills. No text is made.
pub fn log_call() -> impl FnMut() {
    let (mut logger, mut reader) = logger(Some(Level::Info), &mut Locks::default());
    move || {
        logger.log(black_box(Message::Locked {
            kind: SourceKind::Drm,
            period: PERIOD,
        }));
        black_box(reader.drain().next());
    }
}

/// One sample into a fit whose history is full.
pub fn fit_update(hz: f64) -> impl FnMut() {
    let period = Span::from_hz(hz);
    let mut fit = Fit::new(Kind::Vblanks);
    let mut sequence = 0;
    let mut update = move || {
        sequence += 1;
        let noise = Span::from_us(sequence * 37 % 101);
        let at = Instant::default() + period * sequence + noise;
        fit.push(black_box(Sample {
            at,
            sequence: Some(sequence as u64),
            nominal: Some(period),
        }));
        black_box(fit.state(at)).is_ok()
    };
    let locked = (0..20 * hz as u32).filter(|_| update()).count();
    assert!(locked > 19 * hz as usize, "this must time a locked fit");
    move || _ = update()
}

/// One acquire through the rule and the gate: held, admitted at its release, and booked.
pub fn booking() -> impl FnMut() {
    let (record, mode) = (record(), PresentMode::Mailbox);
    let (settings, modes) = (Settings::default(), ModeSet::only(mode));
    let images = ImageCounts {
        requested: 4,
        max: None,
    };
    let mut now = Instant::default() + Span::from_secs(1);
    let plan = plan_swapchain(now, &record, &settings, mode, modes, images);
    let abilities = Abilities {
        switchable: modes,
        feedback: false,
        api: Api::Vulkan,
        engine: Engine::Native,
    };
    let mut frame_loop = FrameLoop::new(&settings, mode, plan, abilities);
    move || {
        let mut call = Call::acquire(0, Instant::NEVER);
        loop {
            match black_box(&mut frame_loop).step(now, black_box(&record), &mut call) {
                Step::WaitUntil(release) => now = release,
                Step::Acquire => call.outcome = Outcome::Image(0),
                Step::Return => break,
                _ => {}
            }
        }
    }
}

/// A commit and a paint, with the hold on. Every seventh vblank gets a second commit and every
/// eleventh none, so that commits are held, carried and collapsed.
pub fn latch_decision() -> impl FnMut() {
    let mut latch = Latch::new(Hold::ON);
    latch.set_limiter(Limiter::Engaged { target_fps: 60 });
    let mut vblank = 0u32;
    move || {
        vblank = vblank.wrapping_add(1);
        for _ in 0..u32::from(!vblank.is_multiple_of(11)) + u32::from(vblank.is_multiple_of(7)) {
            let _ = black_box(latch.commit(vblank, black_box(PresentMode::Mailbox)));
        }
        black_box(black_box(&mut latch).paint());
    }
}

/// A thread that repeats some work until this is dropped.
struct Busy(Arc<AtomicBool>, Option<JoinHandle<()>>);

impl Busy {
    fn start(mut work: impl FnMut() + Send + 'static) -> Self {
        let stop = Arc::new(AtomicBool::new(false));
        let stopped = stop.clone();
        let thread = thread::spawn(move || {
            while !stopped.load(Relaxed) {
                work();
            }
        });
        Self(stop, Some(thread))
    }
}

impl Drop for Busy {
    fn drop(&mut self) {
        self.0.store(true, Relaxed);
        let _ = self.1.take().map(JoinHandle::join);
    }
}
