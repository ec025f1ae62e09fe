//! Where the user's files are, and how one is replaced.

pub mod own_files;
pub mod whole_file;
pub mod xdg;
