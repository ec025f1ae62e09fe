//! What is compared, and where.

use super::special::Special;
use crate::latch_point::LatchModel;
use anyhow::{Context, Result, ensure};
use clap::{Parser, ValueEnum};
use serde::{Deserialize, Serialize};
use std::path::PathBuf;
use std::{fmt, str::FromStr};
use vpace_uapi::{Rate, Span, even_divisor};

/// Runs one scripted game under each limiter on vpace-panel, and scores what the panel showed.
#[derive(Clone, Debug, Parser)]
#[command(name = "vpace-compare", version)]
#[command(after_help = "Example:\n  \
    make compare-scripted ARGS='--displays 60@120.127 --work 50 --methods vpace,floor --repeats 1'")]
pub struct Plan {
    /// Caps and refresh rates; each cap must divide its rate
    #[arg(long, value_name = "CAP@HZ", value_delimiter = ',')]
    #[arg(default_value = "30@59.97,60@120.127,40@120.127,48@143.9")]
    pub displays: Vec<Display>,
    /// Mean frame costs, as shares of the cap's interval; their deviation is 6 % of it
    #[arg(
        long,
        value_name = "PERCENT",
        value_delimiter = ',',
        default_value = "20,50,75"
    )]
    #[arg(value_parser = clap::value_parser!(u32).range(0..=400))]
    pub work: Vec<u32>,
    /// Take frame costs from a file instead, as vpace-guest does, and score them from frame 110 on
    #[arg(long, value_name = "FILE", conflicts_with_all = ["work", "seconds"])]
    pub replay: Option<PathBuf>,
    #[arg(
        long,
        value_delimiter = ',',
        default_value = "floor,vpace,unaimed,late,early"
    )]
    pub methods: Vec<Method>,
    /// Rounds over all cells, each with another seed
    #[arg(long, default_value_t = 2, value_parser = clap::value_parser!(u32).range(1..=100))]
    pub repeats: u32,
    /// How long a run is scored. MangoHud's is the nearest number of whole beats, at least one
    #[arg(long, default_value_t = 8, value_parser = 1..=3600)]
    pub seconds: i64,
    /// Keep a busy process on every core
    #[arg(long)]
    pub load: bool,
    /// How often a run that the machine spoilt is made again
    #[arg(long, default_value_t = 2)]
    pub retries: u32,
    /// Cells that run at once, each on a panel of its own
    #[arg(long, default_value_t = 1, value_parser = clap::value_parser!(u32).range(1..=64))]
    pub jobs: u32,
    /// When the panel latches: moving, after-previous, or milliseconds before the vblank
    #[arg(long, value_name = "POINT", default_value = "moving")]
    pub latch: LatchModel,
    /// The game's shape, as for vpace-guest; the floor is always serial
    #[arg(long, default_value = "serial")]
    pub shape: String,
    /// Where the table, the plot, the results and the last runs' frames go
    #[arg(long, value_name = "FOLDER", default_value = "target/compare")]
    pub out: PathBuf,
    /// Run nothing: make the table and the plot again from these results
    #[arg(long, value_name = "FILE.json")]
    pub from: Option<PathBuf>,
}

impl Plan {
    pub fn cells(&self) -> Vec<Cell> {
        let works = match self.replay {
            Some(_) => vec![None],
            None => self.work.iter().copied().map(Some).collect(),
        };
        let of_display = |&display| {
            (works.iter()).map(move |&work| Cell {
                display,
                work,
                special: None,
            })
        };
        self.displays.iter().flat_map(of_display).collect()
    }

    /// How long `method` is scored, and into how many stretches that falls. A limiter on its own
    /// clock is only itself over a whole beat; the others are the same at any time.
    pub fn window(&self, method: Method, display: Display) -> (Span, usize) {
        let wanted = Span::from_secs(self.seconds);
        match display.beat().filter(|_| method.is_mangohud()) {
            _ if self.replay.is_some() => (Span::MAX, 1),
            Some(beat) => {
                let beats = wanted.ratio(beat).round().max(1.0);
                // Thirds of a run of very many beats are as good as whole.
                (
                    beat.scaled(beats),
                    if beats > 30.0 { 3 } else { beats as usize },
                )
            }
            None => (wanted, 3),
        }
    }

    /// Roughly how long a run takes.
    pub fn seconds_of(&self, method: Method, display: Display) -> u64 {
        let scored = match self.replay {
            Some(_) => self.seconds as u64,
            None => self.window(method, display).0.to_duration().as_secs(),
        };
        1 + scored + self.warm_up(method, display) as u64 / display.cap as u64
    }

