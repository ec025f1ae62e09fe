//! The helper thread's part in what the player does while the game runs: keys and focus go to the
//! daemon, and this game's own settings and frame logs come from it.

use super::connection::Connection;
use super::events::{Shared, Window};
use super::frame_log::FrameLog;
use super::pages::Orders;
use crate::keyboard::X11Watch;
use std::sync::atomic::Ordering::Relaxed;
use vpace_uapi::controls::Controls;
use vpace_uapi::message::{FromGame, ToGame};

pub struct Player {
    shared: &'static Shared,
    game: String,
    controls: Controls,
    pub log: Option<FrameLog>,
    /// These two as the daemon knows them.
    focused: Option<bool>,
    minimised: bool,
    newest_x11_window: Option<u32>,
    x11: Option<X11Watch>,
}

impl Player {
    pub fn new(shared: &'static Shared, game: &str) -> Self {
        Self {
            shared,
            game: game.into(),
            controls: Controls::default(),
            log: None,
            focused: None,
            minimised: false,
            newest_x11_window: None,
            x11: None,
        }
    }

    pub fn follow(&mut self, window: Window) {
        if window.x11_id != 0 {
            self.newest_x11_window = Some(window.x11_id);
            self.watch_x11();
        }
    }

    pub fn is_launcher(&self) -> bool {
        self.controls
            .settings
            .is_some_and(|it| it.launcher == Some(true))
    }

    fn watch_x11(&mut self) {
        let keyboard = &self.shared.keyboard;
        if let Some(window) = self.newest_x11_window.filter(|_| keyboard.is_wanted()) {
            self.x11 = self.x11.take().or_else(|| X11Watch::start(keyboard));
            self.x11.iter().for_each(|watch| watch.follow(window));
        }
    }

    pub fn tend(&mut self, daemon: &mut Connection) {
        let keyboard = &self.shared.keyboard;
        if !daemon.is_attached() {
            // Its settings stand, but nobody is left to undo the rest.
            (self.controls.ceiling, self.controls.plain) = (None, None);
            (self.log, self.focused, self.minimised) = Default::default();
        }
        match daemon.heard.take() {
            Some((ToGame::Controls { controls }, _)) => {
                self.controls = controls;
                controls.keys.inspect(|keys| keyboard.watch_for(*keys));
                self.watch_x11();
            }
            Some((ToGame::StartLog, Some(file))) => {
                self.shared.events_dropped.store(false, Relaxed);
                self.log = FrameLog::start_in(file.into(), &self.game);
            }
            Some((ToGame::StopLog, _)) => self.log = None,
            _ => {}
        }
        let focused = keyboard.focus();
        let orders = Orders::new(&self.controls, self.log.is_some());
        self.shared.pages.order(orders);
        if focused != self.focused && daemon.send(&FromGame::Focus { focused }) {
            self.focused = focused;
        }
        let minimised = keyboard.is_minimised();
        if minimised != self.minimised && daemon.send(&FromGame::Minimised { minimised }) {
            self.minimised = minimised;
        }
        for action in keyboard.take_presses() {
            daemon.send(&FromGame::Pressed { action });
        }
    }
}
