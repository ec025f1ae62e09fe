//! The three Wayland interfaces that feedback needs, and what a `presented` event says.

use nix::time::ClockId;
use std::ffi::{CStr, c_int};
use std::ptr::null;
use std::time::Duration;
use vpace_uapi::{Fate, Instant, Shown, Span};
use wayland_sys::common::{wl_interface, wl_message};

const fn message(name: &'static CStr, signature: &'static CStr) -> wl_message {
    /// One entry for each argument of the longest message; libwayland allows them to be null.
    const UNTYPED: &[*const wl_interface] = &[null(); 7];
    wl_message {
        name: name.as_ptr(),
        signature: signature.as_ptr(),
        types: UNTYPED.as_ptr(),
    }
}

const fn interface(
    name: &'static CStr,
    requests: &'static [wl_message],
    events: &'static [wl_message],
) -> wl_interface {
    wl_interface {
        name: name.as_ptr(),
        version: 1,
        request_count: requests.len() as c_int,
        requests: requests.as_ptr(),
        event_count: events.len() as c_int,
        events: events.as_ptr(),
    }
}

pub const PRESENTATION_NAME: &CStr = c"wp_presentation";

pub static REGISTRY: wl_interface = interface(
    c"wl_registry",
    &const { [message(c"bind", c"usun")] },
    &const { [message(c"global", c"usu"), message(c"global_remove", c"u")] },
);
pub static PRESENTATION: wl_interface = interface(
    PRESENTATION_NAME,
    &const { [message(c"destroy", c""), message(c"feedback", c"on")] },
    &const { [message(c"clock_id", c"u")] },
);
pub static FEEDBACK: wl_interface = interface(
    c"wp_presentation_feedback",
    &[],
    &const {
        [
            message(c"sync_output", c"o"),
            message(c"presented", c"uuuuuuu"),
            message(c"discarded", c""),
        ]
    },
);

pub const GET_REGISTRY: u32 = 1;
pub const BIND: u32 = 0;
pub const DESTROY: u32 = 0;
pub const GET_FEEDBACK: u32 = 1;

pub const GLOBAL: u32 = 0;
pub const PRESENTED: u32 = 1;
pub const DISCARDED: u32 = 2;

/// How far the compositor's clock is ahead of ours. Read anew each time, since the two drift.
pub fn lead_over_monotonic(clock: ClockId) -> Option<Span> {
    if clock == ClockId::CLOCK_MONOTONIC {
        return Some(Span::ZERO);
    }
    let theirs = Duration::from(clock.now().ok().filter(|time| time.tv_sec() >= 0)?);
    Some(Instant::from_ns(theirs.as_nanos() as u64) - vpace_uapi::os::now())
}

pub fn shown(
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
            shown([0, 7, 5, 8_333_333, 1, 2, 7], Span::from_secs(2)),
            expected(
                5_000_000_005,
                Some(Span::from_hz(120.0)),
                Some((1 << 32) + 2)
            )
        );
        assert_eq!(
            shown([u32::MAX, 0, 5, 0, 0, 0, 1], Span::ZERO),
            expected(u64::MAX, None, None)
        );
        assert_eq!(
            shown([0, 0, 5, 16_666_666, 0, 0, 0], Span::ZERO),
            expected(5, None, None)
        );
    }
}
