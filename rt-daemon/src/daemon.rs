//! Starts a daemon: its socket, its pipeline, and the control thread that owns them.

use crate::checks::check_cap;
use crate::control::{Control, Listener};
use crate::log::{Level, Sink};
use crate::pipeline::{Threads, build, ending};
use crate::publish::{Settings, TimingHook};
use crate::rt::{Grant, Worker};
use crate::{DaemonStatus, Error, Options};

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

impl Daemon {
    pub fn start(options: &Options, hook: Option<TimingHook>) -> Result<Self, Error> {
        check_cap(options.cap)?;
        let listener = Listener::bind(&options.address)?;
        let settings = Settings {
            cap: options.cap_setting().map(|setting| setting.ceiling()),
            auto_cap: options.auto_cap,
            container_mode: options.container_mode,
            ..Settings::default()
        };
        let pipeline = build(options, settings, hook)?;
        let about = describe(options, &pipeline.threads);
        let mut log = Sink::new(options.log_level);
        Options::complaints().for_each(|line| log.say(Level::Warn, line));
        if !about.realtime {
            let lack = "real-time priority (SCHED_FIFO) is not permitted";
            if options.require_realtime {
                return Err(Error::Realtime(format!("{lack}: {HOW_TO_GRANT}")));
            }
            let nice = about.nice.unwrap_or_default();
            let line = format!("{lack}, so the daemon runs at nice {nice}: {HOW_TO_GRANT}");
            log.say(Level::Warn, line);
        }
        let (ending, end) = ending(&pipeline.control_wakeup);
        let control = Control::new(options, listener, pipeline, settings, about, log);
        let control = Worker::spawn("vpace-control", move || control.run(&ending), end)
            .map_err(Error::system("start a thread"))?;
        Ok(Self { _control: control })
    }
}

fn describe(options: &Options, threads: &Threads) -> DaemonStatus {
    let grants @ [vblank, _] = [threads.vblank.grant(), threads.publish.grant()];
    let all = |has: fn(&Grant) -> bool| grants.iter().all(has);
    DaemonStatus {
        uptime_ms: 0,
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
