//! A player's machine: a home, a copy of vpace on `PATH`, and a display on request.

use nix::sys::signal::{Signal, killpg};
use nix::unistd::{Pid, geteuid};
use serde_json::Value;
use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::os::unix::fs::{PermissionsExt, chown};
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};
use tempfile::TempDir;

const NOBODY: u32 = 65_534;
pub const LAYER: &str = "libVkLayer_vpace.so";
pub const CUBE: &str = "vkcube --width 64 --height 64";
/// Hides what Steam's container hides. X11 is still reached, by its abstract socket.
pub const CONTAINER: &str = "bwrap --dev-bind / / --tmpfs /run --tmpfs /tmp";

pub struct Player {
    root: TempDir,
    /// Also in the scripts' `$S`.
    pub session: String,
    display: Option<(String, Background)>,
}

#[derive(Debug)]
pub struct Ran {
    pub code: Option<i32>,
    pub out: String,
    pub err: String,
}

/// A process group, ended when dropped.
pub struct Background(pub Child);

impl Drop for Background {
    fn drop(&mut self) {
        killpg(Pid::from_raw(self.0.id() as i32), Signal::SIGTERM).ok();
        self.0.wait().ok();
    }
}

impl Player {
    pub fn new() -> Self {
        Self::under("/var/tmp")
    }

    pub fn under(folder: &str) -> Self {
        let root = tempfile::Builder::new()
            .prefix("vpace-test")
            .tempdir_in(folder)
            .unwrap();
        fs::set_permissions(&root, fs::Permissions::from_mode(0o755)).unwrap();
        let session = root.path().file_name().unwrap().display().to_string();
        let player = Self {
            root,
            session,
            display: None,
        };
        for folder in ["bin", "home"] {
            fs::create_dir(player.path(folder)).unwrap();
        }
        if geteuid().is_root() {
            chown(player.path("home"), Some(NOBODY), Some(NOBODY)).unwrap();
        }
        // Another process copies: a program that any thread here had open for writing may not run.
        let built = Path::new(env!("CARGO_BIN_EXE_vpace"));
        let files = ["vpace", "vpace-daemon", LAYER, "libvpace_gl.so"]
            .map(|name| built.with_file_name(name));
        let copied = Command::new("cp")
            .args(files)
            .arg(player.path("bin"))
            .status();
        assert!(copied.unwrap().success(), "build the whole workspace first");
        player
    }

    pub fn with_display(mut self) -> Self {
        let mut server = Command::new("Xvfb")
            .args(
                "-displayfd 1 -noreset -nolisten tcp -fakescreenfps 60 -screen 0 320x240x24"
                    .split(' '),
            )
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .process_group(0)
            .spawn()
            .expect("Xvfb is installed");
        let number = BufReader::new(server.stdout.take().unwrap()).lines().next();
        self.display = Some((format!(":{}", number.unwrap().unwrap()), Background(server)));
        self
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.root.path().join(name)
    }

    /// A file in the home folder; empty while it does not exist.
    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path("home").join(name)).unwrap_or_default()
    }

    pub fn save_config(&self, text: &str) {
        let text = shlex::try_quote(text).unwrap();
        self.ok(&format!(
            "mkdir -p .config/vpace; printf %s {text} > .config/vpace/config.toml"
        ));
    }

    pub fn shell(&self, script: &str) -> Command {
        let mut shell = Command::new("/bin/bash");
        (shell.args(["-c", script]).env_clear().stdin(Stdio::null()))
            .current_dir(self.path("home"))
            .env("HOME", self.path("home"))
            .env(
                "PATH",
                format!("{}:/usr/bin:/bin", self.path("bin").display()),
            )
            .env("S", &self.session)
            // Or Mesa would leave files in the home folder.
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .envs(self.display.as_ref().map(|(name, _)| ("DISPLAY", name)));
        if geteuid().is_root() {
            shell.uid(NOBODY).gid(NOBODY);
        }
        shell
    }

    pub fn run(&self, script: &str) -> Ran {
        let output = self.shell(script).output().unwrap();
        Ran {
            code: output.status.code(),
            out: String::from_utf8_lossy(&output.stdout).into(),
            err: String::from_utf8_lossy(&output.stderr).into(),
        }
    }

    #[track_caller]
    pub fn ok(&self, script: &str) -> Ran {
        let ran = self.run(script);
        assert_eq!(ran.code, Some(0), "{script}: {ran:?}");
        ran
    }

    /// Its standard error goes to `stderr` in the home folder.
    pub fn start(&self, script: &str) -> Background {
        let stderr = File::options()
            .create(true)
            .append(true)
            .open(self.path("home/stderr"));
        let mut shell = self.shell(script);
        Background(
            shell
                .stderr(stderr.unwrap())
                .process_group(0)
                .spawn()
                .unwrap(),
        )
    }

    /// Null while the session is not running.
    pub fn status(&self) -> Value {
        serde_json::from_str(&self.run("vpace status --json --session $S").out).unwrap_or_default()
    }

    /// Waits until the field of the status at `pointer` has this value.
    #[track_caller]
    pub fn awaits(&self, pointer: &str, value: impl Into<Value>) {
        let value = value.into();
        let came = eventually(|| self.status().pointer(pointer) == Some(&value));
        let said = self.read("stderr");
        assert!(
            came,
            "{pointer} never was {value}: {:#}\n{said}",
            self.status()
        );
    }

    /// A busy machine may slow the game, but nothing may let it run faster.
    #[track_caller]
    pub fn assert_logged_at_most_30_fps(&self, log: &str) {
        let mut rows = csv::Reader::from_path(self.path("home").join(log)).unwrap();
        let column = rows
            .headers()
            .unwrap()
            .iter()
            .position(|name| name == "started_ms");
        let starts = rows
            .records()
            .map(|row| row.unwrap()[column.unwrap()].parse().unwrap());
        let starts: Vec<f64> = starts.collect();
        assert!(starts.len() >= 30, "{starts:?}");
        let mean_ms = (starts[starts.len() - 1] - starts[0]) / (starts.len() - 1) as f64;
        assert!((30.0..200.0).contains(&mean_ms), "{starts:?}");
    }
}

pub fn eventually(mut holds: impl FnMut() -> bool) -> bool {
    let start = Instant::now();
    while start.elapsed() < Duration::from_secs(20) {
        if holds() {
            return true;
        }
        std::thread::sleep(Duration::from_millis(30));
    }
    false
}

#[track_caller]
pub fn assert_has(text: &str, part: &str) {
    assert!(text.contains(part), "no {part:?} in:\n{text}");
}
