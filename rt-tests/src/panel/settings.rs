//! What a panel starts with, and what can be changed while it runs.

use super::host::Embedding;
use super::scanout::Refresh;
use crate::latch_point::LatchModel;
use anyhow::{Context, Result};
use std::path::PathBuf;
use vpace_uapi::{Grid, Instant, Span};

/// The vblanks of a panel that refreshes `hz` times a second.
pub fn grid(hz: f64) -> Result<Grid> {
    (Grid::new(Instant::default(), Span::from_hz(hz)))
        .with_context(|| format!("{hz} is no refresh rate: give 10 to 1000 Hz"))
}

#[derive(Clone, Debug)]
pub struct Options {
    pub grid: Grid,
    pub latch: LatchModel,
    /// Seeds the draw times that move the latch.
    pub seed: u64,
    /// Where to listen; by default in a folder of the panel's own.
    pub socket: Option<PathBuf>,
    pub host: Option<Embedding>,
}

impl Options {
    pub fn new(hz: f64) -> Result<Self> {
        Ok(Self {
            grid: grid(hz)?,
            latch: LatchModel::Moving,
            seed: 1,
            socket: None,
            host: None,
        })
    }
}

/// What can be changed while the panel runs.
#[derive(Clone, Copy, Debug)]
pub enum Change {
    Grid(Grid),
    Refresh(Refresh),
    Latch(LatchModel),
}

/// Ways in which some real compositors differ from the panel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
#[non_exhaustive]
pub enum Quirk {
    /// The feedback's sequence number counts the window's frames, not vblanks
    CountsFrames,
    /// Frame callbacks are sent at the vblank, not at the latch
    CallbacksAtVblank,
    /// It has tearing control, so Mesa offers the immediate mode. Like a window on a desktop, it never tears
    OffersTearing,
}

pub(super) enum Order {
    Change(Change),
    Quirk(Quirk),
}
