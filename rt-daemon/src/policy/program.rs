//! What is known of a program that draws: whose game it is, and whether it is a game at all.

use crate::config::{Section, Settings, fold};
use serde::{Deserialize, Serialize};
use std::ffi::OsString;
use vpace_uapi::controls::Controls;
use vpace_uapi::env;

/// The names of programs that each run many games.
const ENGINES: &str = "godot java javaw retroarch love python pypy mono dotnet nw electron game \
    scummvm dosbox gzdoom mame dolphin-emu pcsx rpcs ppsspp duckstation cemu ryujinx ruffle easyrpg";

/// The key that each variable sets. Of two for one key, the later counts.
const VARIABLES: [(&str, &str); 5] = [
    ("cap", env::CAP),
    ("prefer", env::PREFER),
    ("present_mode", env::MESA_PRESENT_MODE),
    ("present_mode", env::PRESENT_MODE),
    ("translator_settings", env::TRANSLATOR_SETTINGS),
];

/// What one `vpace run` was asked for. All that it starts inherit this in a variable.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Launch {
    pub at_ns: u64,
    /// The programs that its command names, the likeliest game first.
    pub names: Vec<String>,
    pub flags: Settings,
}

impl Launch {
    /// Wine and Proton name the game in an argument.
    pub fn new(at_ns: u64, command: &[OsString], flags: Settings) -> Self {
        let mut words = command.iter().map(|word| word.to_string_lossy());
        let program = words.next();
        let executables = words.filter(|word| word.to_lowercase().ends_with(".exe"));
        let names = Vec::from_iter(executables.chain(program).map(|it| file_name(&it)));
        Self {
            at_ns,
            names,
            flags,
        }
    }
}

/// What follows the last `/`, or the last `\` of a path in Wine.
fn file_name(path: &str) -> String {
    let name = path.rsplit(['/', '\\']).next().unwrap_or(path);
    name.replace(char::is_control, "?")
}

#[derive(Clone, Debug, Default)]
pub struct Program {
    /// 0 where it cannot be seen.
    pub pid: u32,
    pub name: String,
    pub steam_id: Option<u64>,
    /// The id is a shortcut's, which may start any game.
    pub is_shortcut: bool,
    /// Which game it runs, should it be an engine: what it opened, or where it runs.
    pub content: String,
    /// It is the process in which Chromium draws, as most launchers do.
    pub is_browser: bool,
    pub launch: Launch,
    pub variables: Settings,
    pub focused: Option<bool>,
    /// What a host has sent for it.
    pub controls: Option<Controls>,
    /// The connection that runs a trial in it, and the plain limiter's phase while that holds the cap.
    pub trial: Option<(u64, Option<u8>)>,
}

impl Program {
    /// With no name, it is the game that its launch names.
    pub fn new(name: Option<&str>, variable: impl Fn(&str) -> Option<String>) -> Self {
        let id = |name| variable(name)?.parse().ok().filter(|id: &u64| *id != 0);
        let launch = variable(env::LAUNCH).and_then(|json| serde_json::from_str(&json).ok());
        let (launch, mut variables): (Launch, _) =
            (launch.unwrap_or_default(), Settings::default());
        for (key, name) in VARIABLES {
            let _ = variable(name).map(|text| variables.set(key, &text));
        }
        let name = name.or(launch.names.first().map(String::as_str));
        Self {
            name: file_name(name.unwrap_or_default()),
            steam_id: id("SteamAppId").or(id("SteamGameId")),
            // Steam sets the top bit of 32 in the id that it makes up for a shortcut.
            is_shortcut: id("SteamAppId").is_none_or(|id| id >= 1 << 31),
            launch,
            variables,
            ..Self::default()
        }
    }

    /// Whether its name says that it has a job other than being played.
    pub fn is_named_for_a_job(&self) -> bool {
        let name = fold(&self.name);
        let stem = name.split('.').next().unwrap_or_default();
        let stem = stem.trim_end_matches(|c: char| !c.is_alphabetic());
        let has = |words: &[&str]| words.iter().any(|word| name.contains(word));
        let jobs = ["launcher", "helper", "updater", "installer", "setup"];
        stem == "steam"
            || jobs.iter().any(|job| stem.ends_with(job))
            || has(&["crash", "bug", "error"]) && has(&["report", "handler", "sender"])
    }

    /// A version may follow, as in `python3.11` and `Godot_v4.2`, but not the rest of a title.
    pub fn is_named_as_an_engine(&self) -> bool {
        let name = fold(&self.name);
        let mut rests = (ENGINES.split_whitespace()).filter_map(|it| name.strip_prefix(it));
        rests.any(|rest| !rest.starts_with(|c: char| c.is_alphabetic() || c == ' '))
    }

    /// The section that is this game's and no other's.
    pub fn own_section(&self, is_engine: bool) -> Section {
        let (name, content) = (&self.name, &self.content);
        let key = match self.steam_id {
            Some(id) if !self.is_shortcut => format!("steam {id}"),
            Some(id) if is_engine => format!("steam {id} {name} {content}"),
            Some(id) => format!("steam {id} {name}"),
            None if is_engine => format!("{name} {content}"),
            None => return Section::new("game", name),
        };
        Section::new("saved", key)
    }
}
