//! Tells when `config.toml` has been saved, without waking to look.

use super::Config;
use nix::sys::inotify::{AddWatchFlags, InitFlags, Inotify};
use std::os::fd::{AsFd, BorrowedFd};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, Instant};

/// An editor has finished saving once the file has been still for this long.
const STILL_FOR: Duration = Duration::from_millis(100);
/// Where the user's inotify instances are used up.
const UNWATCHED_INTERVAL: Duration = Duration::from_secs(1);

/// Differs whenever the file has been written or replaced.
type Stamp = Option<(u64, u64, i64, i64)>;

fn stamp() -> Stamp {
    let file = Config::path()?.metadata().ok()?;
    Some((file.ino(), file.len(), file.ctime(), file.ctime_nsec()))
}

pub struct ConfigWatch {
    inotify: Option<Inotify>,
    stamp: Stamp,
    changed_at: Option<Instant>,
}

impl ConfigWatch {
    /// Call it before reading the file.
    pub fn new() -> Self {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK | InitFlags::IN_CLOEXEC).ok();
        inotify.iter().for_each(add_watches);
        Self {
            inotify,
            stamp: stamp(),
            changed_at: None,
        }
    }

    /// Call [`Self::was_saved`] when this is readable, or after [`Self::timeout`].
    pub fn fd(&self) -> Option<BorrowedFd<'_>> {
        self.inotify.as_ref().map(AsFd::as_fd)
    }

    pub fn timeout(&self) -> Option<Duration> {
        (self.changed_at.map(|_| STILL_FOR))
            .or(self.inotify.is_none().then_some(UNWATCHED_INTERVAL))
    }

    pub fn is_settling(&self) -> bool {
        self.changed_at.is_some()
    }

    pub fn was_saved(&mut self) -> bool {
        if let Some(inotify) = self.inotify.as_ref().filter(|it| it.read_events().is_ok()) {
            add_watches(inotify);
        }
        let stamp = stamp();
        if std::mem::replace(&mut self.stamp, stamp) != stamp {
            self.changed_at = Some(Instant::now());
        }
        self.changed_at
            .take_if(|at| at.elapsed() >= STILL_FOR)
            .is_some()
    }
}

fn add_watches(inotify: &Inotify) {
    Config::path().inspect(|path| watch(inotify, path));
}

/// The file, and the nearest folder that exists of its own and of what it links to: editors replace
/// files, and the folder may be made later.
fn watch(inotify: &Inotify, path: &Path) {
    // Without it the kernel clears a watch's mask before it sets it again, and loses events meanwhile.
    let add = AddWatchFlags::from_bits_retain(libc::IN_MASK_ADD);
    let names = AddWatchFlags::IN_CREATE | AddWatchFlags::IN_MOVE | AddWatchFlags::IN_DELETE;
    let moves = add | names | AddWatchFlags::IN_MOVE_SELF;
    for file in path.canonicalize().as_deref().into_iter().chain([path]) {
        let watch_nearest =
            || (file.ancestors().skip(1)).position(|it| inotify.add_watch(it, moves).is_ok());
        // A folder that is made just before its parent is watched gives no event, so look again.
        let mut watched = None;
        while std::mem::replace(&mut watched, watch_nearest()) != watched {}
    }
    let _ = inotify.add_watch(
        path,
        add | AddWatchFlags::IN_MODIFY | AddWatchFlags::IN_ATTRIB,
    );
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::{fs, thread};

    #[test]
    fn a_file_is_noticed_whose_folders_were_made_while_the_watches_were_added() {
        let inotify = Inotify::init(InitFlags::IN_NONBLOCK).unwrap();
        let home = tempfile::tempdir().unwrap();
        for round in 0..1000 {
            let folder = home.path().join(format!("{round}/.config/vpace"));
            let path = folder.join("config.toml");
            watch(&inotify, &path);
            thread::scope(|scope| {
                let maker = scope.spawn(|| fs::create_dir_all(&folder).unwrap());
                loop {
                    match (maker.is_finished(), inotify.read_events()) {
                        (_, Ok(_)) => watch(&inotify, &path),
                        (true, _) => break,
                        _ => thread::yield_now(),
                    }
                }
            });
            fs::write(&path, "").unwrap();
            assert!(inotify.read_events().is_ok(), "round {round}");
            fs::remove_dir_all(home.path().join(round.to_string())).unwrap();
            while inotify.read_events().is_ok() {}
        }
    }
}
