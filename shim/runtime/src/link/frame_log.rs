//! The frame log: one CSV row a frame, in the format that `docs/reference/logs.md` gives.
//!
//! It has a thread of its own, because a slow card must not delay feedback to the daemon.
//! The file has a shared `flock` until that thread ends, by which `vpace` knows that it is in use.

use crate::platform;
use rustix::fs::{FlockOperation, OFlags, fcntl_setfl, flock};
use std::fmt::{self, Write as _};
use std::fs::File;
use std::io::{self, Read as _, Write as _};
use std::os::unix::fs::{FileTypeExt, OpenOptionsExt};
use std::path::Path;
use std::sync::mpsc;
use vpace_shim_core::Finished;
use vpace_uapi::client::Engine;
use vpace_uapi::{Fate, Instant, Rate};

const COLUMNS_1: &str = "vpace_log,game,pid,swapchain,frame,cap,gate,\
    due_ms,started_ms,presented_ms,ready_ms,shown_ms,discarded";
const MORE_COLUMNS_2: &str = ",gate_point,engine";
/// At a batch every 40 ms, the disk may stall for 40 s before rows are lost.
const QUEUED_BATCHES: usize = 1000;

#[derive(Clone, Copy, PartialEq)]
enum Version {
    /// Only to carry on a file that has it.
    One = 1,
    Two = 2,
}

impl Version {
    fn header(self) -> String {
        let more = if self == Self::One {
            ""
        } else {
            MORE_COLUMNS_2
        };
        format!("{COLUMNS_1}{more}\n")
    }
}

struct Row {
    swapchain: u32,
    engine: Engine,
    frame: Finished,
}

/// Rows, and senders that are dropped once they are written.
type Batch = (Vec<Row>, Vec<mpsc::Sender<()>>);

pub struct FrameLog {
    rows: Vec<Row>,
    writer: mpsc::SyncSender<Batch>,
}

impl FrameLog {
    pub fn start(path: &'static Path, game: &str) -> Option<Self> {
        Self::spawn(format!("the frame log {path:?}"), game, || open(path))
    }

    /// In a file that the player's command has opened and locked, where the game may not reach.
    pub fn start_in(mut file: File, game: &str) -> Option<Self> {
        Self::spawn("the frame log".into(), game, move || {
            // Only now is it certain that a new log takes an old one's place.
            if file.metadata()?.is_file() {
                file.set_len(0)?;
            }
            file.write_all(Version::Two.header().as_bytes())?;
            Ok((file, Version::Two))
        })
    }

    fn spawn(
        name: String,
        game: &str,
        open: impl FnOnce() -> io::Result<(File, Version)> + Send + 'static,
    ) -> Option<Self> {
        let (writer, batches) = mpsc::sync_channel(QUEUED_BATCHES);
        let complain = move |error: io::Error| {
            platform::say(&format!(
                "cannot write {name}: {error}; the game runs on without it"
            ));
        };
        let process = format!("{},{}", text_cell(game), std::process::id());
        let its_complaint = complain.clone();
        let write = move || {
            (open().and_then(|opened| append(opened, &process, &batches)))
                .unwrap_or_else(its_complaint);
        };
        platform::spawn("vpace-log", write).map_err(complain).ok()?;
        let rows = Vec::new();
        Some(Self { rows, writer })
    }

    pub fn add(&mut self, swapchain: u32, engine: Engine, frame: Finished) {
        self.rows.push(Row {
            swapchain,
            engine,
            frame,
        });
    }

    /// Hands the rows so far to the writer. False if they are lost because it is behind.
    pub fn commit(&mut self, done: Vec<mpsc::Sender<()>>) -> bool {
        if self.rows.is_empty() && done.is_empty() {
            return true;
        }
        let sent = self.writer.try_send((std::mem::take(&mut self.rows), done));
        !matches!(sent, Err(mpsc::TrySendError::Full(_)))
    }
}

impl Row {
    fn write(&self, text: &mut String, version: Version, process: &str) -> fmt::Result {
        let Self {
            swapchain,
            engine,
            frame,
        } = self;
        let times = &frame.times;
        let (shown, discarded) = match times.fate {
            Fate::Unknown => (None, ""),
            Fate::Discarded => (None, "1"),
            Fate::Shown(shown) => (Some(shown.at), "0"),
        };
        let (number, cap, gate) = (times.number, frame.cap.map_or(0.0, Rate::hz), frame.gate);
        write!(
            text,
            "{},{process},{swapchain},{number},{cap},{gate},",
            version as u8
        )?;
        let (started, presented) = (Some(times.started), Some(times.presented));
        for time in [times.due, started, presented, times.ready, shown] {
            write!(text, "{},", Milliseconds(time))?;
        }
        match version {
            Version::One => writeln!(text, "{discarded}"),
            Version::Two => writeln!(text, "{discarded},{},{engine}", frame.gate_point),
        }
    }
}

