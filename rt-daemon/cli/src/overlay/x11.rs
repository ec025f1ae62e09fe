//! The window on X11 and Xwayland, and as gamescope's external overlay.

use super::Window;
use super::picture::{MARGIN, Picture};
use anyhow::ensure;
use x11rb::connection::Connection;
use x11rb::protocol::shape::{ConnectionExt as _, SK, SO};
use x11rb::protocol::xproto::{
    AtomEnum, ChangeWindowAttributesAux, ClipOrdering, ConfigureWindowAux, ConnectionExt as _,
    CreateWindowAux, GcontextWrapper, ImageFormat, PixmapWrapper, PropMode, Screen, StackMode,
    WindowClass,
};
use x11rb::rust_connection::RustConnection;
use x11rb::wrapper::ConnectionExt as _;

const USUAL_DPI: f32 = 96.0;
/// With no word of a scale, a screen has a scale of 1 up to this height.
const USUAL_HEIGHT: f32 = 1080.0;

pub struct Popup {
    server: RustConnection,
    screen: Screen,
    window: u32,
    scale: f32,
}

fn atom(server: &RustConnection, name: &str) -> anyhow::Result<u32> {
    Ok(server.intern_atom(false, name.as_bytes())?.reply()?.atom)
}

/// gamescope takes overlays only from its first server, and numbers its displays in a row.
fn connect() -> anyhow::Result<(RustConnection, usize)> {
    let (server, screen) = x11rb::connect(None)?;
    let (root, name) = (
        server.setup().roots[screen].root,
        atom(&server, "GAMESCOPE_XWAYLAND_SERVER_ID")?,
    );
    let id = server
        .get_property(false, root, name, AtomEnum::CARDINAL, 0, 1)?
        .reply()?;
    let first = (id
        .value32()
        .and_then(|mut it| it.next())
        .filter(|id| *id > 0))
    .and_then(|id| {
        let own = x11rb::reexports::x11rb_protocol::parse_display::parse_display(None).ok()?;
        x11rb::connect(Some(&format!(
            ":{}",
            u32::from(own.display).checked_sub(id)?
        )))
        .ok()
    });
    Ok(first.unwrap_or((server, screen)))
}

impl Popup {
    pub fn open() -> anyhow::Result<Self> {
        let (server, screen) = connect()?;
        let (screen, window) = (server.setup().roots[screen].clone(), server.generate_id()?);
        ensure!(
            screen.root_depth == 24,
            "the screen's colours are not of 24 bits"
        );
        // A window manager never sees such a window, so it never gets the focus.
        let unmanaged = CreateWindowAux::new().override_redirect(1);
        server.create_window(
            0,
            window,
            screen.root,
            0,
            0,
            1,
            1,
            0,
            WindowClass::INPUT_OUTPUT,
            0,
            &unmanaged,
        )?;
        server.shape_rectangles(
            SO::SET,
            SK::INPUT,
            ClipOrdering::UNSORTED,
            window,
            0,
            0,
            &[],
        )?;
        let kind = atom(&server, "_NET_WM_WINDOW_TYPE_NOTIFICATION")?;
        for (name, format, value) in [
            ("GAMESCOPE_EXTERNAL_OVERLAY", AtomEnum::CARDINAL, 1),
            ("_NET_WM_WINDOW_TYPE", AtomEnum::ATOM, kind),
        ] {
            server.change_property32(
                PropMode::REPLACE,
                window,
                atom(&server, name)?,
                format,
                &[value],
            )?;
        }
        server.change_property8(
            PropMode::REPLACE,
            window,
            AtomEnum::WM_NAME,
            AtomEnum::STRING,
            b"vpace",
        )?;
        let resources = x11rb::resource_manager::new_from_resource_manager(&server)?;
        let dpi = resources.and_then(|it| it.get_value::<f32>("Xft.dpi", "").ok()?);
        let by_height = f32::from(screen.height_in_pixels) / USUAL_HEIGHT;
        let scale = dpi
            .filter(|dpi| dpi.is_finite())
            .map_or(by_height, |dpi| dpi / USUAL_DPI)
            .clamp(1.0, 4.0);
        Ok(Self {
            server,
            screen,
            window,
            scale,
        })
    }

    /// That of the window with the focus, which is on the game's monitor.
    fn corner(&self) -> Option<[i16; 2]> {
        let focus = self.server.get_input_focus().ok()?.reply().ok()?.focus;
        let at = self
            .server
            .translate_coordinates(focus, self.screen.root, 0, 0)
            .ok()?
            .reply()
            .ok()?;
        Some([at.dst_x, at.dst_y])
    }
}

impl Window for Popup {
    fn room(&self) -> (f32, usize) {
        (self.scale, self.screen.width_in_pixels.into())
    }

    /// As its background, which the server repaints without asking.
    fn show(&mut self, picture: &Picture) -> anyhow::Result<()> {
        let (server, window, depth) = (&self.server, self.window, self.screen.root_depth);
        let (width, height) = (picture.width as u16, picture.height as u16);
        let background = PixmapWrapper::create_pixmap(server, depth, window, width, height)?;
        let pen = GcontextWrapper::create_gc(server, window, &Default::default())?;
        let (pixmap, format) = (background.pixmap(), ImageFormat::Z_PIXMAP);
        server.put_image(
            format,
            pixmap,
            pen.gcontext(),
            width,
            height,
            0,
            0,
            0,
            depth,
            &picture.bytes(),
        )?;
        server.change_window_attributes(
            window,
            &ChangeWindowAttributesAux::new().background_pixmap(pixmap),
        )?;
        let ([x, y], margin) = (
            self.corner().unwrap_or_default(),
            (MARGIN * self.scale) as i32,
        );
        let inside = |at: i16, length: u16, screen: u16| {
            (i32::from(at).max(0) + margin)
                .min(i32::from(screen) - i32::from(length))
                .max(0)
        };
        let place = ConfigureWindowAux::new()
            .x(inside(x, width, self.screen.width_in_pixels))
            .y(inside(y, height, self.screen.height_in_pixels))
            .width(u32::from(width))
            .height(u32::from(height));
        server.configure_window(window, &place.stack_mode(StackMode::ABOVE))?;
        server.clear_area(false, window, 0, 0, 0, 0)?;
        Ok(server.map_window(window)?.check()?)
    }
}
