//! Displays and work on which a limiter that aims can do worse than a plain one.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Special {
    /// 60 on 60.1 Hz, with 5 ms of work
    SameRate,
    /// 324 on 360 Hz, with work of 60 % of the interval
    Fast,
    /// 30 on 60.1 Hz; a random quarter of the frames cost 85 % of the interval, and the rest 20 %
    Uneven,
    /// 60 under variable refresh of up to 144 Hz, with 8 ± 2 ms of work
    Variable,
}
