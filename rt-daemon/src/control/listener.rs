//! The listening socket, and its file where it has one.

use crate::Error;
use std::io::ErrorKind;
use std::os::unix::fs::FileTypeExt;
use std::path::PathBuf;
use vpace_uapi::os::{Address, Socket};

pub struct Listener {
    pub socket: Socket,
    /// Absolute, since a host may change its directory.
    file: Option<PathBuf>,
}

impl Listener {
    pub fn bind(address: &Address) -> Result<Self, Error> {
        let failed = || format!("listen at {address}");
        let socket = match Socket::listen(address) {
            Err(cause) if cause.kind() == ErrorKind::AddrInUse => {
                clear_leftover(address)?;
                Socket::listen(address)
            }
            result => result,
        };
        Ok(Self {
            socket: socket.map_err(Error::system(&failed()))?,
            file: (address.path()).and_then(|path| std::path::absolute(path).ok()),
        })
    }
}

/// Removes the socket file of a daemon that was killed, and nothing else.
fn clear_leftover(address: &Address) -> Result<(), Error> {
    let is_socket = |path: &&std::path::Path| {
        std::fs::symlink_metadata(path).is_ok_and(|file| file.file_type().is_socket())
    };
    let action = format!("listen at {address}");
    match (Socket::connect(address), address.path()) {
        (Err(cause), _) if cause.kind() == ErrorKind::PermissionDenied => {
            Err(Error::system(&action)(cause))
        }
        (Err(cause), Some(path)) if cause.kind() == ErrorKind::ConnectionRefused => {
            match is_socket(&path) {
                true => std::fs::remove_file(path).map_err(Error::system(&action)),
                false => Err(Error::Invalid(format!(
                    "cannot {action}: a file that is no socket is there; use another path"
                ))),
            }
        }
        _ => Err(Error::AlreadyRunning((*address).into())),
    }
}

impl Drop for Listener {
    fn drop(&mut self) {
        if let Some(file) = &self.file {
            let _ = std::fs::remove_file(file);
        }
    }
}
