//! Starting `vpace-guest`, and reading its record.

use super::figures::{assert_never_ahead, gaps, keeps_to, releases_ms};
use super::{Awake, Bed, Process, Verdict, eventually, whole_run};
use crate::guest::{Frame, read_record};
use std::path::PathBuf;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::Ordering::Relaxed;
use vpace_uapi::env;

/// A running `vpace-guest`, which takes commands through [`Process::send_line`].
pub struct Game {
    process: Process,
    record: PathBuf,
    _awake: Option<Arc<Awake>>,
}

impl std::ops::Deref for Game {
    type Target = Process;

    fn deref(&self) -> &Process {
        &self.process
    }
}

impl Bed {
    /// `vpace run OPTIONS -- vpace-guest ARGUMENTS`, in the bed's session.
    pub fn run(&self, options: &str, arguments: &str) -> Game {
        let mut command = self.launcher(options);
        self.timed_game(command.arg(self.program("vpace-guest")), arguments)
    }

    /// `vpace run OPTIONS --`, in the bed's session, to which the caller adds a game.
    pub fn launcher(&self, options: &str) -> Command {
        let mut command = self.command(self.program("vpace"));
        command.args(["run", "--session", self.session()]);
        command.args(options.split_whitespace()).arg("--");
        command
    }

    /// The guest with no launcher, as if the layer were installed: `VARIABLES VPACE=1 vpace-guest`.
    /// `variables` holds `NAME=value` words.
    pub fn guest(&self, variables: &str, arguments: &str) -> Game {
        self.add_shim();
        let mut command = self.command(self.program("vpace-guest"));
        (command
            .env(env::ENABLE, "1")
            .env(env::SESSION, self.session()))
        .env("XDG_CONFIG_DIRS", self.layer_folders(true))
        .envs(
            variables
                .split_whitespace()
                .map(|word| word.split_once('=').unwrap()),
        );
        self.timed_game(&mut command, arguments)
    }

    /// The guest without vpace.
    pub fn bare_guest(&self, arguments: &str) -> Game {
        self.game(&mut self.command(self.program("vpace-guest")), arguments)
    }

    /// Starts a command whose last word so far is `vpace-guest`.
    pub fn game(&self, command: &mut Command, arguments: &str) -> Game {
        let record = self.write(
            &format!("game-{}.csv", self.games.fetch_add(1, Relaxed)),
            "",
        );
        command.args(["--commands", "--record"]).arg(&record);
        let process = Process::spawn(command.args(arguments.split_whitespace()));
        Game {
            process,
            record,
            _awake: None,
        }
    }

    fn timed_game(&self, command: &mut Command, arguments: &str) -> Game {
        Game {
            _awake: self.keeps_cores_awake.then(Awake::keep),
            ..self.game(command, arguments)
        }
    }
}

impl Game {
    /// The frames so far.
    pub fn frames(&self) -> Vec<Frame> {
        read_record(&self.record).unwrap()
    }

    /// Waits for the next `count` frames that end from now on, and gives them.
    #[track_caller]
    pub fn next_frames(&self, count: usize) -> Vec<Frame> {
        let before = self.frames().len();
        eventually(&format!("{count} more frames"), || {
            let ended = self.exit_code().is_some();
            let frames = self.frames().get(before..before + count).map(Vec::from);
            assert!(frames.is_some() || !ended, "the game ended early");
            frames
        })
    }

    /// Asserts that the next 30 frames come at `fps`, and gives them; see [`whole_run`].
    #[track_caller]
    pub fn assert_holds(&self, fps: f64) -> Vec<Frame> {
        let held = whole_run(|| {
            let frames = self.next_frames(30);
            let times = releases_ms(&frames, fps);
            assert_never_ahead(&times, fps);
            if keeps_to(&times, fps) {
                return Verdict::Good(frames);
            }
            eprintln!("not {fps} fps; gaps in ms: {:.1?}", gaps(&times));
            Verdict::Bad
        });
        match held {
            Ok(frames) => frames,
            Err(why) => panic!("not {fps} fps: {why}"),
        }
    }

    /// Waits for a game that ends by itself, and gives all its frames.
    #[track_caller]
    pub fn finish(&self) -> Vec<Frame> {
        self.succeeds();
        self.frames()
    }

    #[track_caller]
    pub fn quit(&self) -> Vec<Frame> {
        self.send_line("quit");
        self.finish()
    }
}
