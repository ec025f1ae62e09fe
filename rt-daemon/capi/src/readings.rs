//! What a host can read from the daemon.

use crate::arguments::{TextFn, required, text_sink};
use crate::host::{Handle, with_host};
use crate::result::{Code, guard, guard_optional};
use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;
use vpace_rt_daemon::{Host, Notes};
use vpace_uapi::{Fate, Instant, Span, VsyncNote, os::now};

/// Vblanks fall at `anchor_ns + k * period_ns`. This is also the note's layout on the wire.
#[repr(C)]
pub struct Note {
    pub tag: u32,
    /// How long before each a frame must be ready; 0 if unknown.
    pub stamp_lead_ns: u32,
    pub anchor_ns: u64,
    pub period_ns: u32,
    /// How much earlier still a frame generator needs its source frame.
    pub generation_lead_ns: u32,
}

const _: () = assert!(size_of::<Note>() == VsyncNote::BYTES);

fn give(note: Option<VsyncNote>, out: &mut MaybeUninit<Note>) -> Option<()> {
    let note = note?;
    out.write(Note {
        tag: VsyncNote::TAG,
        stamp_lead_ns: note.stamp_lead.map_or(0, Span::to_u32_ns),
        anchor_ns: note.vblanks.anchor().as_ns(),
        period_ns: note.vblanks.period().to_u32_ns(),
        generation_lead_ns: note.generation_lead.to_u32_ns(),
    });
    Some(())
}

/// One frame of one game. A time is 0 where it is unknown. A later release may append fields.
#[repr(C)]
pub struct Frame {
    pub pid: u32,
    pub swapchain: u32,
    pub number: u64,
    /// When the gate meant it to start.
    pub due_ns: u64,
    pub started_ns: u64,
    pub presented_ns: u64,
    /// When the GPU had finished it.
    pub ready_ns: u64,
    pub shown_ns: u64,
    pub discarded: bool,
}

/// Is given a frame that lasts until it returns, and the `user` pointer that was passed with it.
pub type FrameFn = Option<extern "C" fn(user: *mut c_void, frame: &Frame)>;

/// A subscription to notes. It outlives its host, and belongs to one thread at a time.
pub struct Subscription(Notes);

/// The rate for vpace_latch_set_limiter(); 0 while the limiter is idle. Never blocks or allocates.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_get_limiter(
    host: Option<&Handle>,
    target_fps: Option<&mut MaybeUninit<u32>>,
) -> Code {
    guard(|| {
        let target = with_host(host, |host| Ok(host.limiter_target()))?;
        required("target_fps", target_fps)?.write(target.unwrap_or(0));
        Ok(())
    })
}

/// The grid as games see it now, or VPACE_NONE. Never blocks or allocates.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_get_note(
    host: Option<&Handle>,
    note: Option<&mut MaybeUninit<Note>>,
) -> Code {
    guard_optional(|| {
        let record = with_host(host, |host| Ok(host.record()))?;
        Ok(give(record.note_at(now()), required("note", note)?))
    })
}

/// Calls `take` once, with what `vpace status --json` prints.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_get_status(host: Option<&Handle>, take: TextFn, user: *mut c_void) -> Code {
    guard(|| {
        let take = text_sink("take", take, user)?;
        let status = with_host(host, Host::status)?;
        take(&serde_json::to_string(&status).expect("it came as JSON"));
        Ok(())
    })
}

/// Calls `take` for each frame reported since the last call, oldest first. The last 1,024 are kept.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_read_frames(
    host: Option<&Handle>,
    take: FrameFn,
    user: *mut c_void,
) -> Code {
    guard(|| {
        let take = required("take", take)?;
        for frame in with_host(host, Host::frames)? {
            let times = frame.times;
            let frame = Frame {
                pid: frame.pid,
                swapchain: frame.swapchain,
                number: times.number,
                due_ns: times.due.map_or(0, Instant::as_ns),
                started_ns: times.started.as_ns(),
                presented_ns: times.presented.as_ns(),
                ready_ns: times.ready.map_or(0, Instant::as_ns),
                shown_ns: match times.fate {
                    Fate::Shown(shown) => shown.at.as_ns(),
                    _ => 0,
                },
                discarded: times.fate == Fate::Discarded,
            };
            take(user, &frame);
        }
        Ok(())
    })
}

/// Asks for a note as soon as there is a grid, and whenever it moves. On failure `*notes` is NULL.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_subscribe(
    host: Option<&Handle>,
    notes: Option<&mut MaybeUninit<Option<Box<Subscription>>>>,
) -> Code {
    guard(|| {
        let notes = required("notes", notes)?.write(None);
        *notes = Some(Box::new(Subscription(with_host(host, Host::subscribe)?)));
        Ok(())
    })
}

/// A descriptor that polls readable when vpace_notes_next() has an answer. Do not close it.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_notes_fd(
    notes: Option<&Subscription>,
    fd: Option<&mut MaybeUninit<c_int>>,
) -> Code {
    guard(|| {
        required("fd", fd)?.write(required("notes", notes)?.0.as_fd().as_raw_fd());
        Ok(())
    })
}

/// The next note, or VPACE_NONE if none comes within `timeout_ms`.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_notes_next(
    notes: Option<&Subscription>,
    timeout_ms: u32,
    note: Option<&mut MaybeUninit<Note>>,
) -> Code {
    guard_optional(|| {
        let (notes, note) = (required("notes", notes)?, required("note", note)?);
        Ok(give(
            notes.0.next(Duration::from_millis(timeout_ms.into()))?,
            note,
        ))
    })
}

/// NULL is ignored.
#[unsafe(no_mangle)]
pub extern "C" fn vpace_notes_free(notes: Option<Box<Subscription>>) {
    drop(notes);
}
