//! "Did it help?", for two logs. Each comparison is of like with like, or says that it cannot be.

use serde::Serialize;
use vpace_uapi::client::GatePoint;

use crate::clock::Caveat;
use crate::figures::{Entry, round};
use crate::label::label;
use crate::series::{Kind, LatencyFrom};

const FEWEST_INTERVALS: usize = 30;
/// Rates this near are one rate, and so owe the same cadence.
const SAME_RATE: f64 = 0.02;
/// Less than any display's period, and more than the noise in its timestamps.
const UNEVEN_MS: f32 = 1.5;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
enum Outcome {
    Better,
    Same,
    Worse,
    /// A lower rate that a cap asked for.
    Capped,
    Unknown,
}

#[derive(Debug, Serialize)]
struct Comparison {
    outcome: Outcome,
    measure: Option<&'static str>,
    before: Option<f64>,
    after: Option<f64>,
    text: String,
}

#[derive(Debug, Serialize)]
pub struct Verdict {
    before: String,
    after: String,
    helped: &'static str,
    evenness: Comparison,
    latency: Comparison,
    rate: Comparison,
}

impl Comparison {
    fn new(outcome: Outcome, measure: &'static str, values: [f64; 2], text: String) -> Self {
        let [before, after] = values.map(|value| Some(round(value)));
        Self {
            outcome,
            measure: Some(measure),
            before,
            after,
            text,
        }
    }

    fn unknown(why: &str) -> Self {
        Self {
            outcome: Outcome::Unknown,
            measure: None,
            before: None,
            after: None,
            text: why.into(),
        }
    }
}

/// For a figure that should be low. It must differ by `least`, and by `share` of the larger.
fn judge([before, after]: [f64; 2], least: f64, share: f64) -> Outcome {
    match after - before {
        change if change.abs() <= least.max(share * before.max(after)) => Outcome::Same,
        change if change < 0.0 => Outcome::Better,
        _ => Outcome::Worse,
    }
}

/// The series of a log's longest swapchain, which is the game's and not its launcher's.
struct Log<'a>(Vec<&'a Entry>);

impl<'a> Log<'a> {
    fn new(entries: &'a [Entry]) -> Option<Self> {
        let longest = entries.iter().max_by_key(|entry| entry.figures.intervals)?;
        let of_it = |entry: &&Entry| entry.series.name == longest.series.name;
        Some(Self(entries.iter().filter(of_it).collect()))
    }

    fn of_kind(&self, kind: Kind) -> Option<&'a Entry> {
        (self.0.iter().copied())
            .find(|entry| entry.series.kind == kind && entry.figures.intervals >= FEWEST_INTERVALS)
    }

    fn cap(&self) -> Option<f64> {
        self.0.iter().find_map(|entry| entry.series.usual_cap())
    }
}

impl Verdict {
    pub fn of(first: &[Entry], second: &[Entry]) -> Option<Self> {
        let mut logs = [Log::new(first)?, Log::new(second)?];
        // `*.csv` gives after.csv first. The log with a cap of vpace's is the "after".
        if logs[0].cap().is_some() && logs[1].cap().is_none() {
            logs.reverse();
        }
        let both = |kind| Some([logs[0].of_kind(kind)?, logs[1].of_kind(kind)?]);
        let (shown, presented) = (both(Kind::Shown), both(Kind::Presented));
        let [before, after] = logs.each_ref().map(|log| log.0[0]);
        let evenness = match (shown, presented) {
            (Some(shown), _) => shown_evenness(shown),
            (None, Some(presented)) => stutters(presented),
            _ => Comparison::unknown("it takes 30 frames in a row in each log"),
        };
        let latency = (shown.and_then(latency)).unwrap_or_else(|| {
            Comparison::unknown("it takes shown times and latencies in each log")
        });
        let rate = rate(shown.unwrap_or([before, after]), logs[1].cap());
        let any = |outcome| {
            [&evenness, &latency, &rate]
                .iter()
                .any(|it| it.outcome == outcome)
        };
        let helped = match (any(Outcome::Better), any(Outcome::Worse)) {
            (true, false) => "yes",
            (true, true) => "partly",
            (false, false) if evenness.outcome == Outcome::Unknown => "unknown",
            (false, _) => "no",
        };
        Some(Self {
            before: before.file.clone(),
            after: after.file.clone(),
            helped,
            evenness,
            latency,
            rate,
        })
    }

