//! Builds a daemon: its page, its rings and its four threads.

use crate::control::{Control, Listener, Pipeline};
use crate::host::check_cap;
use crate::log::{Level, Sink, logger};
use crate::publish::{Composer, Probe, PublishThread, Settings};
use crate::rt::{Bell, Grant, Locks, Placement, RtThread, Worker, ring};
use crate::source::{Inlet, Scout};
use crate::vblank::{Outlet, VblankThread};
use crate::{DaemonStatus, Error, Options};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use vpace_uapi::os::{Mapping, now};
use vpace_uapi::page::Writer;

/// A quarter of a second at 1000 Hz.
const SAMPLES: usize = 256;
const ORDERS: usize = 8;
const REPORTS: usize = 32;

#[cfg(not(target_os = "android"))]
const HOW_TO_GRANT: &str = "grant it with `sudo setcap cap_sys_nice=ep` on vpace-daemon, \
                            or with an rtprio limit in /etc/security/limits.conf";
#[cfg(target_os = "android")]
const HOW_TO_GRANT: &str = "Android grants it only to system services";

/// The control thread, which owns the others and ends them when it ends.
#[derive(Debug)]
pub struct Daemon {
    _control: Worker,
}

/// In the order in which they end.
pub struct Threads {
    pub scout: Scout,
    vblank: RtThread,
    publish: RtThread,
    locks: Locks,
}

impl Daemon {
    pub fn start(options: &Options, probe: Option<Probe>) -> Result<Self, Error> {
        check_cap(options.cap)?;
        let listener = Listener::bind(&options.address)?;
        let settings = Settings {
            cap: options.cap,
            container_mode: options.container_mode,
            ..Settings::default()
        };
        let pipeline = build(options, settings, probe)?;
        let about = describe(options, &pipeline.threads);
        let mut log = Sink::new(options.log_level);
        if !about.realtime {
            let lack = "real-time priority (SCHED_FIFO) is not permitted";
            if options.require_realtime {
                return Err(Error::Realtime(format!("{lack}: {HOW_TO_GRANT}")));
            }
            let nice = about.nice.unwrap_or_default();
            let line = format!("{lack}, so the daemon runs at nice {nice}: {HOW_TO_GRANT}");
            log.say(Level::Warn, line);
        }
        let (ending, end) = ending(&pipeline.control_bell);
        let control = Control::new(options, listener, pipeline, settings, about, log);
        let control = Worker::spawn("vpace-control", move || control.run(&ending), end)
            .map_err(Error::system("start a thread"))?;
        Ok(Self { _control: control })
    }
}

/// A flag, and a function that sets it and wakes the thread that reads it.
fn ending(bell: &Bell) -> (Arc<AtomicBool>, impl Fn() + Send + Sync + use<>) {
    let (flag, bell) = (Arc::new(AtomicBool::new(false)), bell.clone());
    (flag.clone(), move || {
        flag.store(true, Relaxed);
        bell.ring();
    })
}

fn build(options: &Options, settings: Settings, probe: Option<Probe>) -> Result<Pipeline, Error> {
    let placement = Placement::new(options.priority, options.cpu)?;
    let mut composer = Composer::new(settings, options.fixed_lead()?);
    let bell = || Bell::new().map_err(Error::system("make an eventfd"));
    let (vblank_bell, publish_bell, control_bell) = (bell()?, bell()?, bell()?);

    let mut locks = Locks::default();
    let (mapping, page_fd) = Mapping::create().map_err(Error::system("make the page"))?;
    locks.lock(&*mapping);
    let mut writer = Writer::new(mapping);
    writer.publish(&composer.record(now()));
    let page =
        (page_fd.try_clone().and_then(Mapping::open)).map_err(Error::system("map the page"))?;

    let (order_sender, orders) = ring(ORDERS, &mut locks);
    let (fed_sender, fed) = ring(SAMPLES, &mut locks);
    let (reading_sender, readings) = ring(SAMPLES, &mut locks);
    let (command_sender, commands) = ring(SAMPLES, &mut locks);
    let (report_sender, reports) = ring(REPORTS, &mut locks);
    let (vblank_logger, vblank_log) = logger(options.log_level, &mut locks);
    let (publish_logger, publish_log) = logger(options.log_level, &mut locks);
    let dropped_samples = [
        fed_sender.dropped(),
        reading_sender.dropped(),
        command_sender.dropped(),
    ];

    let (vblank_ending, end_vblank) = ending(&vblank_bell);
    let mut vblank = VblankThread {
        bell: vblank_bell.clone(),
        ending: vblank_ending,
        orders,
        fed,
        outlet: Outlet::new(reading_sender, publish_bell.clone(), vblank_logger),
        control_bell: control_bell.clone(),
    };
    let vblank = RtThread::spawn("vpace-vblank", placement, move || vblank.run(), end_vblank)
        .map_err(Error::system("start a thread"))?;

    let (publish_ending, end_publish) = ending(&publish_bell);
    let mut publish = PublishThread {
        bell: publish_bell.clone(),
        ending: publish_ending,
        readings,
        commands,
        reports: report_sender,
        control_bell: control_bell.clone(),
        logger: publish_logger,
        page: writer,
        composer,
        probe,
    };
    let below = placement.below(&vblank.grant());
    let publish = RtThread::spawn("vpace-publish", below, move || publish.run(), end_publish)
        .map_err(Error::system("start a thread"))?;
    // Last, as it is the largest: under a small limit the rest still fits.
    locks.lock_code();

    let inlet = Inlet::new(fed_sender, vblank_bell.clone());
    let scout = Scout::start(options, order_sender, vblank_bell, inlet.clone())?;
    Ok(Pipeline {
        control_bell,
        publish_bell,
        commands: command_sender,
        reports,
        inlet,
        logs: [vblank_log, publish_log],
        dropped_samples,
        page,
        page_fd,
        threads: Threads {
            scout,
            vblank,
            publish,
            locks,
        },
    })
}

fn describe(options: &Options, threads: &Threads) -> DaemonStatus {
    let grants @ [vblank, _] = [threads.vblank.grant(), threads.publish.grant()];
    let all = |has: fn(&Grant) -> bool| grants.iter().all(has);
    DaemonStatus {
        pid: std::process::id(),
        version: env!("CARGO_PKG_VERSION").into(),
        address: options.address.to_string(),
        source: options.source.to_string(),
        realtime: all(|grant| grant.priority.is_some()),
        priority: vblank.priority,
        nice: vblank.priority.is_none().then_some(vblank.nice),
        cpu: vblank.cpu,
        memory_locked: threads.locks.complete() && all(|grant| grant.stack_locked),
        paused: false,
    }
}
