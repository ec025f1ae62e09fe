//! `vpace install` and `vpace uninstall`.

use crate::launch::own_libraries;
use anyhow::{Context, bail};
use std::collections::BTreeSet;
use std::io::Write;
use std::path::{Path, PathBuf};
use std::{env, fs, io};
use vpace_rt_daemon::files::own_files::{self, Kind, LIBRARY, MANIFEST, Removal};
use vpace_rt_daemon::files::xdg;
use vpace_rt_daemon::launch::{Width, linker_token};
use vpace_uapi::env::LAYER_LIBRARY;

/// Lists the folders that `install` had to make, so that `uninstall` leaves the others.
const RECEIPT: &str = "vpace/installed-folders.json";
const RECEIPT_KIND: Kind = Kind {
    name: "list of folders",
    recognises: |bytes| serde_json::from_slice::<Vec<PathBuf>>(bytes).is_ok(),
    enough: own_files::WHOLE,
};

fn data_home() -> anyhow::Result<PathBuf> {
    xdg::data_home().context("there is no data folder: set HOME or XDG_DATA_HOME to a full path")
}

/// The manifest comes first, so that removing in order never leaves one without its library.
fn files(data: &Path, width: Width) -> [PathBuf; 2] {
    [width.manifest_path(), width.library_path()].map(|file| data.join(file))
}

fn folders_made(data: &Path) -> BTreeSet<PathBuf> {
    let receipt = fs::read(data.join(RECEIPT)).unwrap_or_default();
    serde_json::from_slice(&receipt).unwrap_or_default()
}

pub fn install() -> anyhow::Result<()> {
    let data = data_home()?;
    let own = own_libraries();
    own.layer(Width::NATIVE)
        .with_context(|| own.lack(LAYER_LIBRARY))?;
    // Steam's PATH is not the shell's.
    let vpace = env::current_exe()?.display().to_string();
    let vpace = shlex::try_quote(&vpace)?;
    let colon = data.to_string_lossy().contains(':').then_some("a colon");
    if let Some(part) = colon.or(linker_token(&data)) {
        bail!(
            "Vulkan cannot load a layer from {}, which has {part} in it; set XDG_DATA_HOME to \
             another folder, or do without installing: {vpace} run -- %command%",
            data.display()
        );
    }
    let libraries = Width::ALL.map(|width| Some((width, own.layer(width)?)));
    let libraries = Vec::from_iter(libraries.into_iter().flatten());

    let mut made = folders_made(&data);
    for file in libraries.iter().flat_map(|(width, _)| files(&data, *width)) {
        let absent = file.ancestors().skip(1).filter(|folder| !folder.exists());
        made.extend(absent.map(Path::to_owned));
    }
    let mut contents = vec![(data.join(RECEIPT), RECEIPT_KIND, serde_json::to_vec(&made)?)];
    for (width, library) in &libraries {
        let [manifest, copy] = files(&data, *width);
        let text = width.manifest(&copy)?;
        contents.push((copy, LIBRARY, library.bytes()?.into()));
        contents.push((manifest, MANIFEST, text.into()));
    }
    own_files::put(&contents)?;

    let mut out = io::stdout();
    for (width, _) in &libraries {
        let [_, copy] = files(&data, *width);
        writeln!(out, "Installed the {width}-bit layer: {}", copy.display())?;
    }
    if libraries.len() < Width::ALL.len() && cfg!(target_arch = "x86_64") {
        let hint = "`vpace doctor` says how to get one";
        writeln!(out, "This vpace has no layer for 32-bit games: {hint}.")?;
    }
    writeln!(
        out,
        "\nIn Steam, set a game's launch options to:\n\n    {vpace} run -- %command%\n\n\
         The game then gets its cap from config.toml, or as you play; `run --cap 60` outranks a \
         saved one. With no daemon, and so on the cap's own clock:\n\n    \
         VPACE=1 VPACE_CAP=60 %command%"
    )?;
    Ok(())
}

pub fn uninstall() -> anyhow::Result<()> {
    let data = data_home()?;
    let made = folders_made(&data);
    let layers = (Width::ALL.iter())
        .flat_map(|width| files(&data, *width).into_iter().zip([MANIFEST, LIBRARY]));
    let mut removed = String::new();
    for (file, kind) in layers.chain([(data.join(RECEIPT), RECEIPT_KIND)]) {
        let name = file.display();
        match own_files::remove(&file, kind).with_context(|| format!("cannot remove {name}"))? {
            Removal::Removed => removed += &format!("Removed {name}\n"),
            Removal::Kept => removed += &format!("Kept {name}, which vpace did not write\n"),
            Removal::Absent => {}
        }
    }
    // Deepest first. One that has since been given other files stays.
    for folder in made.iter().rev() {
        fs::remove_dir(folder).ok();
    }
    if removed.is_empty() {
        removed = format!("Nothing is installed in {}.\n", data.display());
    }
    Ok(io::stdout().write_all(removed.as_bytes())?)
}
