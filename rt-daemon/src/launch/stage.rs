//! Shows the layer to one game's loader, installed or not, ahead of the other layers.

use super::files::{Enabler, Libraries, Library, MANIFESTS, Width, linker_token};
use super::{Variables, search};
use crate::files::own_files::{self, LIBRARY, MANIFEST};
use crate::files::xdg;
use anyhow::{Context, anyhow, bail, ensure};
use nix::sys::statvfs::{FsFlags, statvfs};
use nix::unistd::geteuid;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::os::unix::fs::{DirBuilderExt, MetadataExt};
use std::path::{Path, PathBuf};
use vpace_uapi::env::{ENABLE, LAYER_LIBRARY};

pub const CONFIG_DIRS: &str = "XDG_CONFIG_DIRS";
/// Newer loaders search this variable's folders instead.
const IMPLICIT_PATH: &str = "VK_IMPLICIT_LAYER_PATH";

/// Steam's container has its own `/run`, and other sandboxes their own `/tmp` too.
fn hidden_from_containers(path: &Path) -> bool {
    path.starts_with("/run") || path.starts_with("/tmp")
}

#[derive(Clone, Copy)]
pub struct Stage<'a> {
    pub libraries: &'a Libraries,
    pub inherited: &'a Variables,
    /// The game sees none of this system's folders but those that it is given.
    pub is_sandboxed: bool,
}

impl Stage<'_> {
    /// The variables that lead the loader to the manifests under `root`.
    pub fn variables(self, root: &Path) -> Vec<(&'static str, OsString)> {
        let prepend =
            |first: &Path, rest: OsString| [first.as_os_str(), &rest].join(OsStr::new(":"));
        let others = self.inherited.get(CONFIG_DIRS).unwrap_or("/etc/xdg".into());
        let mut variables = vec![(CONFIG_DIRS, prepend(root, others))];
        // That leaves an installed layer off, which may be of another version and sits below others.
        variables.push((ENABLE, Enabler::Run.value().into()));
        if let Some(rest) = self.inherited.get(IMPLICIT_PATH) {
            variables.push((IMPLICIT_PATH, prepend(&root.join(MANIFESTS), rest)));
        }
        variables
    }

    /// Writes manifests for these libraries, and gives the folder that they are under.
    pub fn layers(self) -> anyhow::Result<PathBuf> {
        let libraries = Width::ALL.map(|width| {
            let installed = || Some(Library::File(search::installed(width)?.library));
            (width, self.libraries.layer(width).or_else(installed))
        });
        let native =
            |(width, library): &(Width, Option<_>)| *width == Width::NATIVE && library.is_some();
        ensure!(
            libraries.iter().any(native),
            self.libraries.lack(LAYER_LIBRARY)
        );
        self.in_first_folder(|root| fill(root, &libraries, self.is_sandboxed))
    }

    /// Fills the first folder that serves, preferring those that a container shares.
    pub(super) fn in_first_folder(
        self,
        fill: impl Fn(&Path) -> anyhow::Result<()>,
    ) -> anyhow::Result<PathBuf> {
        // One folder for each copy of vpace, so that two versions never swap layers.
        let mut copy = DefaultHasher::new();
        (&self.libraries.folder, self.is_sandboxed).hash(&mut copy);
        let copy = format!("{:016x}", copy.finish());

        let own = format!("vpace-{}", geteuid());
        let cache = xdg::folder(|name| self.inherited.get(name), "XDG_CACHE_HOME", ".cache");
        let mut bases = Vec::from_iter(cache.map(|cache| cache.join("vpace")));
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
    own_files::put(&[(path.into(), LIBRARY, library.bytes()?.into())])?;
    let noexec = statvfs(path)?.flags().contains(FsFlags::ST_NOEXEC);
    ensure!(!noexec, "{} is mounted noexec", path.display());
    Ok(())
}

fn fill(root: &Path, libraries: &[(Width, Option<Library>)], copies: bool) -> anyhow::Result<()> {
    for (width, library) in libraries {
        let manifests = [
            (Enabler::Run, root.join(width.manifest_path())),
            // For a game that is given `VPACE=1` by a launcher that runs under vpace.
            (Enabler::User, root.join(width.stand_in_path())),
        ];
        let Some(library) = library else {
            // An earlier run may have had one.
            for (_, manifest) in &manifests {
                own_files::remove(manifest, MANIFEST).ok();
            }
            continue;
        };
        let path = match library {
            Library::File(path)
                if !copies && !hidden_from_containers(path) && linker_token(path).is_none() =>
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
            own_files::put(&[(manifest, MANIFEST, text.into())])?;
        }
    }
    Ok(())
}
