//! When frames were shown, from the Present extension, on a second connection to the game's server.
//!
//! The game's threads never touch it. One thread of ours asks, and another reads the answers.

use super::source::FeedbackSource;
use super::x11_frames::{Completion, Frames, Kind};
use crate::link::Link;
use crate::platform::{lock, spawn};
use crate::x11::on_own_connection;
use heapless::Deque;
use nix::sys::socket::{Shutdown, shutdown};
use std::error::Error;
use std::os::fd::AsRawFd;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError, mpsc};
use vpace_shim_core::FrameId;
use vpace_uapi::os::now;
use vpace_uapi::{Fate, Instant};
use x11rb::connection::{Connection, RequestConnection};
use x11rb::protocol::Event;
use x11rb::protocol::present::{self, CompleteKind, CompleteMode, ConnectionExt as _};
use x11rb::protocol::xproto::{ConnectionExt as _, Window, WindowClass};
use x11rb::rust_connection::RustConnection;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

struct X11Feedback(Arc<Shared>);

/// Its lock is never held across a system call.
struct Shared {
    state: Mutex<State>,
    to_ask: Condvar,
    to_read: Condvar,
    to_collect: Condvar,
}

struct State {
    frames: Frames,
    /// The serials of frames that have left the driver, about which Xwayland has yet to be asked.
    unasked: Deque<u32, 16>,
    fates: Deque<(FrameId, Fate), 32>,
    ended: bool,
}

/// For one swapchain of a window on `display`, by default the environment's. Mesa's hardware
/// drivers use Present. For any other, only Xwayland can say when frames are shown.
///
/// So it is under a host. The X server of an Android app makes its Present times up, and replaces
/// the texture of a window on which they are asked for.
pub fn x11_feedback(
    display: Option<&str>,
    window: u32,
    uses_present: bool,
) -> Option<Box<dyn FeedbackSource>> {
    let uses_present = uses_present && !Link::get().record().hosted;
    let serve = move |server, opened| drop(serve(server, window, uses_present, opened));
    Some(Box::new(on_own_connection(display, serve)?))
}

fn serve(
    server: RustConnection,
    window: Window,
    uses_present: bool,
    opened: mpsc::Sender<X11Feedback>,
) -> Result<()> {
    let xwayland = server.extension_information("XWAYLAND")?.is_some();
    if !xwayland && !uses_present {
        return Ok(());
    }
    server.present_query_version(1, 0)?;
    let listen = |window| -> Result<()> {
        let events = present::EventMask::COMPLETE_NOTIFY;
        Ok((server.present_select_input(server.generate_id()?, window, events)?).check()?)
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
    let shared = Arc::new(Shared {
        state: Mutex::new(State {
            frames: Frames::new(xwayland),
            unasked: Deque::new(),
            fates: Deque::new(),
            ended: false,
        }),
        to_ask: Condvar::new(),
        to_read: Condvar::new(),
        to_collect: Condvar::new(),
    });
    let server = Arc::new(server);
    let readers = (server.clone(), shared.clone());
    spawn("vpace-x11", move || {
        let _ = readers.1.read(&readers.0, child);
        readers.1.end();
    })?;
    // If nobody waits for it any more, it is dropped, which ends both threads.
    let _ = opened.send(X11Feedback(shared.clone()));
    let _ = shared.ask(&server, child);
    shared.end();
    Ok(shutdown(server.stream().as_raw_fd(), Shutdown::Both)?)
}

impl Shared {
    /// `None` at the end.
    fn once(&self, news: &Condvar, ready: fn(&State) -> bool) -> Option<MutexGuard<'_, State>> {
        let state = news.wait_while(lock(&self.state), |it| !it.ended && !ready(it));
        Some(state.unwrap_or_else(PoisonError::into_inner)).filter(|it| !it.ended)
    }

    fn end(&self) {
        lock(&self.state).ended = true;
        self.to_ask.notify_one();
        self.to_read.notify_one();
    }

    fn ask(&self, server: &RustConnection, child: Window) -> Result<()> {
        let next = || {
            (self
                .once(&self.to_ask, |it| !it.unasked.is_empty())?
                .unasked)
                .pop_front()
        };
        while let Some(serial) = next() {
            for remainder in [0, 1] {
                server.present_notify_msc(child, serial, 0, 2, remainder)?;
            }
            server.flush()?;
            self.to_read.notify_one();
        }
        Ok(())
    }

    /// With nothing pending, what has come can wait, so an uncapped game's frames wake nobody.
    fn read(&self, server: &RustConnection, child: Window) -> Result<()> {
        while (self.once(&self.to_read, |it| !it.frames.is_empty())).is_some() {
            let Event::PresentCompleteNotify(event) = server.wait_for_event()? else {
                continue;
            };
            let kind = match (event.kind, event.mode) {
                (CompleteKind::NOTIFY_MSC, _) if event.window == child => Kind::Answer,
                // Others ask for counts on the game's window too.
                (CompleteKind::NOTIFY_MSC, _) => continue,
                (_, CompleteMode::SKIP) => Kind::Skipped,
                _ => Kind::Presented,
            };
            let completion = Completion {
                kind,
                serial: event.serial,
                at: Instant::from_ns(event.ust.saturating_mul(1000)),
                count: event.msc,
            };
            let mut state = lock(&self.state);
            let State { frames, fates, .. } = &mut *state;
            frames.complete(completion, &mut |frame, fate| {
                let _ = fates.push_back((frame, fate));
            });
            drop(state);
            self.to_collect.notify_all();
        }
        Ok(())
    }
}

impl FeedbackSource for X11Feedback {
    fn request(&self, frame: FrameId) -> bool {
        let mut state = lock(&self.0.state);
        !state.ended && state.frames.request(now(), frame)
    }

    fn sent(&self) {
        let mut state = lock(&self.0.state);
        let serial = state.frames.sent(now()).filter(|_| state.frames.xwayland);
        let asks = serial.is_some_and(|serial| state.unasked.push_back(serial).is_ok());
        drop(state);
        match asks {
            true => self.0.to_ask.notify_one(),
            false => self.0.to_read.notify_one(),
        }
    }

    fn collect(&self, fate: &mut dyn FnMut(FrameId, Fate)) {
        let next = || lock(&self.0.state).fates.pop_front();
        while let Some((frame, known)) = next() {
            fate(frame, known);
        }
    }

    fn wait(&self, until: Instant) -> bool {
        let (state, timeout) = (lock(&self.0.state), (until - now()).to_duration());
        // A driver that does not use the extension never answers.
        !state.ended
            && state.frames.has_answered()
            && (self.0.to_collect)
                .wait_timeout_while(state, timeout, |it| it.fates.is_empty())
                .is_ok()
    }
}

impl Drop for X11Feedback {
    fn drop(&mut self) {
        self.0.end();
    }
}
