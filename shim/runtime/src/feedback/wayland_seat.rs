//! Focus and keys on Wayland, from a second `wl_keyboard` on the game's own connection. A
//! compositor tells each of a client's keyboards the same, so the game misses nothing.

use crate::keyboard::Keyboard;
use std::ptr::null_mut;
use vpace_shim_core::HeldKeys;
use wayland_client::protocol::wl_keyboard;
use wayland_sys::client::wl_proxy;

pub struct Seat {
    /// `None` until the surface has a swapchain.
    pub listener: Option<&'static Keyboard>,
    /// The registry's name for the first seat, until it is bound or gone.
    pub global: Option<u32>,
    pub proxy: *mut wl_proxy,
    pub keyboard: *mut wl_proxy,
    held: HeldKeys,
}

impl Default for Seat {
    fn default() -> Self {
        Self {
            listener: None,
            global: None,
            proxy: null_mut(),
            keyboard: null_mut(),
            held: HeldKeys::default(),
        }
    }
}

impl Seat {
    /// The global to bind, once somebody wants to know.
    pub fn take_global(&mut self) -> Option<u32> {
        (self.global).take_if(|_| self.listener.is_some_and(Keyboard::is_wanted))
    }

    /// Any of the game's surfaces will do for the focus, as many draw to a subsurface.
    pub fn enter(&mut self, down: &[u32]) {
        self.set_focus(Some(true));
        if let Some(listener) = self.listener {
            self.held = HeldKeys::already(&listener.bindings(), down.iter().copied());
        }
    }

    pub fn keyboard_event(&mut self, event: u16, number: impl Fn(usize) -> u32) {
        let Some(listener) = self.listener else {
            return;
        };
        match event {
            wl_keyboard::EVT_LEAVE_OPCODE => self.set_focus(Some(false)),
            wl_keyboard::EVT_KEY_OPCODE => {
                let (serial, code, down) = (number(0), number(2), number(3) != 0);
                if let Some(action) = self.held.change(&listener.bindings(), code, down) {
                    listener.press_once(action, serial);
                }
            }
            _ => {}
        }
    }

    pub fn set_focus(&mut self, focused: Option<bool>) {
        self.held = HeldKeys::default();
        self.listener.inspect(|it| it.set_focus(focused));
    }
}
