//! The sign and the panel: a window over the game, drawn by a process that the daemon starts.
//!
//! With nothing to show it has no window, no connection and no timer.

pub mod keeper;
mod panel;
mod picture;
mod text;
mod wayland;
mod x11;

use anyhow::Context;
use nix::poll::{PollFd, PollFlags, PollTimeout, poll};
use panel::Panel;
use picture::{Picture, Row};
use serde::{Deserialize, Serialize};
use std::io::{BufRead, BufReader, Write};
use std::os::fd::AsFd;
use std::time::{Duration, Instant};
use text::Fonts;
use vpace_rt_daemon::files::xdg;

/// A short sign stays this long, and a long one for as long as it takes to read.
const SIGN: Duration = Duration::from_secs(2);
const PER_LETTER: Duration = Duration::from_millis(60);
const PANEL_EVERY: Duration = Duration::from_millis(500);
/// The game and the desktop go first.
const NICE: i32 = 10;

/// From the daemon, as a line of JSON. The answer is a line too: why it is not shown, or empty.
#[derive(Serialize, Deserialize)]
enum Order {
    Sign(String),
    /// Opens or closes the panel of the game with this pid.
    Panel(u32),
}

/// It takes no focus and no click, and goes when it is dropped.
trait Window {
    /// Pixels for each of a usual display's, and how many of them a picture may be wide.
    fn room(&self) -> (f32, usize);
    fn show(&mut self, picture: &Picture) -> anyhow::Result<()>;
}

fn open_window() -> anyhow::Result<Box<dyn Window>> {
    // gamescope draws its layer shell only while it has no X11 overlay, and a Deck always has one.
    let wayland = xdg::variable("GAMESCOPE_WAYLAND_DISPLAY")
        .is_none()
        .then(wayland::Layer::open);
    Ok(match wayland {
        Some(Ok(layer)) => Box::new(layer),
        _ => Box::new(x11::Popup::open().context("there is no layer shell and no X11 display")?),
    })
}

#[derive(Default)]
struct Overlay {
    /// And when it ends.
    sign: Option<(String, Instant)>,
    panel: Option<Panel>,
    window: Option<(Box<dyn Window>, Fonts)>,
}

impl Overlay {
    fn obey(&mut self, order: Order) -> anyhow::Result<()> {
        match order {
            Order::Sign(text) => {
                let reading = SIGN.max(PER_LETTER * text.chars().count() as u32);
                self.sign = Some((text, Instant::now() + reading));
            }
            Order::Panel(_) if self.panel.is_some() => self.panel = None,
            Order::Panel(pid) => self.panel = Some(Panel::open(pid)?),
        }
        self.draw()
    }

    fn draw(&mut self) -> anyhow::Result<()> {
        self.sign.take_if(|(_, end)| *end <= Instant::now());
        let lines = self
            .sign
            .iter()
            .flat_map(|(text, _)| text.lines().enumerate());
        let mut rows = Vec::from_iter(lines.map(|(index, line)| match index {
            0 => Row::Heading(line.into()),
            _ => Row::Text(line.into()),
        }));
        match self.panel.as_mut().and_then(Panel::rows) {
            Some(panel) => rows.extend(panel),
            None => self.panel = None,
        }
        if rows.is_empty() {
            self.window = None;
            return Ok(());
        }
        let (window, fonts) = match &mut self.window {
            Some(open) => open,
            closed => closed.insert((open_window()?, Fonts::load()?)),
        };
        window.show(&Picture::of(&rows, fonts, window.room()))
    }

    fn next_draw(&self) -> Option<Duration> {
        let sign =
            (self.sign.as_ref()).map(|(_, end)| end.saturating_duration_since(Instant::now()));
        sign.into_iter()
            .chain(self.panel.as_ref().map(|_| PANEL_EVERY))
            .min()
    }
}

/// Serves the daemon on standard input until that has gone.
pub fn serve() -> anyhow::Result<()> {
    rustix::process::setpriority_process(None, NICE).ok();
    let daemon = crate::launch::process::inherit(0)?;
    let (mut orders, mut overlay) = (BufReader::new(&daemon).lines(), Overlay::default());
    loop {
        // Rounded up, or the last millisecond would be a busy one.
        let wait =
            (overlay.next_draw()).map(|it| u16::try_from(it.as_millis() + 1).unwrap_or(u16::MAX));
        let mut polled = [PollFd::new(daemon.as_fd(), PollFlags::POLLIN)];
        let is_order = poll(&mut polled, PollTimeout::from(wait)) == Ok(1);
        let drawn = match is_order.then(|| orders.next()) {
            Some(Some(order)) => overlay.obey(serde_json::from_str(&order?)?),
            Some(None) => return Ok(()),
            None => overlay.draw(),
        };
        let why_not = drawn.err().map(|why| why.to_string().replace('\n', " "));
        if why_not.is_some() {
            overlay = Overlay::default();
        }
        if is_order {
            writeln!(&daemon, "{}", why_not.unwrap_or_default())?;
        }
    }
}
