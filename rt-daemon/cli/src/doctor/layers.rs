//! Both layers, the installed copy, and their place among other implicit layers.

use super::{Finding, Level, REINSTALL, loader, ok, quoted};
use crate::layer::{self, Library, MANIFESTS, Width, stage};
use crate::xdg;
use std::fs;
use std::path::{Path, PathBuf};
use vpace_uapi::env;

/// Parts of the names of layers that must sit below vpace's: gamescope's, and frame generators.
const MUST_BE_BELOW: [&str; 4] = ["gamescope", "lsfg", "frame_generation", "framegen"];

struct Manifest {
    path: PathBuf,
    name: String,
    library: PathBuf,
}

impl Manifest {
    fn read(path: PathBuf) -> Option<Self> {
        path.extension().filter(|ending| *ending == "json")?;
        let json: serde_json::Value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        Some(Self {
            name: json["layer"]["name"].as_str()?.into(),
            library: (path.parent()?).join(json["layer"]["library_path"].as_str()?),
            path,
        })
    }

    fn must_be_below(&self) -> bool {
        (MUST_BE_BELOW.iter()).any(|part| self.name.to_lowercase().contains(part))
    }
}

/// In the loader's order: nearest the game first.
fn manifests() -> Vec<Manifest> {
    let folders = layer::search_path().into_iter().flat_map(fs::read_dir);
    let files = folders.flatten().flatten().map(|entry| entry.path());
    files.filter_map(Manifest::read).collect()
}

fn installed(manifests: &[Manifest], width: Width) -> Option<&Manifest> {
    (manifests.iter()).find(|manifest| manifest.name == width.layer_name())
}

pub fn check() -> Vec<(&'static str, Finding)> {
    let manifests = manifests();
    let native = native(installed(&manifests, Width::NATIVE));
    let mut findings = match Width::NATIVE {
        Width::Bits32 => vec![("layer-32", native)],
        Width::Bits64 => {
            let narrow = narrow(installed(&manifests, Width::Bits32));
            vec![("layer-64", native), ("layer-32", narrow)]
        }
    };
    findings.push(("layer-installed", installation(&manifests)));
    findings.push(("layer-order", order(&manifests)));
    findings
}

fn native(installed: Option<&Manifest>) -> Finding {
    if xdg::variable(env::DISABLE).is_some() {
        let message = format!("{} keeps the layer out of every game", env::DISABLE);
        return Level::Error.finding(message, format_args!("unset {}", env::DISABLE));
    }
    let staged = stage::stage().and_then(|root| {
        let manifest = Manifest::read(root.join(Width::NATIVE.manifest_path()));
        Ok(anyhow::Context::context(manifest, "its manifest is gone")?.library)
    });
    let library = match (staged, installed) {
        (Ok(library), _) => library,
        (Err(_), Some(manifest)) => manifest.library.clone(),
        (Err(cause), None) if Width::NATIVE.library().is_some() => {
            return Level::Error.finding(format_args!("{cause:#}"), "vpace install");
        }
        (Err(cause), None) => return Level::Error.finding(format_args!("{cause:#}"), REINSTALL),
    };
    match loader::try_layer(&library) {
        Ok(()) => ok(library.display()),
        Err(cause) => Level::Error.finding(format_args!("it does not load: {cause}"), REINSTALL),
    }
}

fn narrow(installed: Option<&Manifest>) -> Finding {
    let library = (Width::Bits32.library())
        .or_else(|| installed.map(|manifest| Library::File(manifest.library.clone())));
    let is_32_bit = |library: &Library| {
        library
            .bytes()
            .is_ok_and(|elf| elf.starts_with(b"\x7fELF\x01"))
    };
    match library.filter(is_32_bit) {
        Some(Library::File(path)) => ok(path.display()),
        Some(Library::Embedded(_)) => ok("built into vpace"),
        None => Level::Warning.finding(
            "there is no layer for 32-bit games; the .deb and the tarball have one",
            format_args!(
                "sudo apt install gcc-multilib && rustup target add i686-unknown-linux-gnu && {REINSTALL}"
            ),
        ),
    }
}

/// `VPACE=1` without `vpace run` takes whatever is installed, however old.
fn installation(manifests: &[Manifest]) -> Finding {
    let Some(native) = installed(manifests, Width::NATIVE) else {
        let message = "not installed, so VPACE=1 alone does nothing; `vpace run` does not need it";
        return Level::Note.finding(message, "vpace install");
    };
    let stale = Width::ALL.into_iter().find_map(|width| {
        let (manifest, ours) = (installed(manifests, width)?, width.library()?);
        let theirs = fs::read(&manifest.library).ok();
        (theirs.as_deref() != ours.bytes().ok().as_deref()).then_some(&manifest.library)
    });
    match stale {
        None => ok(native.path.display()),
        Some(library) => Level::Warning.finding(
            format_args!("{} is missing, or from another vpace", library.display()),
            "vpace install",
        ),
    }
}

fn order(manifests: &[Manifest]) -> Finding {
    let folder = |home: Option<PathBuf>| home.unwrap_or_default().join(MANIFESTS);
    // The one folder that comes before the one that `vpace run` adds.
    let first = folder(xdg::config_home());
    let in_first = |manifest: &&Manifest| manifest.path.parent() == Some(Path::new(&first));
    if let Some(above) = (manifests.iter().filter(in_first)).find(|other| other.must_be_below()) {
        let (from, to) = (quoted(&above.path), quoted(&folder(xdg::data_home())));
        return Level::Warning.finding(
            format_args!("{} sits above vpace, and belongs below it", above.name),
            format_args!("mkdir -p {to} && mv {from} {to}"),
        );
    }
    let ours = (manifests.iter()).position(|manifest| manifest.name == Width::NATIVE.layer_name());
    match (manifests[..ours.unwrap_or(0)].iter()).find(|other| other.must_be_below()) {
        Some(above) => Level::Note.finding(
            format_args!("with VPACE=1 alone, {} sits above vpace", above.name),
            "vpace run -- GAME",
        ),
        None => ok("vpace comes before any gamescope layer and frame generator"),
    }
}
