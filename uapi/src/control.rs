//! What a host or a command and the daemon say to each other. One packet is one message.
//!
//! Kinds 32 to 127 are these. `docs/reference/protocol.md` gives the conversations.

use crate::client::Prefer;
use crate::controls::{Controls, KeyAction};
use crate::wire::{messages, named_codes, struct_field, tagged_fields};
use crate::{Cap, FrameTimes, Generation, Instant, PresentMode, Span};

/// The longest status packet, which alone may exceed [`crate::wire::MAX_MESSAGE_BYTES`].
pub const MAX_STATUS_BYTES: usize = 128 * 1024;
/// The most frames in one answer to [`Request::Frames`].
pub const MAX_FRAMES_PER_ANSWER: usize = 64;

pub type Text = heapless::String<240>;

/// One vblank, as a compositor saw it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Vblank {
    pub at: Instant,
    /// The display's vblank counter, where it has one.
    pub sequence: Option<u64>,
    /// The mode's own period; `None` under variable refresh.
    pub nominal_period: Option<Span>,
}
struct_field!(Vblank: at, sequence, nominal_period);

/// One frame of one game.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    pub pid: u32,
    pub swapchain: u32,
    pub times: FrameTimes,
}
struct_field!(Frame: pid, swapchain, times);

impl Frame {
    pub fn new(pid: u32, swapchain: u32, times: FrameTimes) -> Self {
        Self {
            pid,
            swapchain,
            times,
        }
    }
}

/// How many games and hosts a daemon has.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClientCounts {
    pub games: u32,
    /// How many games have attached since the daemon started.
    pub games_seen: u64,
    /// Handles of the host API, with the one that started the daemon.
    pub hosts: u32,
    pub paused: bool,
}
struct_field!(ClientCounts: games, games_seen, hosts, paused);

/// Whom a setting or a status is about. It may follow the request's own fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Target {
    /// The player means the game with this pid, or with 0 the session. `None` is a host's word.
    pub game: Option<u32>,
    pub by_key: Option<bool>,
}
tagged_fields!(Target: game = 1, by_key = 2);

named_codes! {
    /// Why the daemon did not do as asked.
    pub enum Refusal {
        Unknown = 1 => "the daemon does not know this request",
        Busy = 2 => "another trial is running in that game",
    }
}

messages! {
    /// From a host or a command.
    pub enum Request {
        /// Answered with [`Reply::Joined`].
        Join = 32,
        /// Answered with [`Reply::Status`]. With `wake`, a resting source first gets time to lock.
        Status { wake: bool } = 33,
        SetCap { cap: Option<Cap> } = 34,
        SetContainerMode { mode: Option<PresentMode> } = 35,
        SetGeneration { generation: Generation } = 36,
        /// Stands until the connection closes.
        Announce { limiter: bool, hold: bool } = 37,
        Pause = 38,
        Resume = 39,
        /// Answered by the end of the connection.
        Stop = 40,
        /// Answered with the oldest frames whose serial is over `after`, then [`Reply::Done`].
        Frames { after: u64 } = 41,
        /// From here on the connection carries only bare notes.
        SubscribeNotes = 42,
        /// From here on the connection carries only [`Reply::Attendance`].
        SubscribeAttendance = 43,
        /// Has no answer.
        Vblank { vblank: Vblank } = 44,
        /// The latch time less a frame's ready time. Has no answer.
        Margin { margin: Span } = 45,
        /// Marks a connection that will carry only vblanks and margins. Has no answer.
        Feed = 46,
        SetGenerationLead { lead: Span } = 47,
        SetPrefer { prefer: Option<Prefer> } = 48,
        /// What this connection sets from here on is undone when it closes.
        ScopeSettings = 49,
        /// Lets each game pick its cap, until the next [`Self::SetCap`].
        SetAutoCap = 50,
        /// These three are for the game with this pid, if there is one.
        SetControls { pid: u32, controls: Controls } = 51,
        /// Carries the file.
        StartLog { pid: u32 } = 52,
        StopLog { pid: u32 } = 53,
        /// From here on the connection carries only [`Reply::Pressed`].
        SubscribeKeys = 54,
        /// With a phase, hands that game's cap to a plain limiter, until the next of these or the
        /// connection's end. Until then no other connection may.
        SetPlain { pid: u32, phase: Option<u8> } = 55,
        /// As if that key were pressed in that game.
        Press { pid: u32, action: KeyAction } = 56,
        /// Text for the player, on the screen. With `more`, the next of these continues it.
        Show { pid: u32, more: bool, text: Text } = 57,
    }
}

messages! {
    /// To a host or a command.
    pub enum Reply {
        /// What was asked is on the page.
        Done = 64,
        Refused { why: Refusal } = 65,
        /// Carries the page's descriptor. `takes_vblanks`: the source is `host` or `auto`.
        Joined { takes_vblanks: bool } = 66,
        /// The rest of the packet is JSON.
        Status = 67,
        Frame { serial: u64, frame: Frame } = 68,
        Attendance { attendance: ClientCounts } = 69,
        /// The daemon has all the connections or games that it takes, and closes this one.
        Full = 70,
        Pressed { pid: u32, action: KeyAction } = 71,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_layouts_are_fixed() {
        let cap = "refresh/2".parse().ok();
        let vblank = Vblank {
            at: Instant::from_ns(7),
            sequence: None,
            nominal_period: Some(Span::from_ns(9)),
        };
        let requests: [(Request, &[u8]); 5] = [
            (Request::SetCap { cap }, b"\x22\0\x01\x03\0\0\0\x02\0\0\0"),
            (Request::SetAutoCap, b"\x32\0"),
            (Request::SubscribeNotes, b"\x2a\0"),
            (
                Request::Announce {
                    limiter: true,
                    hold: false,
                },
                b"\x25\0\x01\0",
            ),
            (
                Request::Vblank { vblank },
                b"\x2c\0\x07\0\0\0\0\0\0\0\0\x01\x09\0\0\0\0\0\0\0",
            ),
        ];
        for (request, bytes) in requests {
            assert_eq!(request.encode(), *bytes);
            assert_eq!(Request::decode(bytes), Ok(request));
        }
        let attendance = ClientCounts {
            games: 1,
            games_seen: 2,
            hosts: 3,
            paused: true,
        };
        let bytes = b"\x45\0\x01\0\0\0\x02\0\0\0\0\0\0\0\x03\0\0\0\x01";
        assert_eq!(Reply::Attendance { attendance }.encode(), *bytes);
    }
}
