//! Least-squares sums over a sliding window, at the same cost and size for any sample rate.
//!
//! Samples are summed into buckets of equal length, and leave a bucket at a time. The sums are
//! wrapping integers: taking a bucket out is exact, and however large the sums grow, the moments
//! about a recent point are small and come out right.

use core::num::Wrapping;
use heapless::Deque;
use vpace_uapi::{Instant, Span};

const BUCKETS: usize = 10;

/// A vblank's number and its time.
#[derive(Clone, Copy, Debug)]
pub struct Point {
    pub number: i64,
    pub at: Instant,
}

/// n, Σx, Σy, Σx², Σxy and Σy², with x the number and y the time in nanoseconds.
#[derive(Clone, Copy, Debug, Default)]
struct Sums([Wrapping<i128>; 6]);

impl Point {
    fn coordinates(self) -> (Wrapping<i128>, Wrapping<i128>) {
        (
            Wrapping(self.number.into()),
            Wrapping(self.at.as_ns().into()),
        )
    }
}

/// The window's means, measured from some point, and its sums of squares about those means.
#[derive(Clone, Copy, Debug)]
pub struct Moments {
    pub count: f64,
    pub mean_number: f64,
    pub mean_ns: f64,
    pub xx: f64,
    pub xy: f64,
    pub yy: f64,
}

#[derive(Clone, Debug)]
pub struct History {
    bucket_length: Span,
    total: Sums,
    open: Sums,
    open_until: Instant,
    closed: Deque<Sums, BUCKETS>,
}

impl History {
    pub fn new(length: Span, first: Point) -> Self {
        let bucket_length = length / BUCKETS as i64;
        let mut history = Self {
            bucket_length,
            total: Sums::default(),
            open: Sums::default(),
            open_until: first.at + bucket_length,
            closed: Deque::new(),
        };
        history.add(first);
        history
    }

    pub fn add(&mut self, point: Point) {
        if point.at >= self.open_until {
            self.close_bucket();
            self.open_until = point.at + self.bucket_length;
        }
        let (x, y) = point.coordinates();
        let terms = [Wrapping(1), x, y, x * x, x * y, y * y];
        for (at, term) in terms.into_iter().enumerate() {
            self.open.0[at] += term;
            self.total.0[at] += term;
        }
    }

    fn close_bucket(&mut self) {
        if self.closed.is_full() {
            let oldest = self.closed.pop_front().unwrap_or_default();
            for (total, term) in self.total.0.iter_mut().zip(oldest.0) {
                *total -= term;
            }
        }
        // There is room now.
        let _ = self.closed.push_back(core::mem::take(&mut self.open));
    }

    pub fn moments(&self, origin: Point) -> Moments {
        let [n, x, y, xx, xy, yy] = self.total.0;
        let (origin_x, origin_y) = origin.coordinates();
        let count = n.0 as f64;
        let per_sample = |sum: Wrapping<i128>| sum.0 as f64 / count;
        Moments {
            count,
            mean_number: per_sample(x - n * origin_x),
            mean_ns: per_sample(y - n * origin_y),
            xx: per_sample(n * xx - x * x),
            xy: per_sample(n * xy - x * y),
            yy: per_sample(n * yy - y * y),
        }
    }
}
