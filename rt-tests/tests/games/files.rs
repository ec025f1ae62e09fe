//! What a game left in its home folder.

use crate::running::COUNTS;
use std::collections::BTreeMap;
use std::fs;
use std::path::Path;
use vpace_rt_tests::harness::Bed;

/// vpace's own folders, Wine's prefix and the test's.
const NOT_THE_GAMES: [&str; 3] = ["vpace", "wine", COUNTS];
/// Files that hold the moment at which they were written, and the bytes with which a whole one ends.
const MOMENTS: [(&str, &[u8]); 4] = [
    (".png", b"IEND\xae\x42\x60\x82"),
    (".dsg", b"\x1d"),
    (".state", b"END \0\0\0\0"),
    ("neverball.log", b"\n"),
];

/// Each file's name and contents, without what differs between any two runs.
pub struct Files(BTreeMap<String, String>);

impl Files {
    pub fn of(bed: &Bed) -> Self {
        let mut files = Self(BTreeMap::new());
        files.add_folder(bed, &bed.path(""));
        files
    }

    fn add_folder(&mut self, bed: &Bed, folder: &Path) {
        for entry in fs::read_dir(folder).unwrap().flatten() {
            let path = entry.path();
            if path.is_dir() && !NOT_THE_GAMES.iter().any(|name| path.ends_with(name)) {
                self.add_folder(bed, &path);
            } else if let Ok(bytes) = fs::read(&path) {
                let name = path
                    .strip_prefix(bed.path(""))
                    .unwrap()
                    .display()
                    .to_string();
                let contents = match MOMENTS.iter().find(|(kind, _)| name.ends_with(kind)) {
                    Some((_, last)) if bytes.ends_with(last) => "whole".into(),
                    Some(_) => String::new(),
                    None => bytes
                        .escape_ascii()
                        .to_string()
                        .replace(bed.session(), "HOME"),
                };
                self.0.insert(name, contents);
            }
        }
    }

    /// Whether a file whose name ends so is there, and is neither empty nor known to be cut short.
    pub fn has(&self, ending: &str) -> bool {
        (self.0.iter()).any(|(name, contents)| name.ends_with(ending) && !contents.is_empty())
    }

    #[track_caller]
    pub fn assert_same(&self, alone: &Self) {
        assert_eq!(
            Vec::from_iter(self.0.keys()),
            Vec::from_iter(alone.0.keys())
        );
        for ((name, ours), theirs) in self.0.iter().zip(alone.0.values()) {
            let mut lines = ours.split("\\n").zip(theirs.split("\\n"));
            assert!(
                ours == theirs,
                "{name} differs: {:.300?}",
                lines.find(|(a, b)| a != b)
            );
        }
    }
}
