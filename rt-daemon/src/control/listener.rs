//! The listening sockets, and their files.

use crate::Error;
use crate::sessions::is_bound;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use vpace_uapi::os::{Address, Socket};

/// The address that was asked for, then a session's files.
#[derive(Default)]
pub struct Listener {
    sockets: Vec<Socket>,
    /// Each by its absolute path, since a host may change its directory, and its inode.
    files: Vec<(PathBuf, u64)>,
}

impl Listener {
    pub fn bind(address: &Address) -> Result<Self, Error> {
        let mut listener = Self::default();
        listener.add(address)?;
        for file in address.session_files() {
            // Only a game in another network namespace needs these, so a failure costs only that.
            if file.path().and_then(Path::parent).is_some_and(prepare)
                && let Err(Error::AlreadyRunning(_)) = listener.add(&file)
            {
                return Err(Error::AlreadyRunning((*address).into()));
            }
        }
        Ok(listener)
    }

    pub fn sockets(&self) -> &[Socket] {
        &self.sockets
    }

    fn add(&mut self, address: &Address) -> Result<(), Error> {
        let failure = format!("listen at {address}");
        let socket = match Socket::listen(address) {
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => {
                clear_leftover(address, &failure)?;
                Socket::listen(address)
            }
            result => result,
        };
        self.sockets.push(socket.map_err(Error::system(&failure))?);
        let file = |path| Some((std::path::absolute(path).ok()?, inode(path)?));
        self.files.extend(address.path().and_then(file));
        Ok(())
    }
}

/// Makes the sessions' folder, and clears it of killed daemons' files. False unless it is ours alone.
fn prepare(folder: &Path) -> bool {
    let _ = DirBuilder::new().mode(0o700).create(folder);
    let is_ours = fs::symlink_metadata(folder).is_ok_and(|it| {
        it.is_dir() && it.uid() == nix::unistd::geteuid().as_raw() && it.mode() & 0o022 == 0
    });
    if is_ours {
        let files = folder.read_dir().into_iter().flatten().flatten();
        let sockets = files.filter(|file| file.file_type().is_ok_and(|it| it.is_socket()));
        (sockets.filter(|file| !is_bound(&file.path())))
            .for_each(|file| drop(fs::remove_file(file.path())));
    }
    is_ours
}

fn inode(path: &Path) -> Option<u64> {
    Some(fs::symlink_metadata(path).ok()?.ino())
}

/// Removes the socket file of a daemon that was killed, and nothing else.
fn clear_leftover(address: &Address, action: &str) -> Result<(), Error> {
    let is_socket = |path| fs::symlink_metadata(path).is_ok_and(|it| it.file_type().is_socket());
    match (Socket::connect(address), address.path()) {
        (Err(cause), _) if cause.kind() == ErrorKind::PermissionDenied => {
            Err(Error::system(action)(cause))
        }
        (Err(cause), Some(path)) if cause.kind() == ErrorKind::ConnectionRefused => {
            let other = "a file that is no socket is there; use another path";
            match is_socket(path) {
                true => fs::remove_file(path).map_err(Error::system(action)),
                false => Err(Error::Invalid(format!("cannot {action}: {other}"))),
            }
        }
        _ => Err(Error::AlreadyRunning((*address).into())),
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        let own = (self.files.iter()).filter(|(file, bound)| inode(file) == Some(*bound));
        own.for_each(|(file, _)| drop(fs::remove_file(file)));
    }
}
