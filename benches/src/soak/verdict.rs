//! Judges a soak by the game's own record, and by what the kernel says that each process holds.

use vpace_rt_tests::harness::{Usage, median};
use vpace_uapi::{Instant, Span};

/// What was seen, as a pass or a failure.
pub type Finding = Result<String, String>;

/// A cap counts as a divisor of the refresh rate, and runs at that rate, up to 1.4 % from it.
const RATE_TOLERANCE: f64 = 1.014;
/// How far a start may be ahead of any earlier one: a late start shortens the next gap by up to
/// a frame, and aiming moves starts by up to two.
const MAX_FRAMES_AHEAD: f64 = 3.0;
const MAX_GROWTH_KIB: f64 = 256.0;

/// A time during which one cap must hold.
#[derive(Clone, Copy, Debug)]
pub struct Stretch {
    pub from: Instant,
    pub until: Instant,
    pub fps: Option<f64>,
    pub refresh_hz: f64,
}

fn finding(passed: bool, text: String) -> Finding {
    if passed { Ok(text) } else { Err(text) }
}

pub fn no_hang(starts: &[Instant], limit: Span) -> Finding {
    let gaps = starts.windows(2).map(|pair| pair[1] - pair[0]);
    let longest = gaps.max().unwrap_or(Span::MAX);
    let text = format!("longest gap between frames: {:.0} ms", longest.as_ms_f64());
    finding(longest < limit, text)
}

/// Checks the span between every two starts of a stretch, so no average can hide a burst.
pub fn under_the_cap(starts: &[Instant], stretches: &[Stretch]) -> Finding {
    let mut judged = 0;
    let mut worst = (0.0, String::new());
    for stretch in stretches {
        let Some(fps) = stretch.fps else { continue };
        let mut ahead: f64 = 0.0;
        let inside = |pair: &&[Instant]| stretch.from <= pair[0] && pair[1] < stretch.until;
        for pair in starts.windows(2).filter(inside) {
            let allowed = (pair[1] - pair[0]).ratio(Span::from_hz(fps * RATE_TOLERANCE));
            ahead = (ahead + 1.0 - allowed).max(0.0);
            judged += 1;
            if ahead > worst.0 {
                let (at, hz) = ((pair[1] - starts[0]).as_ms_f64() / 1e3, stretch.refresh_hz);
                worst = (ahead, format!(" (cap {fps:.2} on {hz} Hz, at {at:.2} s)"));
            }
        }
    }
    let (ahead, place) = worst;
    let text = format!("of {judged} capped frames, the furthest ahead: {ahead:.2} frames{place}");
    finding(judged > 0 && ahead <= MAX_FRAMES_AHEAD, text)
}

/// Compares the second quarter of the run, when buffers have filled, with the last.
pub fn flat(name: &str, usage: &[Usage]) -> Finding {
    let quarter = usage.len() / 4;
    let levels = |figure: fn(&Usage) -> f64| {
        [&usage[quarter..2 * quarter], &usage[3 * quarter..]]
            .map(|part| median(part.iter().map(figure)))
    };
    let memory = levels(|usage| usage.memory_kib as f64);
    let descriptors = levels(|usage| usage.descriptors as f64);
    let threads = levels(|usage| usage.threads as f64);
    let text = format!(
        "{name}: {} to {} KiB, {} to {} descriptors, {} to {} threads",
        memory[0], memory[1], descriptors[0], descriptors[1], threads[0], threads[1]
    );
    let grew = |[early, late]: [f64; 2], allowed| late - early > allowed;
    let leaks = grew(memory, MAX_GROWTH_KIB) || grew(descriptors, 0.0) || grew(threads, 0.0);
    finding(!leaks, text)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn starts(gap_ms: impl Fn(i64) -> i64) -> Vec<Instant> {
        let mut now = Instant::default();
        Vec::from_iter((0..400).map(|frame| {
            now += Span::from_ms(gap_ms(frame));
            now
        }))
    }

    #[test]
    fn a_burst_or_a_slightly_high_rate_breaks_the_cap() {
        let cap_25 = [Stretch {
            from: Instant::default(),
            until: Instant::NEVER,
            fps: Some(25.0),
            refresh_hz: 60.0,
        }];
        assert!(under_the_cap(&starts(|n| [30, 50][n as usize % 2]), &cap_25).is_ok());
        assert!(under_the_cap(&starts(|_| 39), &cap_25).is_err());
        let catching_up = |n| match n {
            100 => 1000,
            101..106 => 1,
            _ => 40,
        };
        assert!(under_the_cap(&starts(catching_up), &cap_25).is_err());
        assert!(under_the_cap(&starts(|_| 40), &[]).is_err());
        assert!(no_hang(&starts(catching_up), Span::from_secs(1)).is_err());
    }

    #[test]
    fn steady_growth_is_a_leak() {
        let usage = |kib_per_step: u64| {
            Vec::from_iter((0..1000).map(|step| Usage {
                descriptors: 9,
                threads: 4,
                memory_kib: 5000 + step * kib_per_step,
            }))
        };
        assert!(flat("game", &usage(0)).is_ok());
        assert!(flat("game", &usage(1)).is_err());
    }
}
