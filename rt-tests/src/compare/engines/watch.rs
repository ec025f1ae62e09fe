//! Watching a running game.

use super::cell::{Cell, Method};
use super::game::Game;
use super::score::{Frame, Score, frames};
use crate::guest::Work;
use crate::harness::{Bed, built};
use crate::panel::{self, Commit, Flash};
use anyhow::{Result, bail};
use std::ops::Range;
use std::path::Path;
use std::time::Duration;
use vpace_uapi::{Instant, Span, os::now};

const POLL: Duration = Duration::from_millis(50);
/// Wine and Godot start slowly on a busy machine.
const START_PATIENCE: Span = Span::from_secs(90);
const FRAME_PATIENCE: Span = Span::from_secs(10);
/// By then the shaders are compiled.
const FIRST_FRAMES: usize = 20;

/// A game, and what its panel has shown.
pub struct Watch {
    game: Game,
    flashes: Vec<Flash>,
    commits: Vec<Commit>,
}

impl Watch {
    /// Starts the game. Its panel's vblanks fall at `anchor`.
    pub fn start(cell: Cell, method: Method, anchor: Instant) -> Result<Self> {
        Self::start_with(cell, method, anchor, &[])
    }

    /// The same, with some of the game's variables changed.
    pub fn start_with(
        cell: Cell,
        method: Method,
        anchor: Instant,
        variables: &[(&str, &str)],
    ) -> Result<Self> {
        Self::start_under(&built("vpace"), cell, method, anchor, variables, None)
    }

    /// The same, with any build's command, and perhaps a capture's costs.
    pub(super) fn start_under(
        vpace: &Path,
        cell: Cell,
        method: Method,
        anchor: Instant,
        variables: &[(&str, &str)],
        replay: Option<&Work>,
    ) -> Result<Self> {
        let vblanks = panel::grid(cell.rate.hz())?.shifted(anchor - Instant::default());
        Ok(Self {
            game: Game::start_on(cell, method, vblanks, variables, vpace, replay)?,
            flashes: Vec::new(),
            commits: Vec::new(),
        })
    }

    pub fn bed(&self) -> &Bed {
        &self.game.bed
    }

    /// As a player does in a Direct3D game's menu.
    pub fn set_sync_interval(&self, interval: u32) {
        self.game.process.send_line(&interval.to_string());
    }

    /// Waits until `window` is over, and gives the times in it at which the game read input.
    pub fn inputs(&mut self, window: Range<Instant>) -> Result<Vec<Instant>> {
        self.commits(window.clone())?;
        let inputs = self.frames().into_iter().map(|frame| frame.input);
        Ok(inputs.filter(|at| window.contains(at)).collect())
    }

    /// Of each frame that was shown, when the game read its input and when it was first shown. It
    /// waits until `end` is over.
    pub fn shown_until(&mut self, end: Instant) -> Result<Vec<[Instant; 2]>> {
        self.commits(end..end)?;
        let shown = |frame: Frame| Some([frame.input, frame.flash?.shown.at]);
        Ok(self.frames().into_iter().filter_map(shown).collect())
    }

    /// What the game and its limiter have said.
    pub fn stderr(&self) -> String {
        self.game.process.stderr()
    }

    pub fn await_first_frames(&mut self) -> Result<()> {
        let shown = |watch: &Self| {
            watch
                .commits
                .iter()
                .filter(|commit| commit.shown.is_some())
                .count()
        };
        self.wait(now() + START_PATIENCE, |watch| shown(watch) >= FIRST_FRAMES)?;
        if self.game.cell.stack.spins() {
            self.game.outrank_spinning_thread();
        }
        Ok(())
    }

    /// Waits until `window` is over, and gives what was committed in it.
    pub fn commits(&mut self, window: Range<Instant>) -> Result<Vec<Commit>> {
        let over = |watch: &Self| {
            watch
                .commits
                .last()
                .is_some_and(|commit| commit.committed > window.end)
        };
        self.wait(window.end.max(now()) + FRAME_PATIENCE, over)?;
        let inside = self
            .commits
            .iter()
            .filter(|commit| window.contains(&commit.committed));
        Ok(inside.copied().collect())
    }

    /// Waits until `window` is over, and scores all of it.
    pub fn score(&mut self, window: Range<Instant>) -> Result<Score> {
        // Longer than any frame waits in a queue.
        let settled = window.end + Span::from_ms(400);
        let over = |watch: &Self| {
            watch
                .flashes
                .last()
                .is_some_and(|flash| flash.committed > settled)
        };
        self.wait(settled.max(now()) + FRAME_PATIENCE, over)?;
        let rate = self.game.cell.rate;
        let cap = rate.cap().map(|fps| Span::from_hz(fps.into()));
        Score::of(&self.frames(), window, cap, rate.period())
    }

    pub(super) fn frames(&self) -> Vec<Frame> {
        frames(&self.game.process.stdout(), &self.flashes)
    }

    fn wait(&mut self, deadline: Instant, done: impl Fn(&Self) -> bool) -> Result<()> {
        loop {
            self.flashes.extend(self.game.panel.flashes());
            self.commits.extend(self.game.panel.commits());
            match self.game.process.exit_code() {
                Some(status) => bail!("the game ended with status {status}"),
                None if done(self) => return Ok(()),
                None if now() > deadline => bail!("the game shows no frames"),
                None => std::thread::sleep(POLL),
            }
        }
    }
}
