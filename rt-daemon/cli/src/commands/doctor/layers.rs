//! Both layers, the installed copy, and their place among other implicit layers.

use super::finding::{Finding, Level, REINSTALL, is_read_only, ok, quoted};
use super::loader;
use std::fs;
use std::path::{Path, PathBuf};
use vpace_rt_daemon::files::xdg;
use vpace_rt_daemon::launch::search::{Manifest, installed, manifests};
use vpace_rt_daemon::launch::{Libraries, Library, MANIFESTS, Width, stage::Stage};
use vpace_uapi::env;

/// Parts of the names of layers that must sit below vpace's: gamescope's, and frame generators.
const MUST_BE_BELOW: [&str; 4] = ["gamescope", "lsfg", "frame_generation", "framegen"];

fn must_be_below(other: &&Manifest) -> bool {
    (MUST_BE_BELOW.iter()).any(|part| other.name.to_lowercase().contains(part))
}

pub fn check(stage: Stage) -> Vec<(&'static str, Finding)> {
    let mut findings = match Width::NATIVE {
        Width::Bits32 => vec![("layer-32", native(stage))],
        Width::Bits64 => vec![("layer-64", native(stage))],
    };
    if cfg!(target_arch = "x86_64") {
        findings.push(("layer-32", narrow(stage.libraries)));
    }
    findings.extend([
        ("layer-installed", installation(stage.libraries)),
        ("layer-order", order()),
    ]);
    findings
}

fn native(stage: Stage) -> Finding {
    if stage.inherited.disable_vpace() {
        let message = format!("{} keeps the layer out of every game", env::DISABLE);
        return Level::Error.finding(message, format_args!("unset {}", env::DISABLE));
    }
    let staged = stage.layers().and_then(|root| {
        let manifest = Manifest::read(root.join(Width::NATIVE.manifest_path()));
        Ok(anyhow::Context::context(manifest, "its manifest is gone")?.library)
    });
    let library = match (staged, installed(Width::NATIVE)) {
        (Ok(library), _) => library,
        (Err(_), Some(manifest)) => manifest.library,
        (Err(cause), None) if stage.libraries.layer(Width::NATIVE).is_some() => {
            return Level::Error.finding(format_args!("{cause:#}"), "vpace install");
        }
        (Err(cause), None) => return Level::Error.finding(format_args!("{cause:#}"), REINSTALL),
    };
    match loader::try_layer(&library) {
        Ok(()) => ok(library.display()),
        Err(cause) => Level::Error.finding(format_args!("it does not load: {cause}"), REINSTALL),
    }
}

fn narrow(own: &Libraries) -> Finding {
    let library = (own.layer(Width::Bits32))
        .or_else(|| Some(Library::File(installed(Width::Bits32)?.library)));
    let is_32_bit = |library: &Library| {
        library
            .bytes()
            .is_ok_and(|elf| elf.starts_with(b"\x7fELF\x01"))
    };
    match library.filter(is_32_bit) {
        Some(Library::File(path)) => ok(path.display()),
        Some(Library::Embedded(_)) => ok("built into vpace"),
        None if is_read_only(Path::new("/usr")) => Level::Warning.finding(
            "there is no layer for 32-bit games; the tarball has one",
            "tar -xf vpace-*.tar.gz && vpace-*/bin/vpace install  # where you downloaded it",
        ),
        None => Level::Warning.finding(
            "there is no layer for 32-bit games; the .deb and the tarball have one",
            format_args!(
                "sudo apt install gcc-multilib && rustup target add i686-unknown-linux-gnu && {REINSTALL}"
            ),
        ),
    }
}

/// `VPACE=1` without `vpace run` takes whatever is installed, however old.
fn installation(own: &Libraries) -> Finding {
    let Some(native) = installed(Width::NATIVE) else {
        let message = "not installed, so VPACE=1 alone does nothing; `vpace run` does not need it";
        return Level::Note.finding(message, "vpace install");
    };
    let stale = Width::ALL.into_iter().find_map(|width| {
        let (manifest, ours) = (installed(width)?, own.layer(width)?);
        let theirs = fs::read(&manifest.library).ok();
        (theirs.as_deref() != ours.bytes().ok().as_deref()).then_some(manifest.library)
    });
    match stale {
        None => ok(native.path.display()),
        Some(library) => Level::Warning.finding(
            format_args!("{} is missing, or from another vpace", library.display()),
            "vpace install",
        ),
    }
}

fn has_steam() -> bool {
    let in_steam = ["SteamAppId", "PRESSURE_VESSEL_RUNTIME"].map(xdg::variable);
    in_steam.iter().any(Option::is_some)
        || std::env::home_dir().is_some_and(|home| home.join(".steam").exists())
}

fn order() -> Finding {
    let manifests = manifests();
    let folder = |home: Option<PathBuf>| home.unwrap_or_default().join(MANIFESTS);
    // The one folder that comes before the one that `vpace run` adds.
    let first = folder(xdg::config_home());
    let in_first = |manifest: &&Manifest| manifest.path.parent() == Some(Path::new(&first));
    if let Some(above) = (manifests.iter().filter(in_first)).find(must_be_below) {
        let (from, to) = (quoted(&above.path), quoted(&folder(xdg::data_home())));
        return Level::Warning.finding(
            format_args!("{} sits above vpace, and belongs below it", above.name),
            format_args!("mkdir -p {to} && mv {from} {to}"),
        );
    }
    if has_steam() && manifests.iter().any(Manifest::is_gamescopes) {
        return Level::Note.finding(
            "Steam's container puts layers in no fixed order, so vpace may sit below gamescope's, \
             where it sees neither the game's present mode nor display timing",
            "vpace status  # while the game runs; if it is uneven, put DISABLE_GAMESCOPE_WSI=1 first in its launch options",
        );
    }
    let ours = (manifests.iter()).position(|manifest| manifest.installs(Width::NATIVE));
    match (manifests[..ours.unwrap_or(0)].iter()).find(must_be_below) {
        Some(above) => Level::Note.finding(
            format_args!("with VPACE=1 alone, {} sits above vpace", above.name),
            "vpace run -- GAME",
        ),
        None => ok("vpace comes before any gamescope layer and frame generator"),
    }
}
