//! One surface: its commits on their way through the latch to the screen.

use super::Commit;
use super::scanout::Vblank;
use std::sync::mpsc::Sender;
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
}

pub struct Content {
    buffer: WlBuffer,
    callbacks: Vec<WlCallback>,
    feedbacks: Vec<WpPresentationFeedback>,
    record: Commit,
}

pub struct Window {
    pub requests: Requests,
    /// Until the first commit, which is answered by a configure.
    pub unconfigured: Option<(XdgSurface, XdgToplevel)>,
    pub latch: Latch<Content>,
    /// Latched, and on its way to the coming vblank.
    painted: Option<Content>,
    /// Kept, as a compositor keeps the buffer that it would redraw the screen from.
    current: Option<WlBuffer>,
    /// Callbacks of commits that will never be painted themselves.
    callbacks: Vec<WlCallback>,
    pid: u32,
    log: Sender<Commit>,
}

impl Window {
    pub fn new(hold: Hold, pid: u32, log: Sender<Commit>) -> Self {
        Self {
            requests: Requests::default(),
            unconfigured: None,
            latch: Latch::new(hold),
            painted: None,
            current: None,
            callbacks: Vec::new(),
            pid,
            log,
        }
    }

    pub fn wants_a_paint(&self) -> bool {
        self.latch.waiting() > 0 || !self.callbacks.is_empty()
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
        } = std::mem::take(&mut self.requests);
        let Some(buffer) = buffer else {
            self.callbacks.extend(callbacks);
            feedbacks.iter().for_each(WpPresentationFeedback::discarded);
            return;
        };
        // Without a FIFO protocol, Mesa asks for a frame callback exactly when it presents in FIFO.
        let mode = match callbacks.is_empty() {
            true => PresentMode::Mailbox,
            false => PresentMode::Fifo,
        };
        let content = Content {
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
        if let Ok(Some(dropped)) | Err(Full(dropped)) = self.latch.commit(content, mode) {
            self.discard(dropped);
        }
    }

    /// Latches for `vblank`. Returns the margin by which the commit made it.
    pub fn paint(&mut self, vblank: Vblank) -> Option<Span> {
        self.painted = self.latch.paint();
        if let Some(report) = self.latch.take_report() {
            eprintln!("vpace-panel: {report}");
        }
        if let Some(content) = &mut self.painted {
            self.callbacks.append(&mut content.callbacks);
            let previous = self.current.replace(content.buffer.clone());
            if let Some(previous) = previous.filter(|previous| *previous != content.buffer) {
                previous.release();
            }
        }
        for callback in self.callbacks.drain(..) {
            callback.done((vblank.latch.as_ns() / 1_000_000) as u32);
        }
        Some(vblank.latch - self.painted.as_ref()?.record.committed)
    }

    /// Tells the client of the vblank that shows what was painted. `period` is `None` under
    /// variable refresh.
    pub fn present(&mut self, vblank: Vblank, period: Option<Span>, outputs: &[WlOutput]) {
        let Some(mut content) = self.painted.take() else {
            return;
        };
        let time = Duration::from_nanos(vblank.at.as_ns());
        for feedback in &content.feedbacks {
            (outputs.iter())
                .filter(|output| output.id().same_client_as(&feedback.id()))
                .for_each(|output| feedback.sync_output(output));
            feedback.presented(
                (time.as_secs() >> 32) as u32,
                time.as_secs() as u32,
                time.subsec_nanos(),
                period.map_or(0, Span::to_u32_ns),
                (vblank.sequence >> 32) as u32,
                vblank.sequence as u32,
                Kind::Vsync | Kind::HwClock | Kind::HwCompletion,
            );
        }
        content.record.shown = Some(vblank);
        self.record(content.record);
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
        let _ = self.log.send(commit);
    }
}

impl Drop for Window {
    fn drop(&mut self) {
        while let Some(content) = self.painted.take().or_else(|| self.latch.withdraw()) {
            self.discard(content);
        }
        self.current.iter().for_each(WlBuffer::release);
    }
}
