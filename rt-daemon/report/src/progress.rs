//! Opens a log, with a progress bar if it is large.

use std::fs::File;
use std::io::{BufReader, Read};
use std::path::Path;

use anyhow::{Result, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

const MAX_FILE_BYTES: u64 = 16 << 30;
/// A smaller file is read before anyone could see a progress bar.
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
    let style =
        ProgressStyle::with_template("Reading {wide_bar} {bytes}/{total_bytes}, {eta} left")?;
    let progress = progress
        .with_style(style)
        .with_finish(ProgressFinish::AndClear);
    // The first, tiny reads would sway the estimate of the time left.
    Ok(BufReader::with_capacity(1 << 20, progress.wrap_read(file)))
}
