//! Finding the daemons that this user runs.

use crate::Error;
use std::io::ErrorKind;
use std::os::unix::net::UnixDatagram;
use std::path::Path;
use vpace_uapi::os::Address;

const SOCKET_TABLE: &str = "/proc/net/unix";
/// The kernel's `__SO_ACCEPTCON`, as the table prints it.
const LISTENING: &str = "00010000";

/// The names of this user's running sessions, sorted.
pub fn sessions() -> Result<Vec<String>, Error> {
    let table = std::fs::read(SOCKET_TABLE).map_err(Error::system("read /proc/net/unix"))?;
    let mut names = listed(&String::from_utf8_lossy(&table), &Address::session_prefix());
    // Those in other network namespaces are known only by their files.
    let files = (Address::session_folders().iter()).flat_map(|folder| folder.read_dir());
    for file in (files.flatten().flatten()).filter(|file| is_bound(&file.path())) {
        let name = file.file_name().display().to_string();
        let name = (name.strip_suffix(".socket")).filter(|name| Address::of_session(name).is_ok());
        names.extend(name.map(str::to_owned));
    }
    names.sort();
    names.dedup();
    Ok(names)
}

/// Whether a daemon has this socket file. Asking with the wrong type of socket does not wake it.
pub fn is_bound(file: &Path) -> bool {
    let asked = UnixDatagram::unbound().and_then(|socket| socket.connect(file));
    !asked.is_err_and(|it| {
        matches!(
            it.kind(),
            ErrorKind::ConnectionRefused | ErrorKind::NotFound
        )
    })
}

fn listed(table: &str, prefix: &str) -> Vec<String> {
    let session = |row: &str| match row.split_whitespace().collect::<Vec<_>>()[..] {
        [_, _, _, LISTENING, _, _, _, path] => path.strip_prefix(prefix).map(str::to_owned),
        _ => None,
    };
    (table.lines().filter_map(session))
        .filter(|name| Address::of_session(name).is_ok())
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_killed_daemons_file_is_told_from_a_live_ones() {
        let folder = tempfile::tempdir().unwrap();
        let file = folder.path().join("deck.socket");
        let address = Address::of_socket(file.as_ref()).unwrap();
        let socket = vpace_uapi::os::Socket::listen(&address).unwrap();
        assert!(is_bound(&file) && socket.accept().is_err());
        drop(socket);
        assert!(!is_bound(&file));
    }

    #[test]
    fn only_this_users_listeners_count() {
        let table = "Num RefCount Protocol Flags Type St Inode Path
0: 00000002 00000000 00010000 0005 01 11 @vpace/7/deck
0: 00000003 00000000 00000000 0005 03 12 @vpace/7/gone
0: 00000002 00000000 00010000 0005 01 13 @vpace/70/other
0: 00000002 00000000 00010000 0005 01 14 @vpace/7/\x1b[31m
0: 00000002 00000000 00010000 0001 01 15";
        assert_eq!(listed(table, "@vpace/7/"), ["deck"]);
    }
}
