//! What a game's layer and the daemon say to each other. One packet is one message.
//!
//! Kinds 1 to 31 are these. A swapchain goes by a number that is unique in its process.

use crate::FrameTimes;
use crate::census::Census;
use crate::client::Details;
use crate::controls::{Controls, KeyAction};
use crate::wire::{messages, named_codes};

/// An executable's file name, cut to fit.
pub type GameName = heapless::String<128>;

named_codes! {
    /// What a swapchain presents to, which decides whose vblanks are the game's.
    pub enum WindowSystem {
        Other = 0 => "other",
        X11 = 1 => "x11",
        Wayland = 2 => "wayland",
        Android = 3 => "android",
    }
}

messages! {
    /// From the layer.
    pub enum FromGame {
        /// Comes first, and is answered with [`ToGame::Page`].
        Hello { name: GameName } = 1,
        /// A swapchain exists. `window` is its X11 window, else 0; `feedback` says whether its
        /// frames can come with shown times.
        Opened { swapchain: u32, system: WindowSystem, window: u32, feedback: bool } = 2,
        Closed { swapchain: u32 } = 3,
        /// Sent when the pacing changes, and a few times a second while frames flow.
        Census { swapchain: u32, census: Census } = 4,
        Frame { swapchain: u32, times: FrameTimes } = 5,
        /// Sent after [`Self::Opened`], and whenever they change.
        Details { swapchain: u32, details: Details } = 6,
        /// Sent, once [`Controls`] with keys have come, whenever it changes. `None` is unknown.
        Focus { focused: Option<bool> } = 7,
        Pressed { action: KeyAction } = 8,
        /// Sent as [`Self::Focus`] is. Only X11 tells a game so.
        Minimised { minimised: bool } = 9,
    }
}

messages! {
    /// To the layer.
    pub enum ToGame {
        /// Carries the page's descriptor. The first [`Controls`] may follow, in the same packet.
        Page = 16,
        /// They stand until the next.
        Controls { controls: Controls } = 17,
        /// Carries a file, which the game empties for a frame log.
        StartLog = 18,
        StopLog = 19,
        /// The daemon has all the connections or games that it takes, and closes this one. It has
        /// the kind of [`crate::control::Reply::Full`], as it may come before either side's first word.
        Full = 70,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::census::{Counters, GateKind, ModeSource, Pacing, Route};
    use crate::client::{Api, Engine, GatePoint};
    use crate::wire::DecodeError;
    use crate::{Fate, Generation, Instant, PresentMode, Rate, Shown, Span};

    #[test]
    fn the_layouts_are_fixed() {
        let name = "cube".try_into().unwrap();
        assert_eq!(FromGame::Hello { name }.encode(), *b"\x01\0\x04cube");
        assert_eq!(ToGame::Page.encode(), [16, 0]);
        let times = FrameTimes {
            number: 1,
            due: None,
            started: Instant::from_ns(2),
            presented: Instant::from_ns(3),
            ready: Some(Instant::from_ns(4)),
            fate: Fate::Shown(Shown {
                at: Instant::from_ns(5),
                refresh: Some(Span::from_ns(6)),
                sequence: None,
            }),
        };
        let frame = FromGame::Frame {
            swapchain: 9,
            times,
        };
        let n = |value: u64| value.to_le_bytes();
        let parts: [&[u8]; 12] = [
            &[5, 0, 9, 0, 0, 0],
            &n(1),
            &[0],
            &n(2),
            &n(3),
            &[1],
            &n(4),
            &[2],
            &n(5),
            &[1],
            &n(6),
            &[0],
        ];
        assert_eq!(frame.encode()[..], parts.concat());
        assert_eq!(FromGame::decode(&parts.concat()), Ok(frame));
    }

    #[test]
    fn a_message_may_grow_but_not_shrink() {
        let census = Census {
            pacing: Pacing {
                declared: PresentMode::Mailbox,
                requested: PresentMode::Fifo,
                source: ModeSource::Env,
                route: Route::Direct,
                cap: Rate::from_hz(60.0),
                gate: GateKind::Vsync,
                generation: Generation::OFF,
                row: 8,
                pinned: false,
                fifo_overran: true,
            },
            counters: Counters {
                feedback: Some(1),
                presented: Some(2),
                discarded: Some(3),
                commit_latency: Some(Span::from_ms(4)),
                spacing: [5, 6, 7, 8, 9],
                ..Counters::default()
            },
        };
        let message = FromGame::Census {
            swapchain: 1,
            census,
        };
        let mut packet = message.encode();
        assert_eq!(
            packet[6..23],
            [3, 1, 2, 1, 1, 0x60, 0xea, 0, 0, 3, 0, 0, 0, 0, 8, 0, 1]
        );
        for length in 0..packet.len() {
            assert_eq!(FromGame::decode(&packet[..length]), Err(DecodeError::Short));
        }
        packet.push(0xff).unwrap();
        assert_eq!(FromGame::decode(&packet), Ok(message));
    }

    #[test]
    fn details_are_read_as_far_as_they_are_known() {
        let mut details = Details::new(Api::Vulkan, Engine::Dxvk, GatePoint::Present);
        (details.gated_percent, details.own_limiter) = (Some(0), Some(false));
        let message = |details| FromGame::Details {
            swapchain: 9,
            details,
        };
        let header = [6, 0, 9, 0, 0, 0];
        let fields = [1, 1, 1, 2, 1, 2, 3, 1, 3, 4, 1, 0, 5, 1, 0, 0];
        let packet = [&header[..], &fields].concat();
        assert_eq!(message(details).encode()[..], packet);
        assert_eq!(FromGame::decode(&packet), Ok(message(details)));

        let auto = Details {
            auto_need: Some(Span::from_ns(0x0102)),
            ..Details::default()
        };
        let packet = [&header[..], &[6, 8, 2, 1, 0, 0, 0, 0, 0, 0, 0]].concat();
        assert_eq!(message(auto).encode()[..], packet);
        assert_eq!(FromGame::decode(&packet), Ok(message(auto)));

        // An unknown tag, an unknown engine, a gate point that has grown, and a trailing field.
        let later = [99, 3, 1, 1, 1, 2, 1, 200, 3, 2, 3, 7, 0, 42];
        let known = Details {
            gate_point: Some(GatePoint::Present),
            ..Details::default()
        };
        let packet = [&header[..], &later].concat();
        assert_eq!(FromGame::decode(&packet), Ok(message(known)));
    }

    #[test]
    fn garbage_names_its_fault() {
        assert_eq!(FromGame::decode(&[31, 0]), Err(DecodeError::Kind(31)));
        assert_eq!(FromGame::decode(b"\x01\0\x01\xff"), Err(DecodeError::Value));
    }
}
