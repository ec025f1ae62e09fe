//! Connections of a shim's own to the game's X server, on which no error can reach the game.

use crate::descriptors::spawn_apart;
use std::sync::mpsc;
use std::time::Duration;
use x11rb::errors::ReplyError;
use x11rb::protocol::xproto::ConnectionExt;
use x11rb::rust_connection::RustConnection;

/// A server that the game has grabbed answers nobody else.
const ANSWER_WAIT: Duration = Duration::from_millis(200);

/// Connects to `display`, by default the environment's, on a new thread, and gives what `work` sends
/// from there. `work` may go on after that.
pub fn on_own_connection<T: Send + 'static>(
    display: Option<&str>,
    work: impl FnOnce(RustConnection, mpsc::Sender<T>) + Send + 'static,
) -> Option<T> {
    let (display, (answer, answered)) = (display.map(String::from), mpsc::channel());
    let connect = move || {
        if let Ok((server, _)) = x11rb::connect(display.as_deref()) {
            work(server, answer);
        }
    };
    spawn_apart("vpace-x11", connect).ok()?;
    answered.recv_timeout(ANSWER_WAIT).ok()
}

/// Those of `windows` that no longer exist. If `live` seems not to, the game is on another server.
pub fn destroyed_x11_windows(live: u32, mut windows: Vec<u32>) -> Vec<u32> {
    let ask = move |server: RustConnection, answer: mpsc::Sender<_>| {
        let is_gone = |window: &u32| {
            (server.get_geometry(*window))
                .is_ok_and(|it| matches!(it.reply(), Err(ReplyError::X11Error(_))))
        };
        if !is_gone(&live) {
            windows.retain(is_gone);
            let _ = answer.send(windows);
        }
    };
    on_own_connection(None, ask).unwrap_or_default()
}
