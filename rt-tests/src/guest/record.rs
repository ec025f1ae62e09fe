//! The game's own account of its frames, so that nothing has to take a limiter's word.

use anyhow::{Context, Result};
use serde::{Deserialize, Serialize};
use std::{fs::File, path::Path, sync::Mutex};

/// One present. Times are on `CLOCK_MONOTONIC`.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Frame {
    pub round: u32,
    pub thread: u32,
    /// From 0, and so the number of buffer commits before this one.
    pub frame: u64,
    /// How many swapchains the first window had before this one.
    pub swapchain: u32,
    pub images: u32,
    /// When the game read input, and the frame's work began.
    pub start_ns: u64,
    pub work_ns: u64,
    /// When the game first asked for an image.
    pub asked_ns: u64,
    pub acquired_ns: u64,
    /// When the game called the present.
    pub submitted_ns: u64,
    /// When the present returned.
    pub presented_ns: u64,
    /// How often acquires, and for the last four also the present, gave these results.
    pub not_ready: u32,
    pub timeouts: u32,
    pub suboptimal: u32,
    pub out_of_date: u32,
    pub surface_lost: u32,
    pub device_lost: u32,
    /// When the present wait returned, if there was one.
    pub waited_ns: Option<u64>,
    pub wait_timed_out: bool,
    /// Results read from `VK_GOOGLE_display_timing`, or reports that Reflex has.
    pub timings: u32,
}

/// The last line on standard output.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Summary {
    /// Of all threads and rounds.
    pub frames: u64,
    /// From the first present to the last.
    pub seconds: f64,
    pub fps: f64,
    /// The whole process's, set-up included.
    pub cpu_ms: f64,
    pub peak_resident_kib: u64,
}

/// Reads a record, up to its last whole row if the game is still writing it.
pub fn read_record(path: &Path) -> Result<Vec<Frame>> {
    let context = || format!("cannot read the record {}", path.display());
    let text = std::fs::read_to_string(path).with_context(context)?;
    let whole = text.rsplit_once('\n').unwrap_or_default().0;
    let rows = csv::Reader::from_reader(whole.as_bytes()).into_deserialize();
    rows.collect::<Result<_, _>>().with_context(context)
}

pub struct Recorder(Mutex<Tally>);

struct Tally {
    file: Option<csv::Writer<File>>,
    frames: u64,
    first_ns: Option<u64>,
    last_ns: u64,
}

impl Recorder {
    pub fn new(path: Option<&Path>) -> Result<Self> {
        let create = |path| {
            csv::Writer::from_path(path).with_context(|| format!("cannot write to {path:?}"))
        };
        Ok(Self(Mutex::new(Tally {
            file: path.map(create).transpose()?,
            frames: 0,
            first_ns: None,
            last_ns: 0,
        })))
    }

    pub fn add(&self, frame: &Frame) -> Result<()> {
        let mut tally = self.0.lock().unwrap();
        tally.frames += 1;
        tally.first_ns.get_or_insert(frame.presented_ns);
        tally.last_ns = tally.last_ns.max(frame.presented_ns);
        if let Some(file) = &mut tally.file {
            file.serialize(frame)?;
            file.flush()?;
        }
        Ok(())
    }

    pub fn summary(&self) -> Result<Summary> {
        use nix::sys::resource::{UsageWho, getrusage};
        use nix::sys::time::TimeValLike;

        let tally = self.0.lock().unwrap();
        let seconds = (tally.last_ns - tally.first_ns.unwrap_or(0)) as f64 / 1e9;
        let usage = getrusage(UsageWho::RUSAGE_SELF)?;
        Ok(Summary {
            frames: tally.frames,
            seconds,
            fps: if seconds > 0.0 {
                (tally.frames - 1) as f64 / seconds
            } else {
                0.0
            },
            cpu_ms: (usage.user_time() + usage.system_time()).num_microseconds() as f64 / 1e3,
            peak_resident_kib: usage.max_rss() as u64,
        })
    }
}
