//! The frame log: one CSV row a frame, in the format that `docs/report.md` gives.
//!
//! It has a thread of its own, because a slow card must not delay feedback to the daemon.

use crate::pacing::Finished;
use crate::platform;
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Read as _, Write as _};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::mpsc;
use vpace_uapi::{Fate, Instant, Rate};

const VERSION: u32 = 1;
const HEADER: &str = "vpace_log,game,pid,swapchain,frame,cap,gate,\
    due_ms,started_ms,presented_ms,ready_ms,shown_ms,discarded\n";
/// At a batch every 40 ms, the disk may stall for 40 s before rows are lost.
const QUEUED_BATCHES: usize = 1000;

/// Whole rows, and a sender that is dropped once they are written.
type Batch = (String, Option<mpsc::Sender<()>>);

pub struct FrameLog {
    /// The cells that every row starts with.
    prefix: String,
    rows: String,
    writer: mpsc::SyncSender<Batch>,
}

impl FrameLog {
    pub fn start(path: &'static Path, game: &str) -> Option<Self> {
        let (writer, batches) = mpsc::sync_channel(QUEUED_BATCHES);
        let complain = move |error: io::Error| {
            platform::say(&format!(
                "cannot write the frame log {path:?}: {error}; the game runs on without it"
            ));
        };
        let write = move || append(path, &batches).unwrap_or_else(complain);
        platform::spawn("vpace-log", write).map_err(complain).ok()?;
        Some(Self {
            prefix: format!("{VERSION},{},{}", text_cell(game), std::process::id()),
            rows: String::new(),
            writer,
        })
    }

    pub fn add(&mut self, swapchain: u32, frame: &Finished) {
        let times = &frame.times;
        let (shown, discarded) = match times.fate {
            Fate::Unknown => (None, ""),
            Fate::Discarded => (None, "1"),
            Fate::Shown(shown) => (Some(shown.at), "0"),
        };
        let (cap, gate) = (frame.cap.map_or(0.0, Rate::hz), frame.gate);
        let _ = write!(
            self.rows,
            "{},{swapchain},{},{cap},{gate},",
            self.prefix, times.number
        );
        for time in [
            times.due,
            Some(times.started),
            Some(times.presented),
            times.ready,
            shown,
        ] {
            let _ = write!(self.rows, "{},", Milliseconds(time));
        }
        let _ = writeln!(self.rows, "{discarded}");
    }

    /// Hands the rows so far to the writer. False if they are lost because it is behind.
    pub fn commit(&mut self, done: Option<mpsc::Sender<()>>) -> bool {
        if self.rows.is_empty() && done.is_none() {
            return true;
        }
        let sent = self.writer.try_send((std::mem::take(&mut self.rows), done));
        !matches!(sent, Err(mpsc::TrySendError::Full(_)))
    }
}

/// Appends, a batch a write, so that several processes of one game can share the file.
fn append(path: &Path, batches: &mpsc::Receiver<Batch>) -> io::Result<()> {
    let mut file = open(path)?;
    batches
        .iter()
        .try_for_each(|(rows, _done)| file.write_all(rows.as_bytes()))
}

/// Takes only a new or empty file, a stream, or a frame log.
fn open(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    let mut file = (options.append(true).create(true))
        .custom_flags(libc::O_NOCTTY)
        .open(path)?;
    let metadata = file.metadata()?;
    // A disk has no length either.
    if metadata.len() == 0 && !metadata.file_type().is_block_device() {
        file.write_all(HEADER.as_bytes())?;
        return Ok(file);
    }
    let mut start = Vec::new();
    (File::open(path)?.take(HEADER.len() as u64)).read_to_end(&mut start)?;
    if start != HEADER.as_bytes() {
        return Err(io::Error::other("the file holds something else"));
    }
    Ok(file)
}

/// A cell that neither a CSV reader nor a spreadsheet takes for anything but this text.
fn text_cell(text: &str) -> String {
    let formula = text.starts_with(['=', '+', '-', '@', '\'', '\t', '\r']);
    let text = if formula {
        format!("'{text}")
    } else {
        text.into()
    };
    if text.contains([',', ';', '"', '\t', '\r', '\n']) {
        return format!("\"{}\"", text.replace('"', "\"\""));
    }
    text
}

/// Milliseconds rather than nanoseconds, whose many digits a spreadsheet would round away.
struct Milliseconds(Option<Instant>);

impl fmt::Display for Milliseconds {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let us = self.0.map(|time| time.as_ns() / 1000);
        us.map_or(Ok(()), |us| write!(f, "{}.{:03}", us / 1000, us % 1000))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vpace_uapi::census::GateKind;
    use vpace_uapi::{FrameTimes, Shown};

    #[test]
    fn version_one_is_written_like_this_with_one_header_for_two_writers() {
        let pid = std::process::id();
        let path = std::env::temp_dir().join(format!("vpace-frame-log-{pid}.csv"));
        let path: &Path = Box::leak(path.into_boxed_path());
        let shown = Fate::Shown(Shown {
            at: Instant::from_ns(30_000_000),
            refresh: None,
            sequence: None,
        });
        for (cap, fate) in [(Rate::from_hz(59.94), shown), (None, Fate::Discarded)] {
            let times = FrameTimes {
                number: 7,
                due: None,
                started: Instant::from_ns(1_002_999),
                presented: Instant::from_ns(12_500_000),
                ready: Some(Instant::from_ns(12_040_000)),
                fate,
            };
            let mut log = FrameLog::start(path, "cube").unwrap();
            log.add(
                2,
                &Finished {
                    times,
                    cap,
                    gate: GateKind::Off,
                },
            );
            let (done, wait) = mpsc::channel();
            assert!(log.commit(Some(done)));
            wait.recv().unwrap_err();
        }
        let written = std::fs::read_to_string(path).unwrap();
        std::fs::remove_file(path).unwrap();
        let expected = format!(
            "vpace_log,game,pid,swapchain,frame,cap,gate,due_ms,started_ms,presented_ms,ready_ms,shown_ms,discarded\n\
             1,cube,{pid},2,7,59.94,off,,1.002,12.500,12.040,30.000,0\n\
             1,cube,{pid},2,7,0,off,,1.002,12.500,12.040,,1\n"
        );
        assert_eq!(written, expected);
    }

    #[test]
    fn a_name_stays_text() {
        assert_eq!(text_cell("a <b> & c"), "a <b> & c");
        assert_eq!(text_cell("=1+1"), "'=1+1");
        assert_eq!(text_cell("@\"x\",y\n"), "\"'@\"\"x\"\",y\n\"");
    }
}
