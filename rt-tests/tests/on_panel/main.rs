//! Real games under vpace on real compositors, judged by what the display showed.

mod aiming;
mod auto_cap;
mod displays;
mod engines;
mod grids;
mod handheld;
mod hosts;
mod stage;
mod stretch;
mod uneven;
mod windows;
