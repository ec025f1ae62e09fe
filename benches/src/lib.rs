//! vpace's benchmarks. `docs/figures.md` describes them.

pub mod cases;
pub mod pipeline;
pub mod soak;
pub mod targets;
