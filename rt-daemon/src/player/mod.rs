//! The player's settings: `config.toml`, the battery and the keys. What may wait for a disk, a
//! battery or a desktop is done on a thread of its own, so that the control thread never does.

pub mod actions;
pub mod log_file;
pub mod power;

use crate::Options;
use crate::config::ConfigWatch;
use crate::log::{Level, Sink};
use crate::rt::{Wakeup, Worker};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::mpsc::{SyncSender, sync_channel};
use std::time::Duration;
use vpace_uapi::controls::KeyAction;

/// The kernel's own notice of a change does not reach a container.
const POWER_CHECK: Duration = Duration::from_secs(2);
/// More presses than this, waiting to be acted on, are no player's.
const JOBS: usize = 64;

/// What is for the player to see. A host draws it, or not.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Notice {
    /// What a key, a command or `auto` has done.
    Line(String),
    /// The player has asked to open or close the panel of the game with this pid.
    Panel(u32),
    /// The same, for a trial.
    Trial(u32),
}

pub(crate) enum Job {
    Press(KeyAction),
    ShowCap,
    Show(String),
}

enum Message {
    Job(u32, Job),
    WatchPower(bool),
    End,
}

pub(crate) struct Player {
    pub config: ConfigWatch,
    /// Relaxed: the wake-up that follows a store orders it.
    pub on_battery: Arc<AtomicBool>,
    watches_power: bool,
    jobs: SyncSender<Message>,
    _thread: Worker,
}

impl Player {
    pub fn start(options: Options, config: ConfigWatch, control: Wakeup) -> std::io::Result<Self> {
        let ((jobs, queue), on_battery) = (sync_channel(JOBS), Arc::<AtomicBool>::default());
        let (ending, shared) = (jobs.clone(), on_battery.clone());
        let work = move || {
            let (supplies, mut watching) = (power::folder(), false);
            loop {
                match queue.recv_timeout(if watching { POWER_CHECK } else { Duration::MAX }) {
                    Ok(Message::Job(pid, job)) => act(&options, pid, job),
                    Ok(Message::WatchPower(wanted)) => watching = wanted,
                    Ok(Message::End) => return,
                    Err(_) => {}
                }
                let found = watching.then(|| power::on_battery(&supplies)).flatten();
                let unplugged = found == Some(true);
                watching = found.is_some();
                if shared.swap(unplugged, Relaxed) != unplugged {
                    control.wake();
                }
            }
        };
        Ok(Self {
            _thread: Worker::spawn("vpace-player", work, move || _ = ending.send(Message::End))?,
            config,
            on_battery,
            watches_power: false,
            jobs,
        })
    }

    pub fn act(&self, pid: u32, job: Job) {
        let _ = self.jobs.try_send(Message::Job(pid, job));
    }

    pub fn watch_power(&mut self, wanted: bool) {
        if wanted != self.watches_power && self.jobs.try_send(Message::WatchPower(wanted)).is_ok() {
            self.watches_power = wanted;
        }
    }
}

fn act(options: &Options, pid: u32, job: Job) {
    let notice = actions::carry_out(&options.address, pid, job).unwrap_or_else(|failure| {
        Sink::new(options.log_level).say(Level::Warn, format_args!("{failure:#}"));
        Some(Notice::Line(format!("{failure:#}")))
    });
    if let Some((notify, notice)) = options.notify.zip(notice) {
        notify(notice);
    }
}
