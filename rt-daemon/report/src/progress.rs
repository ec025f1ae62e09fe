//! Opens a log, with a progress bar if it is large.

use std::fmt::Write;
use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::time::Duration;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressState, ProgressStyle};

const MAX_FILE_BYTES: u64 = 16 << 30;
/// A smaller file is read before anyone could see a progress bar, and less says nothing of the speed.
const PROGRESS_FROM_BYTES: u64 = 8 << 20;

pub fn open(path: &Path) -> Result<impl Read + use<>> {
    let file = File::open(path)?;
    let bytes = file.metadata()?.len();
    ensure!(
        bytes <= MAX_FILE_BYTES,
        "it has {bytes} bytes, and a frame log may have at most {} GiB; split it",
        MAX_FILE_BYTES >> 30
    );
    let progress = if bytes < PROGRESS_FROM_BYTES {
        ProgressBar::hidden()
    } else {
        ProgressBar::new(bytes)
    };
    let write_left = move |state: &ProgressState, text: &mut dyn Write| {
        if let Some(left) = time_left(state.elapsed(), state.pos(), bytes) {
            write!(text, ", {:.0} s left", left.as_secs_f64().ceil()).ok();
        }
    };
    let style = ProgressStyle::with_template("Reading {wide_bar} {bytes}/{total_bytes}{left}")?;
    Ok(progress
        .with_style(style.with_key("left", write_left))
        .with_finish(ProgressFinish::AndClear)
        .wrap_read(file))
}

/// By the mean speed so far. The library's own estimate is swayed by the first, tiny reads.
fn time_left(elapsed: Duration, read: u64, total: u64) -> Option<Duration> {
    (read >= PROGRESS_FROM_BYTES)
        .then(|| elapsed.mul_f64(total.saturating_sub(read) as f64 / read as f64))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_time_left_follows_the_mean_speed_once_there_is_one() {
        let second = Duration::from_secs(1);
        assert_eq!(time_left(second, 3, 400 << 20), None);
        assert_eq!(time_left(second, 100 << 20, 400 << 20), Some(3 * second));
        assert_eq!(
            time_left(second, 500 << 20, 400 << 20),
            Some(Duration::ZERO)
        );
    }
}
