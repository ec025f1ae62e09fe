//! The `x11` source: the vblanks of the output that the game's window is on.

mod connect;
mod outputs;
mod soft_clock;
mod tap;

pub use outputs::Spot;
pub use tap::X11Tap;

use connect::{Connection, connect};
use outputs::Area;
use std::error::Error;
use std::os::fd::AsFd;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::errors::ReplyError;
use x11rb::protocol::present::{self, ConnectionExt as _, EventMask};
use x11rb::protocol::xproto::{ConnectionExt as _, CreateWindowAux, WindowClass};

/// The scout's view of an X server. It connects when first needed, and again after a failure.
pub struct Server {
    display: Option<String>,
    connection: Option<(Connection, usize)>,
    /// Where the game's window last was. A game may destroy one before it makes the next.
    last_area: Option<Area>,
}

struct View {
    spot: Spot,
    window_is_known: bool,
    is_xwayland: bool,
}

impl Server {
    pub fn new(display: Option<String>) -> Self {
        let display = display.or_else(|| std::env::var("DISPLAY").ok());
        Self {
            display: display.filter(|name| !name.is_empty()),
            connection: None,
            last_area: None,
        }
    }

    /// The output under `window`; with no window, the primary one.
    pub fn find(&mut self, window: Option<u32>) -> Result<Spot, String> {
        let view = self.view(window)?;
        let display = self.display()?;
        if view.is_xwayland {
            Err(format!(
                "display {display:?} is Xwayland, which makes its vblanks up"
            ))
        } else if window.is_some() && !view.window_is_known {
            Err(format!("the game's window is not on display {display:?}"))
        } else {
            Ok(view.spot)
        }
    }

    /// Xwayland has no true vblanks, but it names its outputs after their connectors.
    pub fn xwayland_output(&mut self, window: u32) -> Option<Spot> {
        let view = self.view(Some(window)).ok()?;
        (view.is_xwayland && view.window_is_known).then_some(view.spot)
    }

    /// Opens a connection for the vblank thread alone.
    pub fn tap(&self, spot: &Spot) -> Result<X11Tap, String> {
        let display = self.display()?;
        let (connection, screen) = connect(display)?;
        open_tap(&connection, screen, spot).map_err(|cause| format!("display {display:?}: {cause}"))
    }

    fn display(&self) -> Result<&str, String> {
        (self.display.as_deref()).ok_or_else(|| "DISPLAY is not set".into())
    }

    fn view(&mut self, window: Option<u32>) -> Result<View, String> {
        let (connection, screen) = match self.connection.take() {
            Some(connected) => connected,
            None => connect(self.display()?)?,
        };
        let view = self.ask(&connection, screen, window).map_err(|cause| {
            let display = self.display.as_deref().unwrap_or_default();
            format!("display {display:?}: {cause}")
        })?;
        self.connection = Some((connection, screen));
        Ok(view)
    }

    fn ask(
        &mut self,
        connection: &Connection,
        screen: usize,
        window: Option<u32>,
    ) -> Result<View, ReplyError> {
        // Events that every client gets would otherwise pile up.
        while connection.poll_for_raw_event()?.is_some() {}
        let root = connection.setup().roots[screen].root;
        self.last_area = match window {
            Some(window) => outputs::area_of(connection, root, window)?.or(self.last_area),
            None => None,
        };
        let spot = outputs::under(outputs::lit(connection, root)?, self.last_area);
        // Before 23.1 it had no extension of its own, and numbered its outputs.
        let is_xwayland = connection.extension_information("XWAYLAND")?.is_some()
            || (spot.output.as_ref()).is_some_and(|name| name.starts_with("XWAYLAND"));
        Ok(View {
            spot,
            window_is_known: self.last_area.is_some(),
            is_xwayland,
        })
    }
}

/// Present counts the vblanks of the output under a window, mapped or not. With one of our own,
/// the tap outlives the game's windows and hears nothing of its presents.
fn open_tap(connection: &Connection, screen: usize, spot: &Spot) -> Result<X11Tap, Box<dyn Error>> {
    let extension = (connection.extension_information(present::X11_EXTENSION_NAME)?)
        .ok_or("it has no Present extension")?;
    connection.present_query_version(1, 0)?.reply()?;
    let window = connection.generate_id()?;
    let created = connection.create_window(
        x11rb::COPY_DEPTH_FROM_PARENT,
        window,
        connection.setup().roots[screen].root,
        spot.area.x,
        spot.area.y,
        spot.area.width.max(1),
        spot.area.height.max(1),
        0,
        WindowClass::INPUT_OUTPUT,
        x11rb::COPY_FROM_PARENT,
        &CreateWindowAux::new().override_redirect(1),
    )?;
    created.check()?;
    let selection = connection.generate_id()?;
    (connection.present_select_input(selection, window, EventMask::COMPLETE_NOTIFY)?).check()?;
    let socket = connection.stream().as_fd().try_clone_to_owned()?;
    let opcode = extension.major_opcode;
    Ok(X11Tap::new(socket, opcode, window, spot.nominal)?)
}
