//! "Did it help?", for two logs. Each comparison is of like with like, or says that it cannot be.

mod comparison;
mod measure;
mod noise;

use serde::Serialize;
use vpace_uapi::client::GatePoint;

use crate::clock::Caveat;
use crate::figures::Entry;
use crate::label::label;
use crate::series::{Kind, LatencyFrom, Series};
use crate::statistics::sum;
use comparison::{Comparison, Outcome};
use measure::{LATENCY, OFF_CADENCE, RATE, STUTTERS, UNEVEN};
use noise::FEWEST_FRAMES;

#[derive(Debug, Serialize)]
pub struct Verdict {
    before: String,
    after: String,
    caps: [Option<String>; 2],
    helped: &'static str,
    evenness: Comparison,
    latency: Comparison,
    rate: Comparison,
}

/// The series of a log's longest swapchain, which is the game's and not its launcher's.
fn of_the_game(entries: &[Entry]) -> Option<Vec<&Entry>> {
    let longest = entries.iter().max_by_key(|entry| entry.figures.intervals)?;
    let of_it = |entry: &&Entry| entry.series.name == longest.series.name;
    Some(entries.iter().filter(of_it).collect())
}

impl Verdict {
    pub fn of(first: &[Entry], second: &[Entry]) -> Option<Self> {
        let mut logs = [of_the_game(first)?, of_the_game(second)?];
        let mut caps = logs.each_ref().map(|log| caps(&log[0].series));
        // `*.csv` gives after.csv first. The log with a cap of vpace's is the "after".
        if let [Some(_), None] = caps {
            logs.reverse();
            caps.reverse();
        }
        let both = |kinds: &[Kind]| {
            let serves = |entry: &&Entry| {
                kinds.contains(&entry.series.kind) && entry.figures.intervals >= FEWEST_FRAMES
            };
            let [before, after] = logs.each_ref().map(|log| log.iter().copied().find(serves));
            Some([before?, after?])
        };
        let takes =
            |what| Comparison::unknown(format!("it takes {FEWEST_FRAMES} {what} in each log"));
        let shown = both(&[Kind::Shown]);
        let evenness = (shown.map(|shown| shown_evenness(shown, &caps)))
            .or_else(|| Some(Comparison::of(&STUTTERS, both(&[Kind::Presented])?)))
            .unwrap_or_else(|| takes("frames in a row"));
        let latency = (shown.and_then(latency)).unwrap_or_else(|| takes("frames' latencies"));
        let rate = (shown.or_else(|| both(&[Kind::Presented, Kind::Sampled])))
            .map_or_else(|| takes("frames"), rate);

        let all = [&evenness, &latency, &rate];
        let any = |outcome| all.iter().any(|it| it.outcome == outcome);
        let is_open =
            evenness.outcome == Outcome::Unknown || all.iter().any(|it| it.needs_s.is_some());
        let helped = match (any(Outcome::Better), any(Outcome::Worse)) {
            (true, false) => "yes",
            (true, true) => "partly",
            (false, false) if is_open => "unknown",
            (false, _) => "no",
        };
        let [before, after] = logs.map(|log| log[0].file.clone());
        Some(Self {
            before,
            after,
            caps,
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
        let named = |file, cap: &Option<String>| match cap {
            Some(cap) => format!("{} (cap {cap})", label(file)),
            None => label(file),
        };
        let before = named(&self.before, &self.caps[0]);
        let after = named(&self.after, &self.caps[1]);
        [
            format!("Did it help, from {before} to {after}? {answer}."),
            self.evenness.line("Evenness"),
            self.latency.line("Latency"),
            self.rate.line("Rate"),
        ]
    }
}

/// vpace's cap in whole frames a second, or its range where it changed.
fn caps(series: &Series) -> Option<String> {
    let whole = |(cap, _): &(Option<f32>, usize)| cap.unwrap_or(0.0).round() as u32;
    let all = series.caps.iter().map(whole);
    match (all.clone().min()?, all.max()?) {
        (_, 0) => None,
        (0, most) => Some(format!("off to {most}")),
        (least, most) if least < most => Some(format!("{least} to {most}")),
        (only, _) => Some(only.to_string()),
    }
}

/// Off cadence compares only where one cadence is owed: 47 fps on 60 Hz judders with none of it.
fn shown_evenness(shown: [&Entry; 2], caps: &[Option<String>; 2]) -> Comparison {
    let one_cadence = match caps {
        [Some(before), Some(after)] => before == after,
        _ => RATE.are_alike(shown.map(|entry| entry.figures.fps)),
    };
    Comparison::of(if one_cadence { &OFF_CADENCE } else { &UNEVEN }, shown)
}

/// A clock that starts later in the frame gives only a lower bound beside the other.
fn latency(shown: [&Entry; 2]) -> Option<Comparison> {
    if shown
        .iter()
        .any(|it| it.series.latencies_ms.len() < FEWEST_FRAMES)
    {
        return None;
    }
    let lateness = shown.map(|entry| match entry.series.latency_from {
        Some(LatencyFrom::Present) => 2,
        _ => u8::from(entry.clock.starts_at(GatePoint::Acquire)),
    });
    let is_bound = [0, 1].map(|log| {
        lateness[log] > lateness[1 - log]
            || shown[log].clock.latency_caveat == Some(Caveat::TranslatorQueue)
    });
    let mut latency = Comparison::of(&LATENCY, shown);
    match (latency.outcome, is_bound) {
        (_, [false, false]) => {}
        (Outcome::Better, [true, false]) | (Outcome::Worse, [false, true]) => {
            latency.text += "; the true gap may be wider";
        }
        _ => latency.rule_out("the logs do not both see the start of a frame"),
    }
    Some(latency)
}

fn rate(logs: [&Entry; 2]) -> Comparison {
    let after = &logs[1].series;
    let at_caps_ms = (after.by_cap())
        .map(|(cap, all)| cap.map_or(sum(all), |fps| all.len() as f64 * 1e3 / f64::from(fps)));
    let is_held =
        caps(after).is_some() && RATE.are_alike([at_caps_ms.sum(), sum(&after.intervals_ms)]);
    let mut rate = Comparison::of(&RATE, logs);
    if is_held && rate.outcome == Outcome::Worse {
        rate.outcome = Outcome::Capped;
    }
    rate
}
