//! When frames were shown, from the Present extension, on a second connection to the game's server.
//!
//! `x11rb` sets the connection up. Since it allocates and blocks, the socket is then used directly.

use super::source::FeedbackSource;
use super::x11_frames::{Completion, Frames, Kind};
use crate::platform::{lock, spawn};
use nix::poll::{PollFd, PollFlags, poll};
use nix::sys::socket::{MsgFlags, recv, send};
use std::error::Error;
use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::sync::{Mutex, mpsc};
use std::time::Duration;
use vpace_shim_core::FrameId;
use vpace_uapi::os::now;
use vpace_uapi::{Fate, Instant};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::present::{
    self, CompleteKind, CompleteMode, CompleteNotifyEvent, ConnectionExt as _,
};
use x11rb::protocol::xproto::{self, ConnectionExt as _, WindowClass};
use x11rb::x11_utils::TryParse;

/// A server that the game has grabbed answers nobody else.
const SETUP_WAIT: Duration = Duration::from_millis(200);
const QUESTION_BYTES: usize = 40;
const SERIAL_AT: usize = 8;
const PACKET_BYTES: usize = 32;

struct X11Feedback {
    socket: OwnedFd,
    opcode: u8,
    /// Two NotifyMSC requests, for an odd and an even count.
    questions: [u8; 2 * QUESTION_BYTES],
    state: Mutex<State>,
}

struct State {
    frames: Frames,
    /// The start of a packet whose rest has not come.
    unread: heapless::Vec<u8, 1024>,
    broken: bool,
}

/// For one swapchain of a window on `display`, by default the environment's. Mesa's hardware
/// drivers use Present. For any other, only Xwayland can say when frames are shown.
pub fn x11_feedback(
    display: Option<&str>,
    window: u32,
    uses_present: bool,
) -> Option<Box<dyn FeedbackSource>> {
    let (display, (done, opened)) = (display.map(String::from), mpsc::channel());
    let open = move || done.send(X11Feedback::open(display.as_deref(), window, uses_present).ok());
    spawn("vpace-x11", open).ok()?;
    Some(opened.recv_timeout(SETUP_WAIT).ok()??)
}

impl X11Feedback {
    fn open(
        display: Option<&str>,
        window: u32,
        uses_present: bool,
    ) -> Result<Box<Self>, Box<dyn Error>> {
        let (server, _) = x11rb::connect(display)?;
        let xwayland = server.extension_information("XWAYLAND")?.is_some();
        let extension = server.extension_information(present::X11_EXTENSION_NAME)?;
        let opcode = (extension.filter(|_| xwayland || uses_present))
            .ok_or("no completions")?
            .major_opcode;
        server.present_query_version(1, 0)?;
        let listen = |window| {
            let events = present::EventMask::COMPLETE_NOTIFY;
            Ok::<_, Box<dyn Error>>(
                server
                    .present_select_input(server.generate_id()?, window, events)?
                    .check()?,
            )
        };
        listen(window)?;
        // Mesa would take an answer on the game's own window for one of its presents. An unmapped
        // child shares the window's frame callbacks.
        let child = server.generate_id()?;
        if xwayland {
            let (class, plain) = (WindowClass::INPUT_OUTPUT, Default::default());
            server.create_window(0, child, window, 0, 0, 1, 1, 0, class, 0, &plain)?;
            listen(child)?;
        }
        let question = |remainder| {
            let request = present::NotifyMSCRequest {
                window: child,
                serial: 0,
                target_msc: 0,
                divisor: 2,
                remainder,
            };
            request.serialize(opcode).0.concat()
        };
        Ok(Box::new(Self {
            socket: server.stream().as_fd().try_clone_to_owned()?,
            opcode,
            questions: [0, 1].map(question).concat()[..].try_into()?,
            state: Mutex::new(State {
                frames: Frames::new(xwayland),
                unread: heapless::Vec::new(),
                broken: false,
            }),
        }))
    }

    fn completion(&self, packet: &[u8]) -> Option<Completion> {
        let (event, _) = CompleteNotifyEvent::try_parse(packet).ok()?;
        let ours = (event.response_type, event.extension, event.event_type)
            == (
                xproto::GE_GENERIC_EVENT,
                self.opcode,
                present::COMPLETE_NOTIFY_EVENT,
            );
        ours.then_some(Completion {
            kind: match (event.kind, event.mode) {
                (CompleteKind::NOTIFY_MSC, _) => Kind::Answer,
                (_, CompleteMode::SKIP) => Kind::Skipped,
                _ => Kind::Presented,
            },
            serial: event.serial,
            at: Instant::from_ns(event.ust.saturating_mul(1000)),
            count: event.msc,
        })
        // Others ask for counts on the game's window too.
        .filter(|it| it.kind != Kind::Answer || self.questions[4..8] == event.window.to_ne_bytes())
    }
}

/// The length of the packet that `bytes` starts with, if all of it is there.
fn whole_packet(bytes: &[u8]) -> Option<usize> {
    let header = bytes.first_chunk::<8>()?;
    let more_words = match header[0] {
        xproto::GE_GENERIC_EVENT => u32::from_ne_bytes(*header.last_chunk()?) as usize,
        _ => 0,
    };
    Some(more_words.saturating_mul(4).saturating_add(PACKET_BYTES)).filter(|&it| it <= bytes.len())
}

impl FeedbackSource for X11Feedback {
    fn request(&self, frame: FrameId) -> bool {
        let mut state = lock(&self.state);
        !state.broken && state.frames.request(now(), frame)
    }

    fn sent(&self) {
        let mut state = lock(&self.state);
        if let Some(serial) = state.frames.sent(now()).filter(|_| state.frames.xwayland) {
            let mut questions = self.questions;
            for question in questions.chunks_mut(QUESTION_BYTES) {
                question[SERIAL_AT..][..4].copy_from_slice(&serial.to_ne_bytes());
            }
            let flags = MsgFlags::MSG_DONTWAIT | MsgFlags::MSG_NOSIGNAL;
            let sent = send(self.socket.as_raw_fd(), &questions, flags);
            state.broken |= sent.is_ok_and(|bytes| bytes != questions.len());
        }
    }

    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate)) {
        let State {
            frames,
            unread,
            broken,
        } = &mut *lock(&self.state);
        // With nothing pending, what has come can wait: it is read with the next answer.
        let mut more = !frames.is_empty() && !*broken;
        while more {
            let kept = unread.len();
            let _ = unread.resize(unread.capacity(), 0);
            let read = recv(
                self.socket.as_raw_fd(),
                &mut unread[kept..],
                MsgFlags::MSG_DONTWAIT,
            );
            unread.truncate(kept + read.unwrap_or(0));
            (*broken, more) = (read == Ok(0), unread.is_full() && read != Ok(0));
            let mut done = 0;
            while let Some(length) = whole_packet(&unread[done..]) {
                if let Some(event) = self.completion(&unread[done..][..length]) {
                    frames.complete(event, fate);
                }
                done += length;
            }
            unread.drain(..done);
        }
    }

    fn wait(&self, until: Instant) -> bool {
        let timeout_ms = (until - now()).as_ms_f64().ceil() as u16;
        let socket = PollFd::new(self.socket.as_fd(), PollFlags::POLLIN);
        // A driver that does not use the extension never answers.
        let worthwhile = |state: &State| !state.broken && state.frames.has_answered();
        worthwhile(&lock(&self.state)) && poll(&mut [socket], timeout_ms).is_ok()
    }
}
