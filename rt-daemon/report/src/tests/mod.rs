//! Whole logs in, figures or messages out.

mod logs;
mod meaning;
mod reading;
mod verdict;
