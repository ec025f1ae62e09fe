//! One block's figures. Both arms are measured by this one function.

use super::Turn;
use serde::Serialize;
use std::ops::Range;
use vpace_uapi::cadence::{Cadence, animation_error};
use vpace_uapi::{Fate, FrameTimes, Instant, Span};

/// With fewer, a block has no figures.
const FEWEST_SHOWN: usize = 4;

#[derive(Clone, Copy, Debug, Default, Serialize)]
pub struct Block {
    pub pair: u8,
    pub is_plain: bool,
    /// Frames that started between these times count. They are on `CLOCK_MONOTONIC`.
    pub from_ns: u64,
    pub to_ns: u64,
    pub fps: Option<f64>,
    pub uneven_percent: Option<f64>,
    pub animation_error_ms: Option<f64>,
    pub latency_ms: Option<f64>,
    #[serde(skip)]
    pub(super) is_hidden: bool,
}

impl Block {
    pub(super) fn of(
        turn: Turn,
        times: Range<Instant>,
        frames: &[&FrameTimes],
        cadence: Cadence,
    ) -> Self {
        let (mut lags, mut intervals, mut off) = (Vec::new(), 0.0, 0.0);
        // The frame before, and when the last was shown. A gap in what is known breaks the row.
        let (mut number, mut last) = (0, None);
        for frame in frames {
            if std::mem::replace(&mut number, frame.number) + 1 != frame.number {
                last = None;
            }
            match frame.fate {
                Fate::Unknown => last = None,
                Fate::Discarded => {}
                Fate::Shown(shown) => {
                    lags.push(shown.at - frame.started);
                    if let Some(before) = last.replace(shown.at) {
                        intervals += 1.0;
                        off += f64::from(cadence.is_off(shown.at - before));
                    }
                }
            }
        }
        let enough = lags.len() >= FEWEST_SHOWN && intervals > 0.0;
        let ends = (frames.first().zip(frames.last()))
            .filter(|(first, last)| first.started < last.started);
        let total_ms: f64 = lags.iter().map(|lag| lag.as_ms_f64()).sum();
        Self {
            pair: turn.pair,
            is_plain: turn.is_plain,
            from_ns: times.start.as_ns(),
            to_ns: times.end.as_ns(),
            fps: ends.map(|(first, last)| {
                (last.started - first.started).as_hz()
                    * last.number.saturating_sub(first.number) as f64
            }),
            uneven_percent: enough.then(|| 100.0 * off / intervals),
            latency_ms: enough.then(|| total_ms / lags.len() as f64),
            is_hidden: lags.is_empty() && frames.iter().any(|it| it.fate == Fate::Discarded),
            animation_error_ms: animation_error(lags)
                .filter(|_| enough)
                .map(Span::as_ms_f64),
        }
    }
}
