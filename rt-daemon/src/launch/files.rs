//! The layer's libraries and manifests, for each word size.

use anyhow::Context;
use std::borrow::Cow;
use std::path::{Path, PathBuf};
use std::{fmt, fs};
use vpace_uapi::env::{
    DISABLE, ENABLE, LAYER_LIBRARY, LAYER_NAME_32, LAYER_NAME_64, OPENGL_LIBRARY,
};

/// Where the loader looks for manifests, under each XDG folder.
pub const MANIFESTS: &str = "vulkan/implicit_layer.d";

/// Who sets `VPACE` to turn the layer on. Each has a value and a layer name of its own: loaders from
/// 1.4.340 on keep only the first manifest of a name, even if that one is off, and Steam's container
/// lists manifests in no fixed order.
#[derive(Clone, Copy)]
pub enum Enabler {
    User,
    Run,
}

impl Enabler {
    pub fn value(self) -> &'static str {
        match self {
            Self::User => "1",
            Self::Run => "run",
        }
    }
}

/// Which games a layer is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Width {
    Bits64 = 64,
    Bits32 = 32,
}

impl fmt::Display for Width {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        (*self as u32).fmt(f)
    }
}

impl Width {
    pub const ALL: [Self; 2] = [Self::Bits64, Self::Bits32];
    pub const NATIVE: Self = Self::ALL[(usize::BITS == 32) as usize];

    pub fn layer_name(self) -> &'static str {
        match self {
            Self::Bits64 => LAYER_NAME_64,
            Self::Bits32 => LAYER_NAME_32,
        }
    }

    /// The manifest's place under an XDG folder.
    pub fn manifest_path(self) -> PathBuf {
        format!("{MANIFESTS}/vpace_{self}.json").into()
    }

    /// Where `vpace run` puts its stand-in for an installed manifest.
    pub(super) fn stand_in_path(self) -> PathBuf {
        format!("{MANIFESTS}/vpace_{self}_stand_in.json").into()
    }

    /// The library's place under `lib` or the user's data folder.
    pub fn library_path(self) -> PathBuf {
        format!("vpace/{self}/{LAYER_LIBRARY}").into()
    }

    pub fn opengl_path(self) -> PathBuf {
        self.library_path().with_file_name(OPENGL_LIBRARY)
    }

    /// A manifest to install: it has the loader load `library` when `VPACE=1`.
    pub fn manifest(self, library: &Path) -> anyhow::Result<String> {
        self.manifest_for(Enabler::User, library)
    }

    pub(super) fn manifest_for(self, enabler: Enabler, library: &Path) -> anyhow::Result<String> {
        let name = match enabler {
            Enabler::User => self.layer_name().into(),
            Enabler::Run => format!("{}_run", self.layer_name()),
        };
        let library = (library.to_str())
            .with_context(|| format!("a manifest cannot name {library:?}, which is not UTF-8"))?;
        let manifest = serde_json::json!({
            "file_format_version": "1.2.1",
            "layer": {
                "name": name,
                "type": "GLOBAL",
                "library_path": library,
                "library_arch": self.to_string(),
                "api_version": "1.4.0",
                "implementation_version": "1",
                "description": "vpace: frame pacing on the display's vblank grid",
                "enable_environment": { ENABLE: enabler.value() },
                "disable_environment": { DISABLE: "1" },
            },
        });
        Ok(format!("{manifest:#}\n"))
    }
}

/// Where a copy of vpace has the libraries that go into games.
#[derive(Clone, Debug)]
pub struct Libraries {
    pub folder: PathBuf,
    /// Gives a library that is built into the program, by its file's name, or no bytes.
    pub embedded: fn(Width, &str) -> &'static [u8],
}

impl Libraries {
    pub fn layer(&self, width: Width) -> Option<Library> {
        self.find(width, LAYER_LIBRARY)
    }

    pub fn opengl(&self, width: Width) -> Option<Library> {
        self.find(width, OPENGL_LIBRARY)
    }

    /// The folder may be a build's, a package's `lib/vpace` or `bin`, or an app's.
    fn find(&self, width: Width, file: &str) -> Option<Library> {
        let (folder, embedded) = (&self.folder, (self.embedded)(width, file));
        let above = folder.parent().unwrap_or(folder);
        let cross_built =
            (above.join("i686-unknown-linux-gnu")).join(folder.file_name().unwrap_or_default());
        let places = [
            (width == Width::NATIVE).then(|| folder.join(file)),
            Some(folder.join(width.to_string()).join(file)),
            Some((above.join("lib").join(width.library_path())).with_file_name(file)),
            (width == Width::Bits32).then(|| cross_built.join(file)),
        ];
        (places.into_iter().flatten().find(|place| place.is_file()))
            .map(Library::File)
            .or((!embedded.is_empty()).then_some(Library::Embedded(embedded)))
    }

    pub fn lack(&self, file: &str) -> String {
        format!(
            "{file} is neither in {} nor in ../lib/vpace/{}: \
             build the whole workspace, or install vpace again",
            self.folder.display(),
            Width::NATIVE
        )
    }
}

/// The part of `path` that the dynamic linker would replace, and so look for a library elsewhere.
pub fn linker_token(path: &Path) -> Option<&'static str> {
    let path = path.to_string_lossy().replace("${", "$");
    (["$ORIGIN", "$LIB", "$PLATFORM"].into_iter()).find(|token| path.contains(token))
}

pub enum Library {
    File(PathBuf),
    Embedded(&'static [u8]),
}

impl Library {
    pub fn bytes(&self) -> anyhow::Result<Cow<'static, [u8]>> {
        match self {
            Self::File(path) => (fs::read(path).map(Cow::from))
                .with_context(|| format!("cannot read {}", path.display())),
            Self::Embedded(bytes) => Ok(Cow::from(*bytes)),
        }
    }
}
