//! A real X server behind a relay that lies as an Android app's does: each Present completion gets
//! the time at which it passes, and that time over 16,666 µs as its count.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::net::{SocketAddr, UnixListener, UnixStream};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::thread::spawn;
use vpace_uapi::os::now;
use x11rb::connection::RequestConnection;
use x11rb::protocol::present::{COMPLETE_NOTIFY_EVENT, SELECT_INPUT_REQUEST};
use x11rb::protocol::xproto::GE_GENERIC_EVENT;

const REPLY: u8 = 1;

pub struct LyingServer {
    pub display: String,
    selections: Arc<AtomicU32>,
}

fn socket(display: &str) -> String {
    format!("/tmp/.X11-unix/X{}", &display[1..])
}

/// Reads `count` more bytes onto the end of `bytes`.
fn more(from: &mut UnixStream, mut bytes: Vec<u8>, count: usize) -> io::Result<Vec<u8>> {
    let had = bytes.len();
    bytes.resize(had + count, 0);
    from.read_exact(&mut bytes[had..]).map(|()| bytes)
}

fn number(bytes: &[u8]) -> usize {
    (bytes.iter().rev()).fold(0, |sum, byte| sum << 8 | usize::from(*byte))
}

fn requests(
    mut from: UnixStream,
    to: &mut UnixStream,
    present: u8,
    selections: &AtomicU32,
) -> io::Result<()> {
    let greeting = more(&mut from, Vec::new(), 12)?;
    let credentials = [6, 8].map(|at| number(&greeting[at..at + 2]).next_multiple_of(4));
    to.write_all(&more(&mut from, greeting, credentials.iter().sum())?)?;
    loop {
        let mut request = more(&mut from, Vec::new(), 4)?;
        let mut words = number(&request[2..]);
        if words == 0 {
            request = more(&mut from, request, 4)?;
            words = number(&request[4..]);
        }
        selections.fetch_add(
            (request[..2] == [present, SELECT_INPUT_REQUEST]).into(),
            Relaxed,
        );
        let rest = 4 * words - request.len();
        to.write_all(&more(&mut from, request, rest)?)?;
    }
}

fn answers(mut from: UnixStream, mut to: UnixStream, present: u8) -> io::Result<()> {
    let greeting = more(&mut from, Vec::new(), 8)?;
    let rest = 4 * number(&greeting[6..]);
    to.write_all(&more(&mut from, greeting, rest)?)?;
    loop {
        let mut answer = more(&mut from, Vec::new(), 32)?;
        if [REPLY, GE_GENERIC_EVENT].contains(&answer[0]) {
            let rest = 4 * number(&answer[4..8]);
            answer = more(&mut from, answer, rest)?;
        }
        if answer[..2] == [GE_GENERIC_EVENT, present]
            && number(&answer[8..10]) == usize::from(COMPLETE_NOTIFY_EVENT)
        {
            let us = now().as_ns() / 1000;
            answer[24..40].copy_from_slice([us, us / 16_666].map(u64::to_le_bytes).as_flattened());
        }
        to.write_all(&answer)?;
    }
}

impl LyingServer {
    pub fn before(real: &str) -> Self {
        let (server, _) = x11rb::connect(Some(real)).unwrap();
        let present = server
            .extension_information("Present")
            .unwrap()
            .unwrap()
            .major_opcode;
        let (display, listener) = (700..)
            .map(|number| format!(":{number}"))
            .find_map(|display| {
                let name = SocketAddr::from_abstract_name(socket(&display)).unwrap();
                Some((display, UnixListener::bind_addr(&name).ok()?))
            })
            .unwrap();
        let (selections, real) = (Arc::<AtomicU32>::default(), socket(real));
        let counted = selections.clone();
        spawn(move || {
            for client in listener.incoming().flatten() {
                let (mut server, counted) = (UnixStream::connect(&real).unwrap(), counted.clone());
                let [from, to] = [&server, &client].map(|it| it.try_clone().unwrap());
                spawn(move || answers(from, to, present));
                spawn(move || {
                    requests(client, &mut server, present, &counted)
                        .or_else(|_| server.shutdown(Shutdown::Both))
                });
            }
        });
        Self {
            display,
            selections,
        }
    }

    /// How often Present's events were asked for. Each time, an app replaces a window's texture.
    pub fn selections(&self) -> u32 {
        self.selections.load(Relaxed)
    }
}
