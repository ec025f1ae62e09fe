//! One connection on which the select thread looks at an X server, twice a second. Each look is
//! one round trip.

use super::connect::{Connection, connect};
use super::outputs::{self, Area, Output};
use std::error::Error;
use x11rb::connection::{Connection as _, RequestConnection};
use x11rb::errors::ReplyError;
use x11rb::protocol::randr::{self, ConnectionExt as _, NotifyMask};
use x11rb::protocol::xproto::{AtomEnum, ConnectionExt as _};

/// What gamescope writes on a root window.
#[derive(Clone, Copy, Debug, Default)]
pub struct Gamescope {
    /// Which of its X servers this is.
    pub server: Option<u32>,
    pub pid: Option<u32>,
    /// Only server 0 says.
    pub variable_refresh: bool,
}

const GAMESCOPES_NAMES: [&str; 3] = [
    "GAMESCOPE_XWAYLAND_SERVER_ID",
    "GAMESCOPE_PID",
    "GAMESCOPE_VRR_FEEDBACK",
];

pub struct Session {
    connection: Connection,
    root: u32,
    atoms: [u32; 3],
    pub outputs: Vec<Output>,
}

impl Session {
    pub fn open(display: &str) -> Result<Self, String> {
        let (connection, screen) = connect(display)?;
        Self::start(connection, screen).map_err(|cause| format!("display {display:?}: {cause}"))
    }

    fn start(connection: Connection, screen: usize) -> Result<Self, Box<dyn Error>> {
        let root = connection.setup().roots[screen].root;
        let mut atoms = [0; 3];
        for (atom, name) in atoms.iter_mut().zip(GAMESCOPES_NAMES) {
            *atom = connection
                .intern_atom(false, name.as_bytes())?
                .reply()?
                .atom;
        }
        if (connection.extension_information(randr::X11_EXTENSION_NAME)?).is_some() {
            let changes =
                NotifyMask::SCREEN_CHANGE | NotifyMask::CRTC_CHANGE | NotifyMask::OUTPUT_CHANGE;
            connection.randr_select_input(root, changes)?;
        }
        let outputs = outputs::lit(&connection, root)?;
        Ok(Self {
            connection,
            root,
            atoms,
            outputs,
        })
    }

    /// Where `window` is, if the server has it. Brings the outputs up to date too.
    pub fn look(&mut self, window: Option<u32>) -> Result<(Option<Area>, Gamescope), ReplyError> {
        let (connection, root) = (&self.connection, self.root);
        let ask = |atom| connection.get_property(false, root, atom, AtomEnum::CARDINAL, 0, 1);
        let asked = self.atoms.map(ask);
        let area = window.map(|window| outputs::area_of(connection, root, window));
        let mut values = [None; 3];
        for (value, cookie) in values.iter_mut().zip(asked) {
            *value = cookie?
                .reply()?
                .value32()
                .and_then(|mut words| words.next());
        }
        let mut changed = false;
        while connection.poll_for_raw_event()?.is_some() {
            changed = true;
        }
        if changed {
            self.outputs = outputs::lit(connection, root)?;
        }
        let [server, pid, variable_refresh] = values;
        let gamescope = Gamescope {
            server,
            pid,
            variable_refresh: variable_refresh.is_some_and(|value| value != 0),
        };
        Ok((area.transpose()?.flatten(), gamescope))
    }
}
