//! What end-to-end tests share. A [`Bed`] gives one test a home, a session, a display and a stack
//! of layers of its own, and nothing of the user's. Whatever goes wrong here fails the test.
//!
//! ```no_run
//! use vpace_rt_tests::harness::Bed;
//!
//! let bed = Bed::new().xvfb(60);
//! let game = bed.run("--cap 30", "--mode mailbox --work 5");
//! game.expect("gate=vsync");
//! game.assert_holds(30.0);
//! ```

mod awake;
mod figures;
mod game;
mod layers;
mod mangohud;
mod patience;
mod process;
mod runs;
mod wine;

pub use awake::Awake;
pub use figures::{assert_rate, assert_rate_of, gaps, grants_ms, median, quantile, typical_rate};
pub use game::Game;
pub use layers::Heap;
pub use mangohud::Contender;
pub use patience::{SPOILT_STEAL_PERCENT, Ticks, eventually};
pub use process::{Process, Usage};
pub use runs::{Verdict, whole_run};
pub use vpace_test_layers::{Call, Driver, Event, Fault, Generator, Loss, PresentWait};

use nix::sys::resource::{Resource, setrlimit};
use std::collections::BTreeMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::{fs::chown, process::CommandExt};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::{env, fs};
use tempfile::TempDir;
use vpace_rt_daemon::{Host, Status};
use vpace_uapi::{env::LAYER_LIBRARY, os::Address};

const NOBODY: u32 = 65534;

/// `target/PROFILE`, from a test in its `deps` or a program in the folder itself.
fn profile_folder() -> PathBuf {
    let mut folder = env::current_exe().unwrap();
    folder.pop();
    if folder.ends_with("deps") {
        folder.pop();
    }
    folder
}

/// A program or library of the same build as the running test.
#[track_caller]
pub fn built(name: &str) -> PathBuf {
    let path = profile_folder().join(name);
    assert!(
        path.exists(),
        "no {path:?}: first `cargo build` the workspace in this profile"
    );
    path
}

/// Where `make` unpacks what it does not install.
pub fn testbed() -> PathBuf {
    env::var_os("VPACE_TESTBED")
        .map_or_else(|| profile_folder().with_file_name("testbed"), Into::into)
}

/// A server that was given `-displayfd 1`, and its display.
fn x_server(command: &mut Command) -> (Process, String) {
    let server = Process::spawn(command);
    let display = eventually("the X server's display number", || {
        assert_eq!(server.exit_code(), None, "it ended: {}", server.stderr());
        Some(format!(":{}", server.stdout().strip_suffix('\n')?))
    });
    (server, display)
}

/// `root` enters the engines' root, and names a compositor.
pub fn start_xwayland(root: &mut Command) -> (Process, String) {
    let words =
        "Xwayland -displayfd 1 -geometry 320x200 -shm -noreset -nolisten tcp -nolisten unix";
    x_server(root.args(words.split(' ')))
}

pub struct Bed {
    variables: BTreeMap<OsString, OsString>,
    session: String,
    /// In place of this build's layer.
    shim: Option<PathBuf>,
    keeps_cores_awake: bool,
    unprivileged: bool,
    games: AtomicU32,
    x_server: Option<Process>,
    home: TempDir,
}

impl Default for Bed {
    fn default() -> Self {
        Self::new()
    }
}

impl Bed {
    /// With the system's lavapipe, and no display yet.
    pub fn new() -> Self {
        // Not under /tmp, or `vpace run` would stage its layer somewhere outside the bed.
        let home = TempDir::with_prefix_in("vpace-test-", "/var/tmp").unwrap();
        let path = home.path().to_owned();
        let bed = Self {
            variables: BTreeMap::new(),
            session: path.file_name().unwrap().to_string_lossy().into(),
            shim: None,
            keeps_cores_awake: true,
            unprivileged: false,
            games: AtomicU32::new(0),
            x_server: None,
            home,
        };
        let layers = bed.layer_folders(false);
        (bed.env("PATH", env::var_os("PATH").unwrap_or_default()))
            .env("HOME", &path)
            .env("XDG_RUNTIME_DIR", &path)
            .env("XDG_CONFIG_DIRS", layers)
            // Hides the layers that the system has installed.
            .env("XDG_DATA_DIRS", &path)
            .env("MESA_SHADER_CACHE_DISABLE", "true")
            .use_driver("libvulkan_lvp.so".into())
    }

    /// Sets a variable for all that the bed starts from now on.
    pub fn env(mut self, name: &str, value: impl AsRef<OsStr>) -> Self {
        self.variables.insert(name.into(), value.as_ref().into());
        self
    }

    pub fn variable(&self, name: &str) -> String {
        self.variables[OsStr::new(name)].display().to_string()
    }

    pub fn xvfb(self, hz: u32) -> Self {
        self.xvfb_of("320x320", hz)
    }

