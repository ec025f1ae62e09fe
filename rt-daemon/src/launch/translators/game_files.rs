//! The folders in which a command's Windows game may run, and the programs that it may turn out to be.

use std::collections::VecDeque;
use std::ffi::OsString;
use std::fs;
use std::os::unix::fs::FileExt;
use std::path::{Path, PathBuf};
use vpace_uapi::dxvk::files::unix_path;

/// Unreal's launchers start `GAME/Binaries/Win64/GAME-Shipping.exe`.
const MAX_DEPTH: usize = 3;
/// Bounds the delay before a game starts from a slow card.
const MAX_ENTRIES: usize = 4_000;
const I386: [u8; 2] = [0x4c, 0x01];

#[derive(Default)]
pub struct GameFiles {
    /// The working folder, and each one at or below a named `.exe`'s that holds a program.
    pub folders: Vec<PathBuf>,
    /// File names in lower case. Empty if the command names none, and so may start any.
    programs: Vec<String>,
    /// Those that were found.
    paths: Vec<PathBuf>,
}

fn is_program(name: &str) -> bool {
    name.to_lowercase().ends_with(".exe")
}

/// The machine that a Windows program's header names.
fn machine(program: &Path) -> Option<[u8; 2]> {
    let file = program.is_file().then(|| fs::File::open(program))?.ok()?;
    let (mut offset, mut header) = ([0; 4], [0; 6]);
    file.read_exact_at(&mut offset, 0x3c).ok()?;
    (file.read_exact_at(&mut header, u32::from_le_bytes(offset).into())).ok()?;
    header.strip_prefix(b"PE\0\0")?.try_into().ok()
}

impl GameFiles {
    pub fn of(command: &[OsString], working_folder: &Path) -> Self {
        let mut files = Self::default();
        files.folders.push(working_folder.into());
        let words = command.iter().map(|word| word.to_string_lossy());
        for program in words.filter(|word| is_program(word)) {
            let name = program.rsplit(['/', '\\']).next().unwrap_or_default();
            files.programs.push(name.to_lowercase());
            let path = unix_path(&program).map(|path| working_folder.join(path));
            if let Some(folder) = path.as_deref().and_then(Path::parent) {
                files.folders.push(folder.into());
                files.search(folder);
            }
        }
        files.folders.sort();
        files.folders.dedup();
        files
    }

    /// The program named is often only a launcher.
    fn search(&mut self, top: &Path) {
        let mut waiting = VecDeque::from([(top.to_owned(), 0)]);
        let mut entries_left = MAX_ENTRIES;
        while let Some((folder, depth)) = waiting.pop_front().filter(|_| entries_left > 0) {
            let entries = fs::read_dir(&folder).into_iter().flatten().flatten();
            for entry in entries.take(entries_left) {
                entries_left -= 1;
                let name = entry.file_name().to_string_lossy().to_lowercase();
                if is_program(&name) {
                    self.programs.push(name);
                    self.paths.push(entry.path());
                    self.folders.push(folder.clone());
                } else if depth < MAX_DEPTH && entry.file_type().is_ok_and(|kind| kind.is_dir()) {
                    waiting.push_back((entry.path(), depth + 1));
                }
            }
        }
    }

    pub fn are_all_32_bit(&self) -> bool {
        !self.paths.is_empty() && (self.paths.iter()).all(|path| machine(path) == Some(I386))
    }

    pub fn may_run(&self, program: &str) -> bool {
        self.programs.is_empty() || self.programs.contains(&program.to_lowercase())
    }
}
