//! Windows programs, on the Wine that `make engines` has set up.

use super::{Bed, testbed};
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;
use std::{fs, io};

impl Bed {
    /// Adds Wine to `command`'s words, with a prefix in the bed. The next word is the program.
    pub fn add_wine(&self, command: &mut Command) -> io::Result<()> {
        let prefix = self.path("wine");
        copy_prefix(&testbed().join("engines/root/wine"), &prefix)?;
        (command.env("WINEPREFIX", prefix))
            .env("WINEDEBUG", "-all,err+all")
            .env("DXVK_LOG_PATH", "none")
            .arg("wine64");
        Ok(())
    }
}

/// A prefix has one server, and a server one display. The drive is large, so they all share it.
fn copy_prefix(from: &Path, to: &Path) -> io::Result<()> {
    fs::create_dir_all(to.join("dosdevices"))?;
    for file in [".update-timestamp", "system.reg", "user.reg", "userdef.reg"] {
        fs::copy(from.join(file), to.join(file))?;
    }
    symlink(from.join("drive_c"), to.join("drive_c"))?;
    symlink("../drive_c", to.join("dosdevices/c:"))?;
    symlink("/", to.join("dosdevices/z:"))
}
