//! Where a daemon listens.

use crate::env;
use nix::sys::socket::UnixAddr;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;
use std::{ffi::OsStr, fmt, os::unix::ffi::OsStrExt};

static SESSION_FOLDERS: LazyLock<Vec<PathBuf>> = LazyLock::new(|| {
    let runtime = std::env::var_os("XDG_RUNTIME_DIR").map(|it| Path::new(&it).join("vpace"));
    let shared = format!("/tmp/vpace-{}", nix::unistd::geteuid()).into();
    (runtime.into_iter().filter(|folder| folder.is_absolute()))
        .chain([shared])
        .collect()
});

/// A Unix socket's name. A session's is abstract, so a container with a private `/run` and `/tmp`
/// still reaches it. One with a network namespace of its own reaches [`Self::session_files`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Address(UnixAddr);

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum AddressError {
    #[error("invalid session name {0:?}: use 1 to 64 letters, digits, '.', '_' or '-'")]
    Session(String),
    #[error("invalid socket name {0:?}: use a path or @name of 1 to 107 bytes")]
    Socket(String),
}

impl Address {
    pub const DEFAULT_SESSION: &str = "default";

    /// What this user's session sockets start with, as `/proc/net/unix` lists them.
    pub fn session_prefix() -> String {
        format!("@vpace/{}/", nix::unistd::geteuid())
    }

    /// Where this user's sessions keep their socket files.
    pub fn session_folders() -> &'static [PathBuf] {
        &SESSION_FOLDERS
    }

    /// The socket files at which this session listens too; none for any other address.
    pub fn session_files(&self) -> Vec<Self> {
        let text = self.to_string();
        let name = (text.strip_prefix(&Self::session_prefix()))
            .filter(|name| Self::of_session(name).is_ok());
        (Self::session_folders().iter())
            .filter_map(|folder| Some(folder.join(format!("{}.socket", name?))))
            .filter_map(|file| Self::of_socket(file.as_ref()).ok())
            .collect()
    }

    pub fn of_session(name: &str) -> Result<Self, AddressError> {
        let allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !(1..=64).contains(&name.len()) || !name.chars().all(allowed) {
            return Err(AddressError::Session(name.into()));
        }
        Self::of_socket((Self::session_prefix() + name).as_ref())
    }

    /// A path, or `@` and an abstract name.
    pub fn of_socket(name: &OsStr) -> Result<Self, AddressError> {
        // Now, as a helper thread's later read could race with a game's `setenv`.
        LazyLock::force(&SESSION_FOLDERS);
        let address = match name.as_bytes() {
            [] | [b'@'] => None,
            [b'@', name @ ..] => UnixAddr::new_abstract(name).ok(),
            path => UnixAddr::new(path).ok(),
        };
        (address.map(Self)).ok_or_else(|| AddressError::Socket(name.display().to_string()))
    }

    /// `VPACE_SOCKET`, else `VPACE_SESSION`'s, else `None`. An empty variable counts as unset.
    pub fn from_env() -> Result<Option<Self>, AddressError> {
        let variable = |name| std::env::var_os(name).filter(|value| !value.is_empty());
        (variable(env::SOCKET).map(|name| Self::of_socket(&name)))
            .or_else(|| Some(Self::of_session(&variable(env::SESSION)?.to_string_lossy())))
            .transpose()
    }

    /// The socket's file, unless the name is abstract.
    pub fn path(&self) -> Option<&Path> {
        self.0.path()
    }

    pub(super) fn unix(&self) -> &UnixAddr {
        &self.0
    }
}

/// The form that [`Address::of_socket`] reads.
impl fmt::Display for Address {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match (self.path(), self.0.as_abstract()) {
            (Some(path), _) => path.display().fmt(f),
            (None, name) => write!(f, "@{}", String::from_utf8_lossy(name.unwrap_or_default())),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_address_survives_being_written_into_a_variable() {
        let session = Address::of_session("Deck-1.a_b").unwrap();
        assert_eq!(
            session.to_string(),
            Address::session_prefix() + "Deck-1.a_b"
        );
        assert_eq!(
            Address::of_socket(session.to_string().as_ref()),
            Ok(session)
        );
        let file = Address::of_socket("/tmp/a b".as_ref()).unwrap();
        assert_eq!(file.path(), Some(Path::new("/tmp/a b")));
    }

    #[test]
    fn bad_names_are_refused() {
        for name in ["", "a/b", "a b", "é", &"x".repeat(65)] {
            assert_eq!(
                Address::of_session(name),
                Err(AddressError::Session(name.into()))
            );
        }
        for name in ["", "@", &"x".repeat(200)] {
            assert!(Address::of_socket(name.as_ref()).is_err());
        }
    }
}
