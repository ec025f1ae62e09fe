//! How a daemon is started.

use crate::files::xdg;
use crate::player::{Notice, power};
use crate::{Error, Level, Source};
use std::{ops::RangeInclusive, path::Path};
use vpace_uapi::os::Address;
use vpace_uapi::{Cap, CapSetting, PresentMode, Span};

/// Start from [`Options::new`] and set the fields that matter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where to listen; see [`Address::of_session`].
    pub address: Address,
    pub source: Source,
    /// For every game. `None` leaves each game's own settings in charge.
    pub cap: Option<Cap>,
    /// The cap is `auto`, whatever `cap` says.
    pub auto_cap: bool,
    pub container_mode: Option<PresentMode>,
    /// The vblank thread's `SCHED_FIFO` priority. The publish thread runs one below it.
    pub priority: u32,
    /// The CPU of the vblank thread; `None` takes the last one that this process may use.
    pub cpu: Option<usize>,
    /// Fail, rather than carry on at the best nice level, without real-time priority.
    pub require_realtime: bool,
    /// Fixes the stamp lead; `None` takes `VPACE_LEAD_US`, else leaves it to the loop.
    pub stamp_lead: Option<Span>,
    /// The least severe level that is logged; `None` logs nothing.
    pub log_level: Option<Level>,
    /// The X display of the `x11` source; `None` takes `DISPLAY`.
    pub x11_display: Option<String>,
    /// Follow the player's `config.toml`, with its keys and its background and battery caps.
    pub player_settings: bool,
    /// Is given what the player should see, on a thread of the daemon's.
    pub notify: Option<fn(Notice)>,
}

impl Options {
    pub const PRIORITIES: RangeInclusive<u32> = crate::rt::PRIORITIES;
    /// Above every game, and below the kernel's interrupt threads at 50.
    pub const DEFAULT_PRIORITY: u32 = 10;

    /// The `auto` source, no cap, and the log level that `VPACE_LOG` names, else `info`.
    pub fn new(address: Address) -> Self {
        let words = variable(vpace_uapi::env::LOG).unwrap_or_default();
        Self {
            address,
            source: Source::Auto,
            cap: None,
            auto_cap: false,
            container_mode: None,
            priority: Self::DEFAULT_PRIORITY,
            cpu: None,
            require_realtime: false,
            stamp_lead: None,
            log_level: Level::named_in(&words),
            x11_display: None,
            player_settings: false,
            notify: None,
        }
    }

    /// `cap` and `auto_cap` as one value.
    pub fn cap_setting(&self) -> Option<CapSetting> {
        (self.auto_cap.then_some(CapSetting::Auto)).or(self.cap.map(CapSetting::Fixed))
    }

    pub fn set_cap_setting(&mut self, setting: Option<CapSetting>) {
        self.cap = setting.map(CapSetting::ceiling);
        self.auto_cap = setting == Some(CapSetting::Auto);
    }

    pub(crate) fn fixed_lead(&self) -> Result<Option<Span>, Error> {
        match self.stamp_lead {
            Some(lead) if !LEADS.contains(&lead) => Err(Error::Invalid(format!(
                "invalid stamp lead of {} ns: {ALLOWED_LEADS}",
                lead.as_ns()
            ))),
            lead => Ok(lead.or_else(|| lead_variable()?.ok())),
        }
    }

    /// A line for each variable that is ignored. None may keep a game from starting.
    pub(crate) fn complaints() -> impl Iterator<Item = String> {
        let words = variable(vpace_uapi::env::LOG).unwrap_or_default();
        let allowed = "use census, off, error, warn, info or debug";
        let log =
            Level::unknown_in(&words).map(|it| format!("ignoring {it:?} in VPACE_LOG: {allowed}"));
        let supplies = variable(power::VARIABLE).filter(|it| power::folder() != Path::new(it));
        let supplies = supplies.map(|it| {
            format!(
                "ignoring {}={it:?}: there is no such folder",
                power::VARIABLE
            )
        });
        let lead = lead_variable().and_then(Result::err);
        lead.into_iter().chain(log).chain(supplies)
    }
}

const LEADS: RangeInclusive<Span> = Span::ZERO..=Span::from_ms(100);
const ALLOWED_LEADS: &str = "use 0 to 100000 microseconds";

fn variable(name: &str) -> Option<String> {
    Some(xdg::variable(name)?.display().to_string())
}

fn lead_variable() -> Option<Result<Span, String>> {
    let text = variable("VPACE_LEAD_US")?;
    let lead = (text.trim().parse().ok().map(Span::from_us)).filter(|lead| LEADS.contains(lead));
    Some(lead.ok_or_else(|| format!("ignoring VPACE_LEAD_US={text:?}: {ALLOWED_LEADS}")))
}
