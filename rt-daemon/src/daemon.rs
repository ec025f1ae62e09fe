//! Starts a daemon: its socket, its pipeline, and the control thread that owns them.

use crate::checks::check_cap;
use crate::config::{Config, ConfigWatch};
use crate::control::{Control, Listener, page_settings};
use crate::log::{Level, Sink};
use crate::pipeline::{Threads, build};
use crate::player::Player;
use crate::policy::{Choice, Origin, Policy, Program};
use crate::process::launched_with;
use crate::publish::TimingHook;
use crate::rt::{Grant, Worker};
use crate::{DaemonStatus, Error, Options};
use vpace_uapi::control::Request;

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
        let mut log = Sink::new(options.log_level);
        let watch = options.player_settings.then(ConfigWatch::new);
        let policy = first_policy(options, &mut log);
        let pipeline = build(
            options,
            page_settings(&policy, &options.source.to_string(), false),
            hook,
        )?;
        let about = describe(options, &pipeline.threads);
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
        let end = pipeline.control_wakeup.ender();
        let start = |watch| Player::start(options.clone(), watch, pipeline.control_wakeup.clone());
        let player = (watch.map(start).transpose()).map_err(Error::system("start a thread"))?;
        let control = Control::new(listener, pipeline, policy, player, about, log);
        let control = Worker::spawn("vpace-control", move || control.run(), end)
            .map_err(Error::system("start a thread"))?;
        Ok(Self { _control: control })
    }
}

fn first_policy(options: &Options, log: &mut Sink) -> Policy {
    let mut policy = Policy::default();
    if options.player_settings {
        let say = |it| log.say(Level::Warn, format!("{it:#}; going on without this file"));
        let config = Config::load().map_err(say).unwrap_or_default();
        policy = Policy::new(Some(config), Program::new(None, launched_with));
    }
    let (cap, mode) = (options.cap, options.container_mode);
    let cap = if options.auto_cap {
        Request::SetAutoCap
    } else {
        Request::SetCap { cap }
    };
    for request in [cap, Request::SetContainerMode { mode }] {
        policy.choose(Choice::new(request, Origin::Daemon, Default::default()));
    }
    policy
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
        player_settings: options.player_settings,
    }
}
