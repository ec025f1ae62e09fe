//! An X screen's lit outputs, and which of them a window is on.

use super::connect::Connection;
use crate::source::output::{Identity, Timings};
use vpace_uapi::Span;
use x11rb::connection::RequestConnection;
use x11rb::errors::ReplyError;
use x11rb::protocol::randr::{self, ConnectionExt as _, ModeFlag, ModeInfo};
use x11rb::protocol::xproto::ConnectionExt as _;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Area {
    pub x: i16,
    pub y: i16,
    pub width: u16,
    pub height: u16,
}

impl Area {
    fn overlap(self, other: Self) -> i64 {
        let shared = |start: i16, length: u16, other_start: i16, other_length: u16| {
            let end = |start: i16, length: u16| i64::from(start) + i64::from(length);
            let from = i64::from(start.max(other_start));
            (end(start, length).min(end(other_start, other_length)) - from).max(0)
        };
        shared(self.x, self.width, other.x, other.width)
            * shared(self.y, self.height, other.y, other.height)
    }
}

/// An output in one mode. The default is the whole of a screen that lists no outputs.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Output {
    pub name: Option<String>,
    pub identity: Identity,
    pub area: Area,
    pub nominal: Option<Span>,
    pub is_xwaylands: bool,
}

/// The primary output comes first. Nothing here makes the server probe its hardware.
pub fn lit(connection: &Connection, root: u32) -> Result<Vec<Output>, ReplyError> {
    if (connection.extension_information(randr::X11_EXTENSION_NAME)?).is_none() {
        return Ok(Vec::new());
    }
    let screen = (connection.randr_get_screen_resources_current(root)?).reply()?;
    let primary = connection.randr_get_output_primary(root)?.reply()?.output;
    let time = screen.config_timestamp;
    let has_xwaylands_extension = connection.extension_information("XWAYLAND")?.is_some();
    let mut outputs = Vec::new();
    for &crtc in &screen.crtcs {
        let crtc = connection.randr_get_crtc_info(crtc, time)?.reply()?;
        let mode = screen.modes.iter().find(|mode| mode.id == crtc.mode);
        let (Some(mode), Some(&output)) = (mode, crtc.outputs.first()) else {
            continue;
        };
        let name = connection
            .randr_get_output_info(output, time)?
            .reply()?
            .name;
        // Before 23.1 it had no extension of its own, and numbered its outputs.
        let is_xwaylands = has_xwaylands_extension || name.starts_with(b"XWAYLAND");
        let name = Some(String::from_utf8_lossy(&name).into_owned());
        let mut identity = identity(connection, output)?;
        // It names its outputs after their connectors.
        identity.name = name.clone().filter(|_| is_xwaylands);
        let output = Output {
            name,
            identity,
            area: Area {
                x: crtc.x,
                y: crtc.y,
                width: crtc.width,
                height: crtc.height,
            },
            nominal: period(mode, is_xwaylands),
            is_xwaylands,
        };
        match crtc.outputs.contains(&primary) {
            true => outputs.insert(0, output),
            false => outputs.push(output),
        }
    }
    Ok(outputs)
}

fn identity(connection: &Connection, output: u32) -> Result<Identity, ReplyError> {
    let property = |name: &[u8]| -> Result<Vec<u8>, ReplyError> {
        let atom = connection.intern_atom(false, name)?.reply()?.atom;
        let value =
            connection.randr_get_output_property(output, atom, 0u32, 0, 32, false, false)?;
        Ok(value.reply()?.data)
    };
    Ok(Identity {
        name: None,
        connector_id: (property(b"CONNECTOR_ID")?.first_chunk().copied()).map(u32::from_ne_bytes),
        edid: property(b"EDID")?.first_chunk().copied(),
    })
}

fn period(mode: &ModeInfo, is_xwaylands: bool) -> Option<Span> {
    // Xwayland makes its modes up by CVT, which rounds the clock down to a multiple of 250 kHz.
    let rounded_off_hz = if is_xwaylands { 125_000 } else { 0 };
    let timings = Timings {
        clock_hz: u64::from(mode.dot_clock) + rounded_off_hz,
        htotal: mode.htotal,
        vtotal: mode.vtotal,
        interlaced: mode.mode_flags.contains(ModeFlag::INTERLACE),
        double_scan: mode.mode_flags.contains(ModeFlag::DOUBLE_SCAN),
    };
    timings.period()
}

/// Where a window is on the screen; `None` if the server has no such window.
pub fn area_of(
    connection: &Connection,
    root: u32,
    window: u32,
) -> Result<Option<Area>, ReplyError> {
    let size = connection.get_geometry(window)?;
    let corner = connection.translate_coordinates(window, root, 0, 0)?;
    match (size.reply(), corner.reply()) {
        (Ok(size), Ok(corner)) => Ok(Some(Area {
            x: corner.dst_x,
            y: corner.dst_y,
            width: size.width,
            height: size.height,
        })),
        (Err(broken @ ReplyError::ConnectionError(_)), _) => Err(broken),
        _ => Ok(None),
    }
}

/// The output that shows most of the window, as Present itself chooses; else the first.
pub fn under(outputs: &[Output], window: Option<Area>) -> Output {
    (outputs.iter().rev())
        .max_by_key(|output| window.map(|window| output.area.overlap(window)))
        .cloned()
        .unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn area(x: i16, width: u16) -> Area {
        Area {
            x,
            y: 0,
            width,
            height: 1000,
        }
    }

    #[test]
    fn a_window_is_on_the_output_that_shows_most_of_it() {
        let output = |name: &str, x| Output {
            name: Some(name.into()),
            area: area(x, 2000),
            ..Output::default()
        };
        let on = |window| under(&[output("primary", 2000), output("left", 0)], window).name;
        assert_eq!(on(Some(area(1500, 900))).unwrap(), "left");
        assert_eq!(on(Some(area(1600, 900))).unwrap(), "primary");
        assert_eq!(on(Some(area(-9000, 900))).unwrap(), "primary");
        assert_eq!(on(None).unwrap(), "primary");
    }
}
