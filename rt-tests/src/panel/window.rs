//! One surface: its commits on their way through the latch to the screen.

use super::gamescope::{Considered, PresentTime, Swapchain};
use super::photodiode::{Flash, Photodiode};
use super::record::{Commit, Log};
use super::scanout::Vblank;
use super::settings::Quirk;
use std::collections::VecDeque;
use std::time::Duration;
use vpace_uapi::latch::{Full, Hold, Latch};
use vpace_uapi::{Instant, PresentMode, Span};
use wayland_protocols::wp::presentation_time::server::wp_presentation_feedback::{
    Kind, WpPresentationFeedback,
};
use wayland_protocols::xdg::shell::server::{xdg_surface::XdgSurface, xdg_toplevel::XdgToplevel};
use wayland_server::Resource;
use wayland_server::protocol::{wl_buffer::WlBuffer, wl_callback::WlCallback, wl_output::WlOutput};

/// What a client asks for between two commits.
#[derive(Default)]
pub struct Requests {
    pub buffer: Option<WlBuffer>,
    pub callbacks: Vec<WlCallback>,
    pub feedbacks: Vec<WpPresentationFeedback>,
    /// These two come from gamescope's layer.
    pub fifo: Option<bool>,
    pub present_time: Option<PresentTime>,
}

/// What the windows are shown on.
pub struct Screen<'a> {
    pub period: Span,
    pub variable: bool,
    pub quirks: &'a [Quirk],
    pub outputs: &'a [WlOutput],
}

pub struct Content {
    buffer: WlBuffer,
    callbacks: Vec<WlCallback>,
    feedbacks: Vec<WpPresentationFeedback>,
    present_time: Option<PresentTime>,
    considered: Option<Considered>,
    /// How the latch treats it.
    queued_as: PresentMode,
    frame: Option<u32>,
    record: Commit,
}

pub struct Window {
    pub requests: Requests,
    /// Until the first commit, which is answered by a configure.
    pub unconfigured: Option<(XdgSurface, XdgToplevel)>,
    /// Those that gamescope's layer has made. With any, the window is treated as gamescope would.
    pub swapchains: Vec<Swapchain>,
    /// Commits whose desired time is still to come.
    early: VecDeque<Content>,
    pub latch: Latch<Content>,
    hosted: bool,
    last_latched_for: Instant,
    frames_shown: u64,
    /// Latched, and on its way to the coming vblank.
    painted: Option<Content>,
    /// Kept, as a compositor keeps the buffer that it would redraw the screen from.
    current: Option<WlBuffer>,
    /// Callbacks of commits that will never be painted themselves.
    callbacks: Vec<WlCallback>,
    pid: u32,
    log: Log,
}

impl Window {
    /// Only a compositor that embeds vpace has a `hold`.
    pub fn new(hold: Option<Hold>, pid: u32, log: Log) -> Self {
        Self {
            requests: Requests::default(),
            unconfigured: None,
            swapchains: Vec::new(),
            early: VecDeque::new(),
            latch: Latch::new(hold.unwrap_or(Hold::OFF)),
            hosted: hold.is_some(),
            last_latched_for: Instant::default(),
            frames_shown: 0,
            painted: None,
            current: None,
            callbacks: Vec::new(),
            pid,
            log,
        }
    }

    pub fn wants_a_paint(&self) -> bool {
        self.latch.waiting() > 0 || !self.early.is_empty() || !self.callbacks.is_empty()
    }

    pub fn commit(&mut self, now: Instant) {
        if let Some((surface, toplevel)) = self.unconfigured.take() {
            toplevel.configure(0, 0, Vec::new());
            surface.configure(1);
        }
        let Requests {
            buffer,
            callbacks,
            feedbacks,
            fifo,
            present_time,
        } = std::mem::take(&mut self.requests);
        let Some(buffer) = buffer else {
            self.callbacks.extend(callbacks);
            feedbacks.iter().for_each(WpPresentationFeedback::discarded);
            return;
        };
        // Without a FIFO protocol, Mesa asks for a frame callback exactly when it presents in FIFO.
        let mode = match fifo.unwrap_or(!callbacks.is_empty()) {
            true => PresentMode::Fifo,
            false => PresentMode::Mailbox,
        };
        // Godot and Xwayland ask for callbacks too, and a plain compositor queues nothing for them.
        let queued_as = match self.hosted || fifo.is_some() {
            true => mode,
            false => PresentMode::Mailbox,
        };
        let content = Content {
            present_time,
            considered: (queued_as != PresentMode::Fifo).then_some(Considered {
                at: now,
                vblank: self.last_latched_for,
            }),
            queued_as,
            frame: buffer.data().and_then(Photodiode::frame),
            buffer,
            callbacks,
            feedbacks,
            record: Commit {
                pid: self.pid,
                mode,
                committed: now,
                shown: None,
                hold: self.latch.totals(),
            },
        };
        self.early.push_back(content);
        self.admit(self.last_latched_for);
    }

