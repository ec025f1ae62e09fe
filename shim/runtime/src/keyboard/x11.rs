//! Focus and keys on X11, from a connection and a thread of their own.
//!
//! Keys come as raw events. A grab would take them from the game, and so could asking for key
//! events on its window; raw ones also come while the game has grabbed the keyboard. They are asked
//! for only while keys go to the game.

use super::grab::Grab;
use super::news::Keyboard;
use crate::descriptors::Bell;
use crate::platform::{say, spawn};
use std::error::Error;
use std::os::fd::AsFd;
use std::sync::{Arc, mpsc};
use vpace_shim_core::HeldKeys;
use vpace_uapi::controls::Bindings;
use x11rb::connection::Connection;
use x11rb::protocol::Event;
use x11rb::protocol::xinput::{self, ConnectionExt as _, XIEventMask};
use x11rb::protocol::xproto::{
    Atom, AtomEnum, ChangeWindowAttributesAux, ConnectionExt as _, EventMask, InputFocus, Window,
};
use x11rb::rust_connection::RustConnection;

/// X11's key codes are Linux's plus this.
const CODE_OFFSET: u32 = 8;
/// The `WM_STATE` of a minimised window, and of one on another desktop.
const ICONIC: u32 = 3;

type Result<T> = std::result::Result<T, Box<dyn Error>>;

x11rb::atom_manager! {
    Atoms: AtomsCookie { WM_STATE, _NET_ACTIVE_WINDOW, _NET_WM_PID, }
}

pub struct X11Watch {
    windows: mpsc::Sender<Window>,
    bell: Arc<Bell>,
}

impl X11Watch {
    pub fn start(keyboard: &'static Keyboard) -> Option<Self> {
        let ((windows, new_windows), bell) = (mpsc::channel(), Arc::new(Bell::new().ok()?));
        let its_bell = bell.clone();
        let _ = spawn("vpace-keys", move || {
            match Watcher::connect(keyboard) {
                // The server's end is the game's too, so it is not worth a word.
                Ok(watcher) => drop(watcher.run(&new_windows, &its_bell)),
                Err(why) => say(&format!("keys and background_cap are off: {why}")),
            }
            keyboard.set_focus(None);
            keyboard.set_minimised(false);
        });
        Some(Self { windows, bell })
    }

    /// Also makes it look at the bindings again.
    pub fn follow(&self, window: Window) {
        let _ = self.windows.send(window);
        self.bell.ring();
    }
}

struct Watcher {
    server: RustConnection,
    root: Window,
    atoms: Atoms,
    keyboard: &'static Keyboard,
    windows: Vec<Window>,
    /// The children of the root that hold them.
    tops: Vec<Window>,
    /// With no window manager, keys go to the window under the pointer.
    follows_pointer: bool,
    /// A window that holds none of them has had the focus, and named this process.
    owns_others: bool,
    grab: Grab,
    listening: bool,
    held: HeldKeys,
}

impl Watcher {
    fn connect(keyboard: &'static Keyboard) -> Result<Self> {
        let (server, screen) = x11rb::connect(None)?;
        server.xinput_xi_query_version(2, 1)?.reply()?;
        let root = server.setup().roots[screen].root;
        let events = EventMask::FOCUS_CHANGE | EventMask::PROPERTY_CHANGE;
        let events = ChangeWindowAttributesAux::new().event_mask(events);
        server.change_window_attributes(root, &events)?;
        let atoms = Atoms::new(&server)?.reply()?;
        Ok(Self {
            root,
            atoms,
            server,
            keyboard,
            windows: Vec::new(),
            tops: Vec::new(),
            follows_pointer: false,
            owns_others: false,
            grab: Grab::default(),
            listening: false,
            held: HeldKeys::default(),
        })
    }

    fn run(mut self, new_windows: &mpsc::Receiver<Window>, bell: &Bell) -> Result<()> {
        loop {
            if bell.wait(Some(self.server.stream().as_fd()), None) {
                self.windows.extend(new_windows.try_iter());
                self.windows.sort_unstable();
                self.windows.dedup();
                self.find_focus()?;
            }
            while let Some(event) = self.server.poll_for_event()? {
                match event {
                    Event::XinputRawKeyPress(key) => self.key(key.detail, true)?,
                    Event::XinputRawKeyRelease(key) => self.key(key.detail, false)?,
                    Event::FocusIn(it) | Event::FocusOut(it) => {
                        let entered = matches!(event, Event::FocusIn(_));
                        self.grab = self.grab.after(&it, entered, self.root, &self.tops);
                        self.find_focus()?;
                    }
                    Event::ReparentNotify(_) => self.find_focus()?,
                    Event::PropertyNotify(it)
                        if [self.atoms._NET_ACTIVE_WINDOW, self.atoms.WM_STATE]
                            .contains(&it.atom) =>
                    {
                        self.find_focus()?;
                    }
                    _ => {}
                }
            }
        }
    }

