//! Whole logs in, figures or messages out.

mod logs;
mod meaning;
mod noise;
mod reading;
mod verdict;