    /// How many frames pass before scoring starts.
    pub fn warm_up(&self, method: Method, display: Display) -> usize {
        let seconds = match method {
            _ if self.replay.is_some() => return 110,
            Method::Vpace => 3.0,
            Method::Unaimed => 1.5,
            Method::Floor | Method::Late | Method::Early => 0.3,
        };
        (seconds * display.cap).ceil() as usize
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, ValueEnum, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Method {
    /// MangoHud, sleeping after the present
    Late,
    /// MangoHud, sleeping before the present
    Early,
    /// vpace with VPACE_AIM=0
    Unaimed,
    Vpace,
    /// A game that is told the true grid and its own cost
    Floor,
}

impl Method {
    /// As `--methods` spells it, and for its own two also MangoHud.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    pub fn is_mangohud(self) -> bool {
        matches!(self, Self::Late | Self::Early)
    }
}

impl fmt::Display for Method {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.pad(match self {
            Self::Late => "MangoHud late",
            Self::Early => "MangoHud early",
            Self::Unaimed => "vpace, unaimed",
            Self::Vpace => "vpace",
            Self::Floor => "floor",
        })
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Display {
    pub cap: f64,
    pub hz: f64,
}

impl Display {
    pub fn period(self) -> Span {
        Span::from_hz(self.hz)
    }

    pub fn cap_interval(self) -> Span {
        Span::from_hz(self.cap)
    }

    /// Vblanks for each frame.
    pub fn divisor(self) -> i64 {
        (self.hz / self.cap).round() as i64
    }

    /// The time in which the cap's own clock slips one period against the display; `None` if that
    /// is too long to wait for.
    pub fn beat(self) -> Option<Span> {
        let slip_hz = (self.hz - self.cap * self.divisor() as f64).abs();
        (slip_hz > 0.005).then(|| Span::from_hz(slip_hz))
    }
}

impl FromStr for Display {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "give a cap and a refresh rate, as in 30@59.97";
        let (cap, hz) = text.split_once('@').context(FORM)?;
        let (cap, hz): (Rate, Rate) = (cap.parse().context(FORM)?, hz.parse().context(FORM)?);
        let period = crate::panel::grid(hz.hz())?.period();
        let divides = even_divisor(cap.interval(), period, None).is_some();
        ensure!(divides, "{cap} does not divide {hz}, so there is no floor");
        Ok(Self {
            cap: cap.hz(),
            hz: hz.hz(),
        })
    }
}

impl fmt::Display for Display {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        write!(f, "{} on {}", self.cap, self.hz)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Cell {
    pub display: Display,
    /// As a percentage of the cap's interval; `None` for replayed costs.
    pub work: Option<u32>,
    #[serde(default)]
    pub(super) special: Option<Special>,
}

impl Cell {
    pub(super) fn of(special: Special) -> Self {
        let (cap, hz, work) = match special {
            Special::SameRate => (60.0, 60.1, Some(30)),
            Special::Fast => (324.0, 360.0, Some(60)),
            Special::Uneven => (30.0, 60.1, None),
            Special::Variable => (60.0, 144.0, Some(48)),
        };
        Self {
            display: Display { cap, hz },
            work,
            special: Some(special),
        }
    }

    pub(super) fn is_variable(self) -> bool {
        self.special == Some(Special::Variable)
    }

    /// There is no floor for a cap that does not divide the rate.
    pub(super) fn has(self, method: Method) -> bool {
        method != Method::Floor || self.special != Some(Special::Fast)
    }

    pub fn work_name(self) -> String {
        (self.work).map_or("replay".into(), |percent| format!("{percent} %"))
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self.special {
            Some(Special::SameRate | Special::Fast) => write!(f, "{}", self.display),
            Some(Special::Uneven) => write!(f, "{}, uneven", self.display),
            Some(Special::Variable) => write!(f, "{}, variable refresh", self.display.cap),
            None => write!(f, "{}, {}", self.display, self.work_name()),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn clock_limiters_are_scored_over_whole_beats() {
        let plan = Plan::parse_from(["compare", "--seconds", "16"]);
        let window = |method, display: &str| {
            let (length, stretches) = plan.window(method, display.parse().unwrap());
            (length.as_ns() / 100_000_000, stretches)
        };
        assert_eq!(window(Method::Late, "30@59.97"), (333, 1));
        assert_eq!(window(Method::Early, "60@120.127"), (157, 2));
        assert_eq!(window(Method::Vpace, "30@59.97"), (160, 3));
        assert_eq!(plan.cells().len(), 12);
    }
}
