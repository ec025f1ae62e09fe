//! What is known about a game's process: the names and the id by which settings find it.

use std::ffi::OsString;
use std::fs;

/// Steam sets these for all that it starts.
const STEAM_ID: [&str; 2] = ["SteamAppId", "SteamGameId"];

#[derive(Clone, Debug, Default, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
pub struct Game {
    /// The likeliest first.
    pub names: Vec<String>,
    pub steam_id: Option<u64>,
}

/// What follows the last `/`, or the last `\` of a path in Wine.
fn file_name(path: &str) -> String {
    path.rsplit(['/', '\\']).next().unwrap_or(path).into()
}

fn steam_id(variable: impl Fn(&str) -> Option<String>) -> Option<u64> {
    (STEAM_ID.iter()).find_map(|name| variable(name)?.parse().ok().filter(|id| *id != 0))
}

impl Game {
    /// The game that this process is about to start. Wine and Proton name it in an argument.
    pub fn of_command(command: &[OsString]) -> Self {
        let mut words = command.iter().map(|word| word.to_string_lossy());
        let program = words.next();
        let executables = words.filter(|word| word.to_lowercase().ends_with(".exe"));
        Self {
            names: executables
                .chain(program)
                .map(|path| file_name(&path))
                .collect(),
            steam_id: steam_id(|name| std::env::var(name).ok()),
        }
    }

    /// A running game, whose layer called it `name`.
    pub fn of_process(name: &str, environment: &Environment) -> Self {
        Self {
            names: vec![file_name(name)],
            steam_id: steam_id(|name| environment.get(name)),
        }
    }
}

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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_windows_program_outranks_what_starts_it() {
        let command = [
            "/steam/reaper",
            "--",
            "proton",
            "/games/Elden Ring/Game.EXE",
            "-dx12",
        ];
        let game = Game::of_command(&command.map(OsString::from));
        assert_eq!(game.names, ["Game.EXE", "reaper"]);
    }

    #[test]
    fn a_shortcut_goes_by_its_game_id() {
        let environment = Environment(b"SteamAppIdX=1\0SteamAppId=0\0SteamGameId=77\0".into());
        let game = Game::of_process(r"C:\Games\a.exe", &environment);
        assert_eq!(
            (game.names, game.steam_id),
            (vec!["a.exe".into()], Some(77))
        );
    }
}
