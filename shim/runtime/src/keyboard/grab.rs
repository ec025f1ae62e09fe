//! Who has grabbed an X11 keyboard. Keys then go to that client, wherever the focus is, and raw key
//! events do not say so. No request tells of a grab, but the focus events on the game's windows do.

use x11rb::protocol::xproto::{FocusInEvent, NotifyDetail, NotifyMode, Window};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Grab {
    #[default]
    Nobodys,
    Games,
    Anothers,
}

impl Grab {
    /// `entered` is for FocusIn. `tops` are the children of `root` that hold the game's windows.
    pub fn after(self, event: &FocusInEvent, entered: bool, root: Window, tops: &[Window]) -> Self {
        let is_outermost = event.event == root || tops.contains(&event.event);
        match event.mode {
            // It tells only where the pointer is.
            NotifyMode::GRAB if event.detail == NotifyDetail::POINTER => self,
            NotifyMode::GRAB if event.event == root => Self::Anothers,
            NotifyMode::GRAB if entered || event.detail == NotifyDetail::INFERIOR => Self::Games,
            // If the game has grabbed after all, a FocusIn follows.
            NotifyMode::GRAB if is_outermost => Self::Anothers,
            NotifyMode::GRAB => self,
            NotifyMode::WHILE_GRABBED if self == Self::Games => self,
            NotifyMode::WHILE_GRABBED => Self::Anothers,
            _ => Self::Nobodys,
        }
    }
}
