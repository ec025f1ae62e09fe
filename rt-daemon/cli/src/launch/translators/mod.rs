//! The settings that `vpace run` gives DXVK and vkd3d-proton.
//!
//! A Direct3D game's own thread is invisible to a layer. A translator that believes its swapchain to
//! be FIFO calls present wait, and turns a late answer into back-pressure on that thread, before
//! it reads input. The user's own settings always win.

pub mod dxvk_config;
mod game_files;
mod table;
mod users;

pub use table::{added_by, variables};
pub use users::UserSettings;
