//! The Wayland interfaces that feedback and keys need, and what a `presented` event says.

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
    (name, version): (&'static CStr, c_int),
    requests: &'static [wl_message],
    events: &'static [wl_message],
) -> wl_interface {
    wl_interface {
        name: name.as_ptr(),
        version,
        request_count: requests.len() as c_int,
        requests: requests.as_ptr(),
        event_count: events.len() as c_int,
        events: events.as_ptr(),
    }
}

pub const PRESENTATION_NAME: &CStr = c"wp_presentation";
pub const SEAT_NAME: &CStr = c"wl_seat";
/// The first that can be released.
pub const SEAT_VERSION: u32 = 5;

pub static REGISTRY: wl_interface = interface(
    (c"wl_registry", 1),
    &const { [message(c"bind", c"usun")] },
    &const { [message(c"global", c"usu"), message(c"global_remove", c"u")] },
);
pub static PRESENTATION: wl_interface = interface(
    (PRESENTATION_NAME, 1),
    &const { [message(c"destroy", c""), message(c"feedback", c"on")] },
    &const { [message(c"clock_id", c"u")] },
);
pub static FEEDBACK: wl_interface = interface(
    (c"wp_presentation_feedback", 1),
    &[],
    &const {
        [
            message(c"sync_output", c"o"),
            message(c"presented", c"uuuuuuu"),
            message(c"discarded", c""),
        ]
    },
);

pub static SEAT: wl_interface = interface(
    (SEAT_NAME, SEAT_VERSION as c_int),
    &const {
        [
            message(c"get_pointer", c"n"),
            message(c"get_keyboard", c"n"),
            message(c"get_touch", c"n"),
            message(c"release", c""),
        ]
    },
    &const { [message(c"capabilities", c"u"), message(c"name", c"s")] },
);
pub static KEYBOARD: wl_interface = interface(
    (c"wl_keyboard", SEAT_VERSION as c_int),
    &const { [message(c"release", c"")] },
    &const {
        [
            message(c"keymap", c"uhu"),
            message(c"enter", c"uoa"),
            message(c"leave", c"uo"),
            message(c"key", c"uuuu"),
            message(c"modifiers", c"uuuuu"),
            message(c"repeat_info", c"ii"),
        ]
    },
);

pub const GET_REGISTRY: u32 = 1;
pub const BIND: u32 = 0;
pub const DESTROY: u32 = 0;
pub const GET_FEEDBACK: u32 = 1;
pub const GET_KEYBOARD: u32 = 1;
pub const RELEASE_SEAT: u32 = 3;
pub const RELEASE_KEYBOARD: u32 = 0;

pub const GLOBAL: u32 = 0;
pub const PRESENTED: u32 = 1;
pub const DISCARDED: u32 = 2;
pub const CAPABILITIES: u32 = 0;
pub const KEYMAP: u32 = 0;
pub const ENTER: u32 = 1;
pub const LEAVE: u32 = 2;
pub const KEY: u32 = 3;

/// Among a seat's capabilities. To ask a seat for one that it never had ends the connection.
pub const HAS_KEYBOARD: u32 = 2;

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
