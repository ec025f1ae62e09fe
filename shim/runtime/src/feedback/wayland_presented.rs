//! What a `presented` event says, on our clock.

use nix::time::ClockId;
use std::time::Duration;
use vpace_uapi::{Fate, Instant, Shown, Span};

/// How far the compositor's clock is ahead of ours. Read anew each time, since the two drift.
pub fn lead_over_monotonic(clock: ClockId) -> Option<Span> {
    if clock == ClockId::CLOCK_MONOTONIC {
        return Some(Span::ZERO);
    }
    let theirs = Duration::from(clock.now().ok().filter(|time| time.tv_sec() >= 0)?);
    Some(Instant::from_ns(theirs.as_nanos() as u64) - vpace_uapi::os::now())
}

pub fn fate(
    [
        seconds_high,
        seconds_low,
        ns,
        refresh_ns,
        count_high,
        count_low,
        flags,
    ]: [u32; 7],
    clock_lead: Span,
) -> Fate {
    // Without this flag the times may only echo the game's own rhythm, as headless weston's do.
    const VSYNC: u32 = 1;
    let join = |high: u32, low: u32| u64::from(high) << 32 | u64::from(low);
    let ns = join(seconds_high, seconds_low)
        .saturating_mul(1_000_000_000)
        .saturating_add(ns.into());
    Fate::Shown(Shown {
        at: Instant::from_ns(ns) - clock_lead,
        refresh: (refresh_ns != 0 && flags & VSYNC != 0).then(|| Span::from_ns(refresh_ns.into())),
        // gamescope counts commits there, not vblanks.
        sequence: Some(join(count_high, count_low))
            .filter(|&count| count != 0 && !crate::options::OPTIONS.settings.under_gamescope),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_presented_event_moves_to_our_clock_and_its_zeroes_mean_unknown() {
        let expected = |ns, refresh, sequence| {
            Fate::Shown(Shown {
                at: Instant::from_ns(ns),
                refresh,
                sequence,
            })
        };
        assert_eq!(
            fate([0, 7, 5, 8_333_333, 1, 2, 7], Span::from_secs(2)),
            expected(
                5_000_000_005,
                Some(Span::from_hz(120.0)),
                Some((1 << 32) + 2)
            )
        );
        assert_eq!(
            fate([u32::MAX, 0, 5, 0, 0, 0, 1], Span::ZERO),
            expected(u64::MAX, None, None)
        );
        assert_eq!(
            fate([0, 0, 5, 16_666_666, 0, 0, 0], Span::ZERO),
            expected(5, None, None)
        );
    }
}
