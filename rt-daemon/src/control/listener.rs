//! The listening sockets, and their files.

use crate::Error;
use crate::sessions::is_bound;
use std::fs::{self, DirBuilder};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, FileTypeExt, MetadataExt};
use std::path::{Path, PathBuf};
use vpace_uapi::os::{Address, Socket};

/// The address that was asked for, then a session's files.
pub struct Listener(Vec<Bound>);

struct Bound {
    socket: Socket,
    /// Its absolute path, since a host may change its directory, and its inode.
    file: Option<(PathBuf, u64)>,
}

impl Listener {
    pub fn bind(address: &Address) -> Result<Self, Error> {
        let mut all = vec![Bound::new(address)?];
        for file in address.session_files() {
            // Only a game in another network namespace needs these, so a failure costs only that.
            match (file.path().and_then(Path::parent).is_some_and(prepare))
                .then(|| Bound::new(&file))
            {
                Some(Ok(bound)) => all.push(bound),
                Some(Err(Error::AlreadyRunning(_))) => {
                    return Err(Error::AlreadyRunning((*address).into()));
                }
                _ => {}
            }
        }
        Ok(Self(all))
    }

    pub fn sockets(&self) -> impl Iterator<Item = &Socket> {
        self.0.iter().map(|bound| &bound.socket)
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

impl Bound {
    fn new(address: &Address) -> Result<Self, Error> {
        let socket = match Socket::listen(address) {
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => {
                clear_leftover(address)?;
                Socket::listen(address)
            }
            result => result,
        };
        let file = |path| Some((std::path::absolute(path).ok()?, inode(path)?));
        Ok(Self {
            socket: socket.map_err(Error::system(&format!("listen at {address}")))?,
            file: address.path().and_then(file),
        })
    }
}

fn inode(path: &Path) -> Option<u64> {
    Some(fs::symlink_metadata(path).ok()?.ino())
}

/// Removes the socket file of a daemon that was killed, and nothing else.
fn clear_leftover(address: &Address) -> Result<(), Error> {
    let is_socket =
        |path: &&Path| fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket());
    let action = format!("listen at {address}");
    match (Socket::connect(address), address.path()) {
        (Err(cause), _) if cause.kind() == ErrorKind::PermissionDenied => {
            Err(Error::system(&action)(cause))
        }
        (Err(cause), Some(path)) if cause.kind() == ErrorKind::ConnectionRefused => {
            match is_socket(&path) {
                true => fs::remove_file(path).map_err(Error::system(&action)),
                false => Err(Error::Invalid(format!(
                    "cannot {action}: a file that is no socket is there; use another path"
                ))),
            }
        }
        _ => Err(Error::AlreadyRunning((*address).into())),
    }
}

impl Drop for Bound {
    fn drop(&mut self) {
        if let Some((file, _)) = self
            .file
            .take_if(|(file, bound)| inode(file) == Some(*bound))
        {
            let _ = fs::remove_file(file);
        }
    }
}