    pub fn xvfb_of(mut self, size: &str, hz: u32) -> Self {
        let options =
            format!("-displayfd 1 -screen 0 {size}x24 -nolisten tcp -noreset -fakescreenfps {hz}");
        let (server, display) = x_server(Command::new("Xvfb").args(options.split(' ')));
        self.x_server = Some(server);
        self.env("DISPLAY", display)
    }

    /// Xwayland as one window of `panel`. Games are told only of the X server.
    pub fn xwayland(mut self, panel: &crate::panel::Panel) -> Self {
        let mut root = self.command(testbed().join("engines/enter.sh"));
        let (server, display) = start_xwayland(root.env("WAYLAND_DISPLAY", panel.socket()));
        self.x_server = Some(server);
        self.env("DISPLAY", display)
    }

    pub fn panel(self, panel: &crate::panel::Panel) -> Self {
        self.env("WAYLAND_DISPLAY", panel.socket())
    }

    /// For measuring wake-ups or CPU time. Otherwise [`Self::run`] and [`Self::guest`] keep the
    /// cores [`Awake`].
    pub fn letting_cores_idle(mut self) -> Self {
        self.keeps_cores_awake = false;
        self
    }

    /// Runs programs with no right to real-time priority, and under root as `nobody`.
    pub fn unprivileged(mut self) -> Self {
        self.unprivileged = true;
        // That user may be unable to read the checkout.
        fs::create_dir(self.path("bin")).unwrap();
        for name in [
            "vpace",
            "vpace-daemon",
            "vpace-guest",
            LAYER_LIBRARY,
            vpace_uapi::env::OPENGL_LIBRARY,
        ] {
            fs::copy(built(name), self.program(name)).unwrap();
        }
        chown(self.home.path(), self.user(), self.user()).unwrap();
        self
    }

    fn user(&self) -> Option<u32> {
        (self.unprivileged && nix::unistd::geteuid().is_root()).then_some(NOBODY)
    }

    pub fn session(&self) -> &str {
        &self.session
    }

    pub fn address(&self) -> Address {
        Address::of_session(&self.session).unwrap()
    }

    /// A place in the bed's home, which is also where its programs start.
    pub fn path(&self, name: &str) -> PathBuf {
        self.home.path().join(name)
    }

    pub fn write(&self, name: &str, text: &str) -> PathBuf {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(&path, text).unwrap();
        chown(&path, self.user(), self.user()).unwrap();
        path
    }

    /// Like [`built`], but where the bed's user can read it.
    pub fn program(&self, name: &str) -> PathBuf {
        if self.unprivileged {
            self.path("bin").join(name)
        } else {
            built(name)
        }
    }

    /// A command with the bed's variables and no others.
    #[allow(unsafe_code)]
    pub fn command(&self, program: impl AsRef<Path>) -> Command {
        let mut command = Command::new(program.as_ref());
        (command.env_clear().envs(&self.variables)).current_dir(self.home.path());
        if let Some(user) = self.user() {
            command.uid(user).gid(user);
        }
        if self.unprivileged {
            // SAFETY: the closure makes one system call.
            unsafe { command.pre_exec(|| Ok(setrlimit(Resource::RLIMIT_RTPRIO, 0, 0)?)) };
        }
        command
    }

    fn in_session(&self, program: &Path, arguments: &str) -> Command {
        let mut command = self.command(program);
        command
            .args(arguments.split_whitespace())
            .args(["--session", &self.session]);
        command
    }

    /// Runs `vpace ARGUMENTS` in the bed's session, to a successful end, and gives its output.
    #[track_caller]
    pub fn vpace(&self, arguments: &str) -> String {
        Process::spawn(&mut self.in_session(&self.program("vpace"), arguments))
            .succeeds()
            .stdout()
    }

    #[track_caller]
    pub fn status(&self) -> Status {
        serde_json::from_str(&self.vpace("status --json")).unwrap()
    }

    /// Starts `vpace-daemon ARGUMENTS` for the bed's session, and waits until it listens.
    #[track_caller]
    pub fn daemon(&self, arguments: &str) -> Process {
        self.daemon_at(&self.program("vpace-daemon"), arguments)
    }

    /// The same, with another build of it.
    #[track_caller]
    pub fn daemon_at(&self, program: &Path, arguments: &str) -> Process {
        let mut command = self.in_session(program, arguments);
        let daemon = Process::spawn(command.args(["--ready-fd", "1"]));
        eventually("the daemon to be ready", || {
            assert_eq!(daemon.exit_code(), None, "the daemon ended");
            daemon.stdout().contains("ready").then_some(())
        });
        daemon
    }
}

impl Drop for Bed {
    /// A daemon that `vpace run` started is nobody's child, and would linger into the next test.
    fn drop(&mut self) {
        let _ = Host::join(&self.address()).and_then(Host::stop);
    }
}
