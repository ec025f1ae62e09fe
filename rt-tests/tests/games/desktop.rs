//! Sway and its Xwayland, in a window of Xvfb, whose keyboard and refresh rate are then theirs.

use std::process::Command;
use vpace_rt_tests::harness::{Bed, Process, eventually};

/// Low, so that games on a software renderer can beat a cap that equals it.
pub const REFRESH_HZ: u32 = 20;

/// Sway refuses to run as root, but only the test's user is sure to reach the games. So sway lets
/// that user in.
fn config() -> String {
    let user = nix::unistd::geteuid();
    format!(
        r#"swaybg_command -
xwayland force
output * mode 320x320
input * repeat_delay 100000
default_floating_border none
for_window [shell="."] floating enable
exec xhost +si:localuser:\#{user} && echo "$DISPLAY $XDG_RUNTIME_DIR/$WAYLAND_DISPLAY $SWAYSOCK" >sockets
"#
    )
}

#[derive(Clone, Copy)]
pub enum Protocol {
    X11,
    Wayland,
}

pub struct Desktop {
    _sway: Process,
    bed: Bed,
    x11: String,
    wayland: String,
    control: String,
}

impl Desktop {
    pub fn start() -> Self {
        let bed = Bed::new().unprivileged().xvfb(REFRESH_HZ);
        bed.write("sway.conf", &config());
        let sway = Process::spawn(
            (bed.command("sway").args(["--config", "sway.conf"]))
                .envs([("WLR_BACKENDS", "x11"), ("WLR_RENDERER", "pixman")]),
        );
        let [x11, wayland, control] = eventually("the desktop", || {
            assert_eq!(sway.exit_code(), None, "sway ended");
            let text = std::fs::read_to_string(bed.path("sockets")).ok()?;
            let names = text.strip_suffix('\n')?.split(' ').map(String::from);
            Vec::from_iter(names).try_into().ok()
        });
        Self {
            _sway: sway,
            bed,
            x11,
            wayland,
            control,
        }
    }

    /// A new home for a game.
    pub fn bed(&self, protocol: Protocol) -> Bed {
        match protocol {
            Protocol::X11 => Bed::new().env("DISPLAY", &self.x11),
            Protocol::Wayland => Bed::new().env("WAYLAND_DISPLAY", &self.wayland),
        }
    }

    /// Gives sway a command for the only window, which must be there.
    #[track_caller]
    pub fn order(&self, command: &str) {
        let command = format!("[shell=.] {command}");
        run(self
            .bed
            .command("swaymsg")
            .args(["--socket", &self.control, &command]));
    }

    #[track_caller]
    pub fn set_key(&self, key: &str, down: bool) {
        run(self
            .bed
            .command("xdotool")
            .args([if down { "keydown" } else { "keyup" }, key]));
    }
}

#[track_caller]
fn run(command: &mut Command) {
    Process::spawn(command).succeeds();
}