/// Appends, a batch a write, so that several processes of one game can share the file.
fn append(
    (mut file, version): (File, Version),
    process: &str,
    batches: &mpsc::Receiver<Batch>,
) -> io::Result<()> {
    batches.iter().try_for_each(|(rows, _done)| {
        let mut text = String::new();
        let _ = (rows.iter()).try_for_each(|row| row.write(&mut text, version, process));
        file.write_all(text.as_bytes())
    })
}

/// Takes only a new or empty file, a stream, or a frame log.
fn open(path: &Path) -> io::Result<(File, Version)> {
    let open = |flags| {
        let mut options = File::options();
        (options.append(true).create(true).custom_flags(flags)).open(path)
    };
    let mut file = match open(libc::O_NOCTTY | libc::O_NONBLOCK) {
        Err(error) if error.raw_os_error() == Some(libc::ENXIO) => {
            platform::say(&format!(
                "nothing reads the frame log {path:?}; the game runs on, and logs once something does"
            ));
            open(libc::O_NOCTTY)?
        }
        opened => opened?,
    };
    fcntl_setfl(&file, OFlags::APPEND)?;
    // A file system with no locks still takes a log.
    let _ = flock(&file, FlockOperation::LockShared);
    let (metadata, header) = (file.metadata()?, Version::Two.header());
    // A disk has no length either.
    if metadata.len() == 0 && !metadata.file_type().is_block_device() {
        file.write_all(header.as_bytes())?;
        return Ok((file, Version::Two));
    }
    let mut start = Vec::new();
    (File::open(path)?.take(header.len() as u64)).read_to_end(&mut start)?;
    let version = ([Version::One, Version::Two].into_iter())
        .find(|version| start.starts_with(version.header().as_bytes()))
        .ok_or(io::Error::other("the file holds something else"))?;
    Ok((file, version))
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
    use vpace_uapi::client::GatePoint;
    use vpace_uapi::{FrameTimes, Shown};

    /// The file after two writers have each added a row to `existing`.
    fn written_after(existing: &str) -> String {
        let name = format!(
            "vpace-frame-log-{}-{}.csv",
            std::process::id(),
            existing.len()
        );
        let path: &Path = Box::leak(std::env::temp_dir().join(name).into_boxed_path());
        std::fs::write(path, existing).unwrap();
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
            let (gate, gate_point) = (GateKind::Off, GatePoint::PresentWait);
            let mut log = FrameLog::start(path, "cube").unwrap();
            log.add(
                2,
                Engine::Dxvk,
                Finished {
                    times,
                    cap,
                    gate,
                    gate_point,
                },
            );
            let (done, wait) = mpsc::channel();
            assert!(log.commit(vec![done]));
            wait.recv().unwrap_err();
        }
        let written = std::fs::read_to_string(path).unwrap();
        std::fs::remove_file(path).unwrap();
        written.replace(&format!("cube,{},", std::process::id()), "cube,PID,")
    }

    #[test]
    fn version_two_is_written_like_this_with_one_header_for_two_writers() {
        assert_eq!(
            written_after(""),
            "vpace_log,game,pid,swapchain,frame,cap,gate,due_ms,started_ms,presented_ms,ready_ms,shown_ms,discarded,gate_point,engine\n\
             2,cube,PID,2,7,59.94,off,,1.002,12.500,12.040,30.000,0,present_wait,dxvk\n\
             2,cube,PID,2,7,0,off,,1.002,12.500,12.040,,1,present_wait,dxvk\n"
        );
    }

    #[test]
    fn a_file_of_version_one_stays_one() {
        let header = "vpace_log,game,pid,swapchain,frame,cap,gate,due_ms,started_ms,presented_ms,ready_ms,shown_ms,discarded\n";
        let rows = "1,cube,PID,2,7,59.94,off,,1.002,12.500,12.040,30.000,0\n\
                    1,cube,PID,2,7,0,off,,1.002,12.500,12.040,,1\n";
        assert_eq!(written_after(header), [header, rows].concat());
    }

    #[test]
    fn a_name_stays_text() {
        assert_eq!(text_cell("a <b> & c"), "a <b> & c");
        assert_eq!(text_cell("=1+1"), "'=1+1");
        assert_eq!(text_cell("@\"x\",y\n"), "\"'@\"\"x\"\",y\n\"");
    }
}
