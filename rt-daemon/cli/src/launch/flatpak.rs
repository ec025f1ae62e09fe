//! A command with `flatpak run` in it. Flatpak drops some variables and hides all folders, so both go
//! in as options of that one run. The user's overrides are read, and never written.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use vpace_rt_daemon::launch::stage::CONFIG_DIRS;
use vpace_rt_daemon::launch::{GameEnvironment, Variables, preload};
use vpace_uapi::env;
use vpace_uapi::os::Address;

/// What Flatpak puts there, unless the app or the user says otherwise.
const ITS_CONFIG_DIRS: &str = "/app/etc/xdg:/etc/xdg";

pub struct Flatpak<'a> {
    command: &'a [OsString],
    /// Where the words `flatpak` and the app's name are. Steam puts wrappers of its own before them.
    program: usize,
    app: usize,
}

impl<'a> Flatpak<'a> {
    pub fn in_command(command: &'a [OsString]) -> Option<Self> {
        let program = (command.iter())
            .position(|it| Path::new(it).file_name() == Some("flatpak".as_ref()))?;
        // This is how Flatpak itself tells them from its options.
        let mut words = (program + 1..command.len())
            .filter(|at| !command[*at].as_encoded_bytes().starts_with(b"-"));
        let (verb, app) = (words.next()?, words.next()?);
        (command[verb] == "run").then_some(Self {
            command,
            program,
            app,
        })
    }

    fn options(&self) -> impl Iterator<Item = &str> {
        self.command[self.program..self.app]
            .iter()
            .filter_map(|it| it.to_str())
    }

    /// The variables that the app would have inside, as far as vpace cares.
    pub fn inside(&self, mut outside: Variables) -> Variables {
        outside.0.remove(OsStr::new(preload::VARIABLE));
        outside.0.insert(CONFIG_DIRS.into(), ITS_CONFIG_DIRS.into());
        let picks_it = |it: &&str| {
            ["--user", "--system", "--installation=", "--arch="]
                .iter()
                .any(|start| it.starts_with(start))
        };
        let permissions = Command::new(&self.command[self.program])
            .args(["info", "--show-permissions"])
            .args(self.options().filter(picks_it))
            .arg(&self.command[self.app])
            .args(self.options().find_map(|it| it.strip_prefix("--branch=")))
            .stdin(Stdio::null())
            .output();
        let permissions = permissions.map(|it| it.stdout).unwrap_or_default();
        let permissions = String::from_utf8_lossy(&permissions);
        let group = permissions
            .lines()
            .skip_while(|line| *line != "[Environment]")
            .skip(1);
        let given = self.options().filter_map(|it| it.strip_prefix("--env="));
        let entries = group.take_while(|line| !line.starts_with('[')).chain(given);
        outside.0.extend(
            entries
                .filter_map(|it| it.split_once('='))
                .map(|(name, value)| (name.into(), value.into())),
        );
        outside
    }

    /// The command, with all of `game` in it.
    pub fn command(&self, game: &GameEnvironment, daemon: &Address) -> Vec<OsString> {
        let share = |path: &Path, mode: &str| {
            // A colon would begin the mode.
            let path = path
                .to_string_lossy()
                .replace('\\', "\\\\")
                .replace(':', "\\:");
            OsString::from(format!("--filesystem={path}{mode}"))
        };
        let mut options = Vec::from_iter(game.folders.iter().map(|folder| share(folder, ":ro")));
        // An app with no network reaches only a socket's file.
        let files = daemon.session_files().into_iter().chain([*daemon]);
        let socket = Vec::from_iter(files.filter_map(|it| Some(it.path()?.to_owned())));
        let socket = socket.into_iter().find(|file| file.exists());
        options.extend(socket.iter().map(|file| share(file, ":ro")));
        let mut variables = game.variables.clone();
        variables.extend(socket.map(|file| (env::SOCKET, Some(file.into()))));
        let log = game.variables.get(env::FRAME_LOG).cloned().flatten();
        options.extend(log.map(|log| share(&PathBuf::from(log), "")));
        options.extend(variables.iter().map(|(name, value)| match value {
            Some(value) => {
                [format!("--env={name}=").as_ref(), value.as_os_str()].join(OsStr::new(""))
            }
            None => format!("--unset-env={name}").into(),
        }));
        [
            &self.command[..self.app],
            &options,
            &self.command[self.app..],
        ]
        .concat()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_app_is_found_behind_steams_wrappers_and_only_after_run() {
        let app = |words: &str| {
            let command = Vec::from_iter(words.split(' ').map(OsString::from));
            Flatpak::in_command(&command).map(|it| it.app)
        };
        assert_eq!(app("flatpak run a.b.C run"), Some(2));
        assert_eq!(
            app("reaper -- /usr/bin/flatpak --user run --branch=stable a.b.C -x"),
            Some(6)
        );
        for other in [
            "flatpak update a.b.C",
            "flatpak run",
            "game --flatpak run x",
            "flatpak-game run x",
        ] {
            assert_eq!(app(other), None, "{other}");
        }
    }
}
