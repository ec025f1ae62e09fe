//! How a daemon is started.

use crate::{Error, Level, Source};
use std::ops::RangeInclusive;
use vpace_uapi::os::Address;
use vpace_uapi::{Cap, PresentMode, Span};

/// Start from [`Options::new`] and set the fields that matter.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Options {
    /// Where to listen; see [`Address::of_session`].
    pub address: Address,
    pub source: Source,
    /// `None` leaves each game's `VPACE_CAP` in charge.
    pub cap: Option<Cap>,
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
}

impl Options {
    pub const PRIORITIES: RangeInclusive<u32> = 2..=99;
    /// Above every game, and below the kernel's interrupt threads at 50.
    pub const DEFAULT_PRIORITY: u32 = 10;

    /// The `auto` source, no cap, and the log level that `VPACE_LOG` names, else `info`.
    pub fn new(address: Address) -> Self {
        let words = std::env::var(vpace_uapi::env::LOG).unwrap_or_default();
        Self {
            address,
            source: Source::Auto,
            cap: None,
            container_mode: None,
            priority: Self::DEFAULT_PRIORITY,
            cpu: None,
            require_realtime: false,
            stamp_lead: None,
            log_level: Level::named_in(&words),
            x11_display: None,
        }
    }

    pub(crate) fn fixed_lead(&self) -> Result<Option<Span>, Error> {
        let allowed = |lead: &Span| (Span::ZERO..=Span::from_ms(100)).contains(lead);
        let invalid =
            |what: String| Error::Invalid(format!("invalid {what}: use 0 to 100000 microseconds"));
        let variable = std::env::var_os("VPACE_LEAD_US").filter(|text| !text.is_empty());
        match (self.stamp_lead, variable) {
            (Some(lead), _) if allowed(&lead) => Ok(Some(lead)),
            (Some(lead), _) => Err(invalid(format!("stamp lead of {} ns", lead.as_ns()))),
            (None, Some(text)) => (text.to_string_lossy().trim().parse().ok())
                .map(Span::from_us)
                .filter(allowed)
                .map(Some)
                .ok_or_else(|| invalid(format!("VPACE_LEAD_US {text:?}"))),
            (None, None) => Ok(None),
        }
    }
}
