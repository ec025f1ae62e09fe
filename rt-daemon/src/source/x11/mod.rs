//! The `x11` source: the vblanks of the output that the game's window is on.

mod claim;
mod connect;
mod outputs;
mod raw;
mod reader;
mod session;
mod soft_clock;
mod xwayland;

pub use outputs::Output;
pub use reader::X11Reader;
pub use xwayland::XwaylandReader;

use connect::{Connection, connect};
use outputs::Area;
use raw::RawConnection;
use session::{Gamescope, Session};
use std::error::Error;
use std::os::fd::AsFd;
use vpace_uapi::Span;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::protocol::present::{self, ConnectionExt as _, EventMask};
use x11rb::protocol::xfixes::ConnectionExt as _;
use x11rb::protocol::xproto::{ConnectionExt as _, CreateWindowAux, Rectangle, WindowClass};
use xwayland::Damage;

/// An X server. It connects when first needed, and again after a failure.
pub struct Server {
    display: Option<String>,
    session: Option<Session>,
    /// On gamescope's first server, where the game is on another.
    gamescopes_first: Option<Session>,
    /// Where the game's window last was. A game may destroy one before it makes the next.
    last_area: Option<Area>,
}

/// What one look found.
#[derive(Clone, Debug)]
pub struct View {
    /// The one under the game's window; with no window, the primary one.
    pub output: Output,
    pub window_is_known: bool,
    pub is_gamescope: bool,
    pub variable_refresh: bool,
}

impl Server {
    pub fn new(display: Option<String>) -> Self {
        let display = display.or_else(|| std::env::var("DISPLAY").ok());
        Self {
            display: display.filter(|name| !name.is_empty()),
            session: None,
            gamescopes_first: None,
            last_area: None,
        }
    }

    pub fn display(&self) -> Result<&str, String> {
        (self.display.as_deref()).ok_or_else(|| "DISPLAY is not set".into())
    }

    pub fn view(&mut self, window: Option<u32>) -> Result<View, String> {
        let mut session = match self.session.take() {
            Some(session) => session,
            None => Session::open(self.display()?)?,
        };
        let (area, gamescope) = session.look(window).map_err(|cause| self.blame(&cause))?;
        self.last_area = window.and(area.or(self.last_area));
        let output = outputs::under(&self.session.insert(session).outputs, self.last_area);
        Ok(View {
            output,
            window_is_known: self.last_area.is_some(),
            is_gamescope: gamescope.server.is_some(),
            variable_refresh: (self.look_at_first(gamescope).unwrap_or(gamescope)).variable_refresh,
        })
    }

    /// Gamescope starts its servers one after the other, so their displays are numbered in a row.
    fn look_at_first(&mut self, games: Gamescope) -> Option<Gamescope> {
        let index = games.server.filter(|index| *index > 0)?;
        let display = self.display().ok()?.strip_prefix(':')?.split('.').next()?;
        let first = format!(":{}", display.parse::<u32>().ok()?.checked_sub(index)?);
        let mut session = (self.gamescopes_first.take()).or_else(|| Session::open(&first).ok())?;
        let (_, found) = session.look(None).ok()?;
        self.gamescopes_first = Some(session);
        Some(found).filter(|found| found.server == Some(0) && found.pid == games.pid)
    }

    /// Present counts the vblanks of the output under a window, mapped or not. With one of our own,
    /// the reader outlives the game's windows and hears nothing of its presents.
    pub fn reader(&self, output: &Output) -> Result<X11Reader, String> {
        let (connection, screen) = connect(self.display()?)?;
        let root = connection.setup().roots[screen].root;
        let open = || {
            Ok(X11Reader::new(
                listen(&connection, root, output.area)?,
                output.nominal,
            )?)
        };
        open().map_err(|cause: Box<dyn Error>| self.blame(&cause))
    }

    pub fn xwayland_reader(&self, window: u32, nominal: Span) -> Result<XwaylandReader, String> {
        let (connection, _) = connect(self.display()?)?;
        let open = || {
            let extension = connection.extension_information("DAMAGE")?;
            let extension = extension.ok_or("it has no DAMAGE extension")?;
            let pixel = connection.generate_id()?;
            connection.xfixes_query_version(2, 0)?.reply()?;
            let corner = Rectangle {
                width: 1,
                height: 1,
                ..Rectangle::default()
            };
            connection.xfixes_create_region(pixel, &[corner])?.check()?;
            let damage = Damage {
                opcode: extension.major_opcode,
                event: extension.first_event,
                id: connection.generate_id()?,
                pixel,
            };
            let raw = listen(&connection, window, Area::default())?;
            Ok(XwaylandReader::new(raw, damage, window, nominal)?)
        };
        open().map_err(|cause: Box<dyn Error>| self.blame(&cause))
    }

    fn blame(&self, cause: &dyn std::fmt::Display) -> String {
        format!("display {:?}: {cause}", self.display().unwrap_or_default())
    }
}

/// Makes an unmapped window in `parent`, and hands the connection over to hear its completions.
fn listen(
    connection: &Connection,
    parent: u32,
    area: Area,
) -> Result<RawConnection, Box<dyn Error>> {
    let extension = (connection.extension_information(present::X11_EXTENSION_NAME)?)
        .ok_or("it has no Present extension")?;
    connection.present_query_version(1, 0)?.reply()?;
    let window = connection.generate_id()?;
    let created = connection.create_window(
        x11rb::COPY_DEPTH_FROM_PARENT,
        window,
        parent,
        area.x,
        area.y,
        area.width.max(1),
        area.height.max(1),
        0,
        WindowClass::INPUT_OUTPUT,
        x11rb::COPY_FROM_PARENT,
        &CreateWindowAux::new().override_redirect(1),
    )?;
    created.check().map_err(|_| "the game's window has gone")?;
    let selection = connection.generate_id()?;
    (connection.present_select_input(selection, window, EventMask::COMPLETE_NOTIFY)?).check()?;
    let socket = connection.stream().as_fd().try_clone_to_owned()?;
    Ok(RawConnection::new(socket, extension.major_opcode, window))
}
