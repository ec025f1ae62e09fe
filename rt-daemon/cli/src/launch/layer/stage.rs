//! Shows the layer to one game's loader, installed or not, ahead of the other layers.

use super::files::{Enabler, Library, MANIFESTS, Width, linker_token, missing};
use super::search;
use crate::own_files::{self, Kind};
use anyhow::{Context, anyhow, bail, ensure};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::geteuid;
use std::ffi::{OsStr, OsString};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use std::{env, fs};
use vpace_rt_daemon::files::xdg;
use vpace_uapi::env::ENABLE;

/// Newer loaders search this variable's folders instead.
const IMPLICIT_PATH: &str = "VK_IMPLICIT_LAYER_PATH";

/// Writes manifests for this copy of vpace, and gives the variables that lead the loader to them.
pub fn variables() -> anyhow::Result<Vec<(&'static str, OsString)>> {
    let root = stage()?;
    let prepend = |first: &Path, rest: OsString| [first.as_os_str(), &rest].join(OsStr::new(":"));
    let mut variables = vec![("XDG_CONFIG_DIRS", prepend(&root, xdg::config_dirs()))];
    // That leaves an installed layer off, which may be of another version and sits below others.
    variables.push((ENABLE, Enabler::Run.value().into()));
    if let Some(rest) = xdg::variable(IMPLICIT_PATH) {
        variables.push((IMPLICIT_PATH, prepend(&root.join(MANIFESTS), rest)));
    }
    Ok(variables)
}

/// Steam's container has its own `/run`, and other sandboxes their own `/tmp` too.
fn hidden_from_containers(path: &Path) -> bool {
    path.starts_with("/run") || path.starts_with("/tmp")
}

pub fn stage() -> anyhow::Result<PathBuf> {
    let libraries = Width::ALL.map(|width| {
        let installed = || Some(Library::File(search::installed(width)?.library));
        (width, width.library().or_else(installed))
    });
    let native =
        |(width, library): &(Width, Option<_>)| *width == Width::NATIVE && library.is_some();
    ensure!(libraries.iter().any(native), missing());
    in_first_folder(|root| fill(root, &libraries))
}

/// Fills the first folder that serves, preferring those that a container shares.
pub fn in_first_folder(fill: impl Fn(&Path) -> anyhow::Result<()>) -> anyhow::Result<PathBuf> {
    // One folder for each copy of vpace, so that two versions never swap layers.
    let mut copy = DefaultHasher::new();
    env::current_exe()?.hash(&mut copy);
    let copy = format!("{:016x}", copy.finish());

    let own = format!("vpace-{}", geteuid());
    let mut bases = Vec::from_iter(xdg::cache_home().map(|cache| cache.join("vpace")));
    bases.extend(["/var/tmp", "/tmp"].map(|shared| Path::new(shared).join(&own)));
    bases.sort_by_key(|base| hidden_from_containers(base));

    let mut first_failure = None;
    for base in bases {
        let root = base.join(&copy);
        match claim(&base).and_then(|()| fill(&root)) {
            Ok(()) => return Ok(root),
            Err(failure) => first_failure.get_or_insert(failure),
        };
    }
    Err(first_failure.unwrap_or_else(|| anyhow!("no folder can hold the layer's manifest")))
}

/// Games load code from this folder, so nobody else may have made it or be able to write to it.
fn claim(base: &Path) -> anyhow::Result<()> {
    let name = base.display();
    ensure!(
        !name.to_string().contains(':'),
        "a search path cannot hold {name}, which has a colon"
    );
    if let Some(token) = linker_token(base) {
        bail!("no library can be loaded from {name}, which has {token} in it");
    }
    // `sudo` can keep HOME, and root's files would then lock the user out of their own cache.
    let nearest = base.ancestors().find_map(|folder| folder.metadata().ok());
    ensure!(
        nearest.is_some_and(|folder| [0, geteuid().as_raw()].contains(&folder.uid())),
        "{name} is another user's"
    );
    (fs::DirBuilder::new().recursive(true).mode(0o700))
        .create(base)
        .with_context(|| format!("cannot make {name}"))?;
    let found = base.symlink_metadata()?;
    ensure!(
        found.is_dir() && found.uid() == geteuid().as_raw() && found.mode() & 0o022 == 0,
        "{name} is not this user's alone"
    );
    Ok(())
}

pub fn put_library(path: &Path, library: &Library) -> anyhow::Result<()> {
    own_files::put(&[(path.into(), Kind::Library, library.bytes()?.into())])?;
    let noexec = statvfs(path)?.flags().contains(FsFlags::ST_NOEXEC);
    ensure!(!noexec, "{} is mounted noexec", path.display());
    Ok(())
}

fn fill(root: &Path, libraries: &[(Width, Option<Library>)]) -> anyhow::Result<()> {
    for (width, library) in libraries {
        let manifests = [
            (Enabler::Run, root.join(width.manifest_path())),
            // For a game that is given `VPACE=1` by a launcher that runs under vpace.
            (Enabler::User, root.join(width.stand_in_path())),
        ];
        let Some(library) = library else {
            // An earlier run may have had one.
            for (_, manifest) in &manifests {
                own_files::remove(manifest, Kind::Manifest).ok();
            }
            continue;
        };
        let path = match library {
            Library::File(path)
                if !hidden_from_containers(path) && linker_token(path).is_none() =>
            {
                path.clone()
            }
            _ => {
                let copy = root.join(width.library_path());
                put_library(&copy, library)?;
                copy
            }
        };
        for (enabler, manifest) in manifests {
            let text = width.manifest_for(enabler, &path)?;
            own_files::put(&[(manifest, Kind::Manifest, text.into())])?;
        }
    }
    Ok(())
}
