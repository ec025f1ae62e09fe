//! What `/proc` tells of a game's process.

use crate::policy::Program;
use std::fs;
use std::path::{Path, PathBuf};
use vpace_uapi::{Span, env};

/// The endings of what an engine is given besides its game.
const ASIDES: &str = ".so .dll .cfg .conf .ini .log .csv .txt .json";
/// Of a path, only so many of the last characters are kept, so that 64 games fit one status.
const PATH_CHARS: usize = 200;

/// The variables with which a process started; none if it is gone or hidden.
#[derive(Default)]
pub struct Environment(Vec<u8>);

impl Environment {
    pub fn of(pid: u32) -> Self {
        Self(fs::read(format!("/proc/{pid}/environ")).unwrap_or_default())
    }

    pub fn get(&self, name: &str) -> Option<String> {
        (self.0.split(|byte| *byte == 0))
            .find_map(|entry| entry.strip_prefix(name.as_bytes())?.strip_prefix(b"="))
            .map(|value| String::from_utf8_lossy(value).into())
    }
}

/// A variable of this process, if `vpace run` started it beside a game.
pub(crate) fn launched_with(name: &str) -> Option<String> {
    std::env::var_os(env::LAUNCH).and(std::env::var(name).ok())
}

pub(crate) fn inspect(pid: u32, name: &str) -> Program {
    let environment = Environment::of(pid);
    // A sandbox hides its variables, and Chromium writes over them.
    let is_hidden = environment.get(env::ENABLE).is_none();
    let variable =
        |name: &str| (environment.get(name)).or(launched_with(name).filter(|_| is_hidden));
    let line = fs::read(format!("/proc/{pid}/cmdline")).unwrap_or_default();
    let line = String::from_utf8_lossy(&line);
    let content = Vec::from_iter(content(pid, &line).replace(char::is_control, "?").chars());
    Program {
        pid,
        content: String::from_iter(&content[content.len().saturating_sub(PATH_CHARS)..]),
        is_browser: line.contains("--type=gpu-process"),
        ..Program::new(Some(name), variable)
    }
}

/// The first file or folder that its arguments name; else its working folder, and its own.
fn content(pid: u32, command_line: &str) -> String {
    let folder = fs::read_link(format!("/proc/{pid}/cwd")).unwrap_or_default();
    let whole = |word: &str| PathBuf::from_iter(folder.join(word).components());
    // Through its own root, as it may be in a container.
    let exists = |it: &PathBuf| Path::new(&format!("/proc/{pid}/root{}", it.display())).exists();
    let mut words = command_line.split_terminator('\0');
    // An AppImage is mounted in another folder each time.
    let program = words.next().filter(|it| !it.contains("/.mount_"));
    let home = program
        .and_then(|it| it.rsplit_once('/'))
        .map(|it| whole(it.0));
    let opened = words
        .filter(|word| !word.is_empty() && !ASIDES.split(' ').any(|end| word.ends_with(end)))
        .map(whole)
        .find(exists);
    match (opened, home.filter(|home| *home != folder)) {
        (Some(opened), _) => opened.display().to_string(),
        (None, Some(home)) => format!("{} {}", home.display(), folder.display()),
        (None, None) => folder.display().to_string(),
    }
}

/// How far that process's `CLOCK_MONOTONIC` is ahead of this one's, in another time namespace; zero
/// where the kernel does not say.
pub(crate) fn clock_offset(pid: u32) -> Span {
    (offset_of(&pid.to_string()).zip(offset_of("self")))
        .map_or(Span::ZERO, |(its, ours)| its - ours)
}

fn offset_of(process: &str) -> Option<Span> {
    let table = fs::read_to_string(format!("/proc/{process}/timens_offsets")).ok()?;
    let mut numbers = table.strip_prefix("monotonic")?.split_whitespace();
    let mut next = || numbers.next()?.parse().ok();
    Some(Span::from_secs(next()?) + Span::from_ns(next()?))
}
