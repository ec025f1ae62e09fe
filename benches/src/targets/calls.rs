//! Calls that take nanoseconds.

use super::Row;
use crate::cases;
use std::time::Instant;
use vpace_rt_tests::harness::median;

const TURNS: usize = 301;
const CALLS_PER_TURN: u32 = 20_000;
/// How much two costs may differ and still be the same.
const SAME: f64 = 1.1;

pub fn measure() -> Vec<Row> {
    let (read, clock) = in_turns(cases::page_read(), cases::clock_gettime());
    let page = Row::new("page read", read, "ns").at_most(1.0, "clock_gettime", clock);

    let (slow, fast) = in_turns(cases::fit_update(60.0), cases::fit_update(500.0));
    let fit = if median(fast.clone()) >= median(slow.clone()) {
        Row::new("fit update at 500 Hz", fast, "ns").at_most(SAME, "at 60 Hz", slow)
    } else {
        Row::new("fit update at 60 Hz", slow, "ns").at_most(SAME, "at 500 Hz", fast)
    };

    let mut decide = cases::latch_decision();
    let counted = allocation_counter::measure(|| _ = turn(&mut decide));
    let (decision, clock) = in_turns(decide, cases::clock_gettime());
    let latch = Row::new("latch decision", decision, "ns").at_most(1.0, "clock_gettime", clock);
    let allocations = Row::new("latch allocations", [counted.count_total as f64], "");
    vec![page, fit, latch, allocations]
}

/// The nanoseconds that each takes, turn by turn.
fn in_turns(mut first: impl FnMut(), mut second: impl FnMut()) -> (Vec<f64>, Vec<f64>) {
    (0..TURNS)
        .map(|_| (turn(&mut first), turn(&mut second)))
        .unzip()
}

fn turn(call: &mut impl FnMut()) -> f64 {
    let began = Instant::now();
    (0..CALLS_PER_TURN).for_each(|_| call());
    began.elapsed().as_nanos() as f64 / f64::from(CALLS_PER_TURN)
}