    fn key(&mut self, code: u32, down: bool) -> Result<()> {
        let (bindings, code) = (self.keyboard.bindings(), code.wrapping_sub(CODE_OFFSET));
        if let Some(action) = self.held.change(&bindings, code, down)
            && self.listening
            && (!self.follows_pointer
                || self.grab == Grab::Games
                || (self.tops).contains(&self.server.query_pointer(self.root)?.reply()?.child))
        {
            self.keyboard.press(action);
        }
        Ok(())
    }

    /// The window, and each that holds it below the root. Empty if it has gone.
    fn lineage(&self, window: Window) -> Vec<Window> {
        let tree = |window| self.server.query_tree(window).ok()?.reply().ok();
        let line = std::iter::successors(Some((window, tree(window))), |(_, found)| {
            let parent = found.as_ref()?.parent;
            Some((parent, tree(parent)))
        });
        line.map_while(|(window, found)| (found?.root != window).then_some(window))
            .collect()
    }

    /// Toolkits and Wine give the focus to a parent or a sibling of the window that is drawn to.
    fn find_focus(&mut self) -> Result<()> {
        let events = ChangeWindowAttributesAux::new().event_mask(
            EventMask::FOCUS_CHANGE | EventMask::STRUCTURE_NOTIFY | EventMask::PROPERTY_CHANGE,
        );
        self.tops.clear();
        let mut states = Vec::new();
        for window in std::mem::take(&mut self.windows) {
            let lineage = self.lineage(window);
            for holder in &lineage {
                self.server.change_window_attributes(*holder, &events)?;
                states.extend(self.number(*holder, self.atoms.WM_STATE));
            }
            self.windows.extend(lineage.first());
            self.tops.extend(lineage.last());
        }
        let managed = !states.is_empty();
        (self.keyboard).set_minimised(managed && states.iter().all(|state| *state == ICONIC));
        let focus = self.server.get_input_focus()?.reply()?.focus;
        // Some window managers leave the focus on the root while they show no window.
        self.follows_pointer = focus == u32::from(InputFocus::POINTER_ROOT)
            || (focus == self.root && self.keyboard.focus().is_none());
        let lineage = self.lineage(focus);
        let mut focused = lineage.last().is_some_and(|top| self.tops.contains(top));
        let mut known = !self.follows_pointer && !self.tops.is_empty();
        // To scale a game, Wine moves the window that it draws to into a hidden one.
        if known && !focused && !managed {
            focused = lineage.iter().any(|window| self.is_own(*window));
            self.owns_others |= focused;
            known = self.owns_others;
            if let Some(top) = lineage.last().filter(|_| focused) {
                self.server.change_window_attributes(*top, &events)?;
                self.tops.push(*top);
            }
        }
        let may_get_keys = match self.grab {
            Grab::Nobodys => focused || (self.follows_pointer && !self.tops.is_empty()),
            Grab::Games => true,
            Grab::Anothers => false,
        };
        self.listen(may_get_keys && self.keyboard.bindings() != Bindings::default())?;
        // Another's grab is often as short as a key press, so it sends no game to the background.
        (self.keyboard).set_focus(known.then_some(focused || self.grab == Grab::Games));
        Ok(())
    }

    fn is_own(&self, window: Window) -> bool {
        self.number(window, self.atoms._NET_WM_PID) == Some(std::process::id())
    }

    fn number(&self, window: Window, property: Atom) -> Option<u32> {
        let asked = (self.server).get_property(false, window, property, AtomEnum::ANY, 0, 1);
        asked.ok()?.reply().ok()?.value32()?.next()
    }

    fn listen(&mut self, wanted: bool) -> Result<()> {
        if std::mem::replace(&mut self.listening, wanted) != wanted {
            let keys = XIEventMask::RAW_KEY_PRESS | XIEventMask::RAW_KEY_RELEASE;
            let events = xinput::EventMask {
                deviceid: xinput::Device::ALL_MASTER.into(),
                mask: Vec::from_iter(wanted.then_some(keys)),
            };
            (self.server.xinput_xi_select_events(self.root, &[events])?).check()?;
            let keys = self.server.query_keymap()?.reply()?.keys;
            let is_down = |code: &u32| keys[*code as usize / 8] >> (code % 8) & 1 == 1;
            let down = (CODE_OFFSET..256)
                .filter(is_down)
                .map(|it| it - CODE_OFFSET);
            self.held = HeldKeys::already(&self.keyboard.bindings(), down);
        }
        Ok(())
    }
}