    /// Hands the latch the commits that may be shown at `vblank`.
    fn admit(&mut self, vblank: Instant) {
        let due = |content: &Content| {
            content
                .present_time
                .is_none_or(|time| time.desired <= vblank)
        };
        while self.early.front().is_some_and(due)
            && let Some(content) = self.early.pop_front()
        {
            let mode = content.queued_as;
            if let Ok(Some(dropped)) | Err(Full(dropped)) = self.latch.commit(content, mode) {
                self.discard(dropped);
            }
        }
    }

    /// Latches for `vblank`. Returns the margin by which the commit made it.
    pub fn paint(&mut self, vblank: Vblank, screen: &Screen) -> Option<Span> {
        self.last_latched_for = vblank.at;
        self.admit(vblank.at);
        self.painted = self.latch.paint();
        if let Some(report) = self.latch.take_report() {
            eprintln!("vpace-panel: {report}");
        }
        if let Some(content) = &mut self.painted {
            self.frames_shown += 1;
            self.callbacks.append(&mut content.callbacks);
            let previous = self.current.replace(content.buffer.clone());
            if let Some(previous) = previous.filter(|previous| *previous != content.buffer) {
                previous.release();
            }
        }
        if !self.swapchains.is_empty() {
            self.answer_as_gamescope(vblank, screen);
        }
        if !screen.quirks.contains(&Quirk::CallbacksAtVblank) {
            self.call_back(vblank.latch);
        }
        Some(vblank.latch - self.painted.as_ref()?.record.committed)
    }

    /// It tells of a vblank that is still to come.
    fn answer_as_gamescope(&mut self, vblank: Vblank, screen: &Screen) {
        self.send_feedback(vblank, screen);
        let now = Considered {
            at: vblank.latch,
            vblank: vblank.at,
        };
        for swapchain in &mut self.swapchains {
            if let Some(content) = &self.painted
                && let Some(time) = content.present_time
            {
                swapchain.tell_latched(time, content.considered.unwrap_or(now), vblank);
            }
            swapchain.tell_period(screen.period);
        }
    }

    /// Tells the client of the vblank that shows what was painted.
    pub fn present(&mut self, vblank: Vblank, screen: &Screen) {
        self.send_feedback(vblank, screen);
        if screen.quirks.contains(&Quirk::CallbacksAtVblank) {
            self.call_back(vblank.at);
        }
        let Some(mut content) = self.painted.take() else {
            return;
        };
        if let Some(frame) = content.frame {
            let _ = self.log.flashes.send(Flash {
                frame,
                committed: content.record.committed,
                shown: vblank,
            });
        }
        content.record.shown = Some(vblank);
        self.record(content.record);
    }

    fn call_back(&mut self, now: Instant) {
        for callback in self.callbacks.drain(..) {
            callback.done((now.as_ns() / 1_000_000) as u32);
        }
    }

    fn send_feedback(&mut self, vblank: Vblank, screen: &Screen) {
        let time = Duration::from_nanos(vblank.at.as_ns());
        let sequence = match screen.quirks.contains(&Quirk::CountsFrames) {
            true => self.frames_shown,
            false => vblank.sequence,
        };
        let feedbacks = self
            .painted
            .iter_mut()
            .flat_map(|content| content.feedbacks.drain(..));
        for feedback in feedbacks {
            (screen.outputs.iter())
                .filter(|output| output.id().same_client_as(&feedback.id()))
                .for_each(|output| feedback.sync_output(output));
            feedback.presented(
                (time.as_secs() >> 32) as u32,
                time.as_secs() as u32,
                time.subsec_nanos(),
                if screen.variable {
                    0
                } else {
                    screen.period.to_u32_ns()
                },
                (sequence >> 32) as u32,
                sequence as u32,
                Kind::Vsync | Kind::HwClock | Kind::HwCompletion,
            );
        }
    }

    fn discard(&mut self, mut content: Content) {
        if self.current.as_ref() != Some(&content.buffer) {
            content.buffer.release();
        }
        (content.feedbacks.iter()).for_each(WpPresentationFeedback::discarded);
        self.callbacks.append(&mut content.callbacks);
        self.record(content.record);
    }

    fn record(&self, commit: Commit) {
        // Nobody listens once the panel is being dropped.
        let _ = self.log.commits.send(commit);
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        while let Some(content) = (self.painted.take())
            .or_else(|| self.latch.withdraw())
            .or_else(|| self.early.pop_front())
        {
            self.discard(content);
        }
        self.current.iter().for_each(WlBuffer::release);
    }
}
