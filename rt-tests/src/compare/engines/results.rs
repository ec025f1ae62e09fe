//! Each run's results, kept in files of its own so that any one can be made again.

use super::cell::{Cell, Method};
use super::score::{Frame, Score};
use crate::compare::verdict::Excess;
use anyhow::{Context, Result};
use clap::ValueEnum;
use serde::{Deserialize, Serialize};
use std::path::Path;
use std::{fmt, fs};
use vpace_uapi::Instant;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Run {
    pub cell: Cell,
    pub method: Method,
    /// Or why there is none.
    pub score: Result<Score, String>,
    /// Of its stretches or turns, whose scatter gives the noise.
    pub parts: Vec<Score>,
    pub seconds: f64,
    /// The share of the machine's time that a hypervisor took away.
    pub steal_percent: f64,
    /// How many runs before it the machine spoilt.
    pub repeated: u32,
}

impl Run {
    /// Twice the standard error of a figure.
    pub fn noise(&self, figure: impl Fn(Score) -> f64) -> f64 {
        let (values, count) = (
            || self.parts.iter().map(|&it| figure(it)),
            self.parts.len() as f64,
        );
        let mean = values().sum::<f64>() / count;
        let squares: f64 = values().map(|value| (value - mean).powi(2)).sum();
        2.0 * (squares / (count * (count - 1.0)).max(1.0)).sqrt()
    }

    pub fn keep(&self, folder: &Path, frames: &[Frame], said: &str) -> Result<()> {
        fs::create_dir_all(folder).with_context(|| format!("cannot make {folder:?}"))?;
        let path = |extension| {
            folder
                .join(self.cell.file_stem(self.method))
                .with_extension(extension)
        };
        fs::write(path("json"), serde_json::to_vec_pretty(self)?)?;
        fs::write(path("log"), said)?;
        let mut file = csv::Writer::from_path(path("csv"))?;
        file.write_record("frame,input_ms,committed_ms,latched_ms,shown_ms,vblank".split(','))?;
        let ms = |time: Instant| format!("{:.3}", time.as_ns() as f64 / 1e6);
        for Frame {
            number,
            input,
            flash,
        } in frames
        {
            file.serialize((
                number,
                ms(*input),
                flash.map(|flash| ms(flash.committed)),
                flash.map(|flash| ms(flash.shown.latch)),
                flash.map(|flash| ms(flash.shown.at)),
                flash.map(|flash| flash.shown.sequence),
            ))?;
        }
        Ok(file.flush()?)
    }
}

impl fmt::Display for Run {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{:27} {:14} ", self.cell, self.method)?;
        match &self.score {
            Ok(score) => write!(
                f,
                "{:6.2} fps {:5.1} % off {:4.2} ms animation {:5.1} ms to vblank {:5.1} to commit {:4.1} % stolen",
                score.game_fps,
                score.off_cadence_percent,
                score.animation_error_ms,
                score.latency_ms,
                score.commit_ms,
                self.steal_percent
            ),
            Err(failure) => write!(f, "failed: {failure}"),
        }
    }
}

pub struct Results {
    /// Those with a run.
    pub cells: Vec<Cell>,
    pub runs: Vec<Run>,
    pub busy: bool,
}

impl Results {
    pub fn read(folder: &Path, mut cells: Vec<Cell>, busy: bool) -> Result<Self> {
        let mut runs: Vec<Run> = Vec::new();
        for cell in &cells {
            for &method in Method::value_variants() {
                let path = folder.join(cell.file_stem(method)).with_extension("json");
                if path.exists() {
                    let run = serde_json::from_slice(&fs::read(&path)?);
                    runs.push(run.with_context(|| format!("cannot read {path:?}"))?);
                }
            }
        }
        cells.retain(|&cell| runs.iter().any(|run| run.cell == cell));
        Ok(Self { cells, runs, busy })
    }

    pub fn run(&self, cell: Cell, method: Method) -> Option<&Run> {
        (self.runs.iter()).find(|run| run.cell == cell && run.method == method)
    }

    pub fn score(&self, cell: Cell, method: Method) -> Option<Score> {
        self.run(cell, method)?.score.as_ref().ok().copied()
    }

    pub fn cells_where(&self, wanted: impl Fn(Cell) -> bool) -> Vec<Cell> {
        self.cells
            .iter()
            .copied()
            .filter(|&cell| wanted(cell))
            .collect()
    }

    /// The cells in which both vpace and `peer` were run, whether or not they failed.
    pub fn contested(&self, peer: Method) -> Vec<Cell> {
        self.cells_where(|cell| {
            self.run(cell, Method::Vpace)
                .and(self.run(cell, peer))
                .is_some()
        })
    }

    /// How far vpace's mean over `cells` is above `factor` times the `peer`'s.
    pub fn excess(
        &self,
        cells: &[Cell],
        figure: fn(Score) -> f64,
        peer: Method,
        factor: f64,
    ) -> Excess {
        let noise = |method| {
            let runs = cells.iter().filter_map(|&cell| self.run(cell, method));
            runs.map(|run| run.noise(figure)).fold(0.0, f64::hypot) / cells.len() as f64
        };
        let means = (self.mean(cells, Method::Vpace, figure)).zip(self.mean(cells, peer, figure));
        means.map_or(Excess::FAILED, |(ours, theirs)| Excess {
            by: ours - factor * theirs,
            noise: noise(Method::Vpace).hypot(factor * noise(peer)),
        })
    }

    /// The mean over `cells`, which weighs each alike. `None` unless `method` has a score in all.
    pub fn mean(&self, cells: &[Cell], method: Method, figure: fn(Score) -> f64) -> Option<f64> {
        let figures = cells
            .iter()
            .map(|&cell| self.score(cell, method).map(figure));
        Some(figures.sum::<Option<f64>>()? / cells.len() as f64).filter(|_| !cells.is_empty())
    }
}
