//! From a source to the page: the select, vblank and publish threads, and the rings between them.

use crate::log::{Message, logger};
use crate::publish::{
    Command, Composer, PageFiles, Pages, PublishThread, Report, Settings, TimingHook,
};
use crate::rt::{DropCount, Locks, Placement, Receiver, RtThread, Sender, Wakeup, ring};
use crate::source::{EventQueue, SelectThread};
use crate::vblank::VblankThread;
use crate::{Error, Options};
use std::sync::{Arc, atomic::AtomicU32};
use vpace_uapi::os::{Mapping, now};

/// A quarter of a second at 1000 Hz.
const SAMPLES: usize = 256;
const SWITCHES: usize = 8;
const REPORTS: usize = 32;

/// The control thread's ends of everything that the other threads use.
pub struct Pipeline {
    pub threads: Threads,
    pub control_wakeup: Wakeup,
    pub publish_wakeup: Wakeup,
    pub commands: Sender<Command>,
    pub reports: Receiver<Report>,
    pub queue: EventQueue,
    pub logs: [Receiver<Message>; 2],
    pub dropped_lines: [DropCount; 2],
    pub dropped_samples: [DropCount; 3],
    pub page: Mapping,
    pub page_files: PageFiles,
}

/// In the order in which they end.
pub struct Threads {
    pub select: SelectThread,
    pub vblank: RtThread,
    pub publish: RtThread,
    pub locks: Locks,
}

pub fn build(
    options: &Options,
    settings: Settings,
    hook: Option<TimingHook>,
) -> Result<Pipeline, Error> {
    let placement = Placement::new(options.priority, options.cpu)?;
    let mut composer = Composer::new(settings, options.fixed_lead()?);
    let wakeup = || Wakeup::new().map_err(Error::system("make an eventfd"));
    let (vblank_wakeup, publish_wakeup, control_wakeup) = (wakeup()?, wakeup()?, wakeup()?);

    let mut locks = Locks::default();
    let (mut pages, page_files) =
        Pages::create(&mut locks).map_err(Error::system("make the page"))?;
    pages.write(&composer.record(now()));
    let page = (page_files.full.try_clone().and_then(Mapping::open))
        .map_err(Error::system("map the page"))?;
    let stride = Arc::new(AtomicU32::new(1));
    locks.lock(&*stride);

    let (switch_sender, switches) = ring(SWITCHES, &mut locks);
    let (fed_sender, fed) = ring(SAMPLES, &mut locks);
    let (reading_sender, readings) = ring(SAMPLES, &mut locks);
    let (command_sender, commands) = ring(SAMPLES, &mut locks);
    let (report_sender, reports) = ring(REPORTS, &mut locks);
    let (vblank_logger, vblank_log) = logger(options.log_level, &mut locks);
    let (publish_logger, publish_log) = logger(options.log_level, &mut locks);
    let dropped_lines = [&vblank_logger, &publish_logger].map(|it| it.sender.dropped());
    let dropped_samples = [
        fed_sender.dropped(),
        reading_sender.dropped(),
        command_sender.dropped(),
    ];

    let end_vblank = vblank_wakeup.ender();
    let mut vblank = VblankThread {
        wakeup: vblank_wakeup.clone(),
        switches,
        fed,
        stride: stride.clone(),
        readings: reading_sender,
        publish_wakeup: publish_wakeup.clone(),
        logger: vblank_logger,
        control_wakeup: control_wakeup.clone(),
    };
    let vblank = RtThread::spawn("vpace-vblank", placement, move || vblank.run(), end_vblank)
        .map_err(Error::system("start a thread"))?;

    let end_publish = publish_wakeup.ender();
    let mut publish = PublishThread {
        wakeup: publish_wakeup.clone(),
        readings,
        commands,
        reports: report_sender,
        control_wakeup: control_wakeup.clone(),
        logger: publish_logger,
        pages,
        stride,
        composer,
        hook,
    };
    let below = placement.below(&vblank.grant());
    let publish = RtThread::spawn("vpace-publish", below, move || publish.run(), end_publish)
        .map_err(Error::system("start a thread"))?;
    // Last, as it is the largest: under a small limit the rest still fits.
    locks.lock_code();

    let queue = EventQueue::new(fed_sender, vblank_wakeup.clone());
    let display = options.x11_display.clone();
    let select = SelectThread::start(
        &options.source,
        display,
        switch_sender,
        vblank_wakeup,
        queue.clone(),
    )?;
    Ok(Pipeline {
        control_wakeup,
        publish_wakeup,
        commands: command_sender,
        reports,
        queue,
        logs: [vblank_log, publish_log],
        dropped_lines,
        dropped_samples,
        page,
        page_files,
        threads: Threads {
            select,
            vblank,
            publish,
            locks,
        },
    })
}
