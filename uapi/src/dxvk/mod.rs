//! DXVK's settings, which both the launcher and the layer read. Not a stable interface.

pub mod config;
pub mod files;
