//! The ranges of what a host may send. The library and the daemon both check them.

use crate::{Error, FeedError};
use vpace_uapi::control::Vblank;
use vpace_uapi::{Cap, Grid, Instant, Span};

/// A compositor may name the vblank that is about to come, which is at most a period away.
const MAX_AHEAD: Span = *Grid::PERIODS.end();
const MAX_AGE: Span = Span::from_secs(10);
const MAX_MARGIN: Span = Span::from_secs(1);

pub fn check_vblank(vblank: &Vblank, now: Instant) -> Result<(), FeedError> {
    if let Some(period) = (vblank.nominal_period).filter(|period| !Grid::PERIODS.contains(period)) {
        let period_ns = period.as_ns();
        return Err(FeedError::Period { period_ns });
    }
    if vblank.at == Instant::default() || !(-MAX_AGE..=MAX_AHEAD).contains(&(vblank.at - now)) {
        let (at_ns, now_ns) = (vblank.at.as_ns(), now.as_ns());
        return Err(FeedError::Clock { at_ns, now_ns });
    }
    Ok(())
}

pub fn check_margin(margin: Span) -> Result<(), FeedError> {
    let margin_ns = margin.as_ns();
    (margin.abs() <= MAX_MARGIN)
        .then_some(())
        .ok_or(FeedError::Margin { margin_ns })
}

pub fn check_generation_lead(lead: Span) -> Result<(), Error> {
    let why = |ns| format!("invalid generation lead of {ns} ns: use 0 to 100 ms");
    match (Span::ZERO..=Span::from_ms(100)).contains(&lead) {
        true => Ok(()),
        false => Err(Error::Invalid(why(lead.as_ns()))),
    }
}

/// `Cap::RefreshOver` can be built with any number.
pub fn check_cap(cap: Option<Cap>) -> Result<(), Error> {
    match cap {
        Some(cap) if Cap::from_words(cap.to_words()).is_none() => Err(Error::Invalid(format!(
            "invalid cap {cap}: N in refresh/N is from 1 to 1000"
        ))),
        _ => Ok(()),
    }
}