    /// A heading, and a line for each comparison.
    pub fn lines(&self) -> [String; 4] {
        let answer = match self.helped {
            "unknown" => "These logs cannot tell".into(),
            word => word[..1].to_uppercase() + &word[1..],
        };
        let line = |name, comparison: &Comparison| {
            let outcome = match comparison.outcome {
                Outcome::Better => "better",
                Outcome::Same => "the same",
                Outcome::Worse => "worse",
                Outcome::Capped => "lower, as capped",
                Outcome::Unknown => "unknown",
            };
            format!("{name} is {outcome}: {}.", comparison.text)
        };
        let [before, after] = [&self.before, &self.after].map(|file| label(file));
        [
            format!("Did it help, from {before} to {after}? {answer}."),
            line("Evenness", &self.evenness),
            line("Latency", &self.latency),
            line("Rate", &self.rate),
        ]
    }
}

/// Off cadence compares only at one rate: a game at 47 fps on 60 Hz judders with none of it.
fn shown_evenness(shown: [&Entry; 2]) -> Comparison {
    let (measure, shares, what) = match judge(shown.map(|it| it.figures.fps), 0.0, SAME_RATE) {
        Outcome::Same => (
            "off_cadence_percent",
            shown.map(|entry| entry.figures.off_cadence_percent.unwrap_or_default()),
            "off cadence",
        ),
        _ => (
            "uneven_percent",
            shown.map(|entry| uneven_percent(&entry.series.intervals_ms)),
            "for a longer or shorter time than the one before",
        ),
    };
    let text = format!(
        "{:.1} % of frames were shown {what}, and now {:.1} %",
        shares[0], shares[1]
    );
    Comparison::new(judge(shares, 0.5, 0.2), measure, shares, text)
}

fn uneven_percent(intervals: &[f32]) -> f64 {
    let uneven = (intervals.windows(2)).filter(|two| (two[1] - two[0]).abs() > UNEVEN_MS);
    100.0 * uneven.count() as f64 / (intervals.len() - 1) as f64
}

/// Presents vary with the work even where the display is perfectly even, so only stutters count.
fn stutters(presented: [&Entry; 2]) -> Comparison {
    let minutes = presented.map(|entry| entry.figures.duration_s.max(1e-3) / 60.0);
    let rates =
        [0, 1].map(|log| presented[log].figures.stutters.unwrap_or(0) as f64 / minutes[log]);
    let text = format!(
        "{:.1} stutters a minute, and now {:.1}; without shown times in both logs, judder is not seen",
        rates[0], rates[1]
    );
    let one_stutter = 1.0 / minutes[0].min(minutes[1]);
    Comparison::new(
        judge(rates, one_stutter, 0.2),
        "stutters_per_minute",
        rates,
        text,
    )
}

/// A clock that starts later in the frame gives only a lower bound beside the other.
fn latency(shown: [&Entry; 2]) -> Option<Comparison> {
    let ms = [
        shown[0].figures.latency_mean_ms?,
        shown[1].figures.latency_mean_ms?,
    ];
    let lateness = shown.map(|entry| match entry.series.latency_from {
        Some(LatencyFrom::Present) => 2,
        _ => u8::from(entry.clock.gate_point == Some(GatePoint::Acquire.name())),
    });
    let is_bound = [0, 1].map(|log| {
        lateness[log] > lateness[1 - log]
            || shown[log].clock.latency_caveat == Some(Caveat::TranslatorQueue)
    });
    let [before, after] = [0, 1].map(|log| {
        format!(
            "{}{:.1} ms",
            if is_bound[log] { "at least " } else { "" },
            ms[log]
        )
    });
    let text = format!("{before}, and now {after}");
    let (outcome, text) = match (judge(ms, 1.0, 0.05), is_bound) {
        (outcome, [false, false])
        | (outcome @ Outcome::Better, [true, false])
        | (outcome @ Outcome::Worse, [false, true]) => (outcome, text),
        _ => (
            Outcome::Unknown,
            text + "; the logs do not both see the start of a frame",
        ),
    };
    Some(Comparison::new(outcome, "latency_mean_ms", ms, text))
}

fn rate(series: [&Entry; 2], cap: Option<f64>) -> Comparison {
    let fps = series.map(|entry| entry.figures.fps);
    let at_the_cap = cap.is_some_and(|cap| judge([cap, fps[1]], 0.0, SAME_RATE) == Outcome::Same);
    let outcome = match judge([fps[1], fps[0]], 0.0, SAME_RATE) {
        Outcome::Worse if at_the_cap => Outcome::Capped,
        outcome => outcome,
    };
    Comparison::new(
        outcome,
        "fps",
        fps,
        format!("{:.1} fps, and now {:.1}", fps[0], fps[1]),
    )
}
