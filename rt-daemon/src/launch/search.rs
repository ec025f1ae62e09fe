//! The implicit layers that the loader would find.

use super::files::{MANIFESTS, Width};
use crate::files::xdg;
use std::path::PathBuf;
use std::{env, fs};

pub struct Manifest {
    pub path: PathBuf,
    pub name: String,
    pub library: PathBuf,
}

impl Manifest {
    pub fn read(path: PathBuf) -> Option<Self> {
        path.extension().filter(|ending| *ending == "json")?;
        let json: serde_json::Value = serde_json::from_slice(&fs::read(&path).ok()?).ok()?;
        let layer = &json["layer"];
        Some(Self {
            name: layer["name"].as_str()?.into(),
            library: (path.parent()?).join(layer["library_path"].as_str()?),
            path,
        })
    }

    pub fn is_gamescopes(&self) -> bool {
        self.name.to_lowercase().contains("gamescope")
    }

    pub fn installs(&self, width: Width) -> bool {
        self.name == width.layer_name() && !self.path.ends_with(width.stand_in_path())
    }
}

/// In the loader's order: nearest the game first.
pub fn manifests() -> Vec<Manifest> {
    let mut roots = Vec::from_iter(xdg::config_home());
    roots.extend(env::split_paths(&xdg::config_dirs()));
    roots.push("/etc".into());
    roots.extend(xdg::data_home());
    roots.extend(env::split_paths(&xdg::data_dirs()));
    let folders = roots
        .iter()
        .flat_map(|root| fs::read_dir(root.join(MANIFESTS)));
    let files = folders.flatten().flatten().map(|entry| entry.path());
    files.filter_map(Manifest::read).collect()
}

pub fn installed(width: Width) -> Option<Manifest> {
    (manifests().into_iter()).find(|manifest| manifest.installs(width))
}
