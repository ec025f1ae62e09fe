//! The peer of the comparison and the benchmarks: MangoHud 0.7.2, as `make mangohud` unpacks it.

use super::{Bed, built, testbed};
use anyhow::{Context, Result};
use std::ffi::OsStr;
use std::path::PathBuf;
use std::process::Command;

fn libraries() -> Result<PathBuf> {
    let folder = format!("mangohud/usr/lib/{}-linux-gnu", std::env::consts::ARCH);
    let folder = testbed().join(folder);
    (folder.canonicalize()).with_context(|| format!("no {folder:?}: run `make mangohud`"))
}

/// What limits or measures a game.
#[derive(Clone, Copy)]
pub enum Contender<'a> {
    Nothing,
    /// With these options for `vpace run`.
    Vpace(&'a str),
    /// With this `MANGOHUD_CONFIG`.
    MangoHud(&'a str),
}

impl Bed {
    /// `vpace-guest` under `contender`, for [`Self::game`]. MangoHud needs a newer C library than the
    /// system may have, so the guest runs on the one unpacked beside it, whatever the contender.
    pub fn guest_under(&self, contender: Contender) -> Result<Command> {
        let libraries = libraries()?;
        let loader = (libraries.read_dir()?.flatten())
            .find(|file| file.file_name().to_string_lossy().starts_with("ld-linux"))
            .context("no dynamic loader beside MangoHud")?;
        let mut command = match contender {
            Contender::Vpace(options) => {
                let mut command = self.launcher(options);
                command.arg(loader.path());
                command
            }
            _ => self.command(loader.path()),
        };
        if let Contender::MangoHud(config) = contender {
            self.add_mangohud()?;
            command.env("MANGOHUD", "1").env("MANGOHUD_CONFIG", config);
        }
        let more = self.variables.get(OsStr::new("LD_LIBRARY_PATH"));
        let folders =
            std::iter::once(libraries).chain(more.into_iter().flat_map(std::env::split_paths));
        command
            .arg("--library-path")
            .arg(std::env::join_paths(folders)?);
        command.arg(built("vpace-guest"));
        Ok(command)
    }

    /// In a generator's place, just below vpace's.
    fn add_mangohud(&self) -> Result<()> {
        let folder = testbed().join("mangohud/usr/share/vulkan/implicit_layer.d");
        let file = (folder.read_dir()?.next()).context("MangoHud has no manifest")??;
        let mut manifest: serde_json::Value = serde_json::from_slice(&std::fs::read(file.path())?)?;
        manifest["layer"]["library_path"] =
            serde_json::json!(libraries()?.join("mangohud/libMangoHud.so"));
        let path = "generator/vulkan/implicit_layer.d/mangohud.json";
        self.write(path, &manifest.to_string());
        Ok(())
    }
}
