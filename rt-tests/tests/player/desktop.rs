//! A real window manager or compositor, and a keyboard to type on.

use std::process::Command;
use vpace_rt_tests::harness::{Bed, Game, Process, eventually};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Stack {
    /// Openbox, which puts frames around windows, on Xvfb.
    X11,
    /// Sway's. Sway runs in a window of Xvfb, whose keyboard is then the compositor's.
    Xwayland,
    Wayland,
}

pub struct Desktop {
    _manager: Process,
    pub bed: Bed,
    stack: Stack,
    /// Xvfb's.
    pub outer_display: String,
}

const SWAY: &str = "swaybg_command -\nxwayland force\nfocus_follows_mouse no\ndefault_border none\nbindsym F1 focus left\n\
    bindsym F2 move scratchpad\nbindsym F3 scratchpad show\n\
    exec echo \"$DISPLAY $WAYLAND_DISPLAY\" >displays\n";
const OPENBOX: &str = r#"<openbox_config xmlns="http://openbox.org/3.4/rc"><keyboard><keybind key="F1">
    <action name="NextWindow"><interactive>no</interactive></action>
    </keybind></keyboard></openbox_config>"#;

impl Desktop {
    pub fn new(stack: Stack) -> Self {
        Self::of_size(stack, "320x320")
    }

    pub fn of_size(stack: Stack, size: &str) -> Self {
        // Sway refuses to run as root.
        let bed = (Bed::new().unprivileged().xvfb_of(size, 120))
            .env("LIBGL_ALWAYS_SOFTWARE", "1")
            .env("LP_NUM_THREADS", "1");
        let (mut command, outer_display) = (bed.command("sh"), bed.variable("DISPLAY"));
        bed.write("sway.conf", SWAY);
        bed.write("rc.xml", OPENBOX);
        command.arg("-c").arg(match stack {
            Stack::X11 => {
                "XDG_DATA_DIRS=/usr/share exec openbox --config-file rc.xml --startup 'sh -c \"echo $DISPLAY >displays\"'"
            }
            _ => "WLR_BACKENDS=x11 WLR_RENDERER=pixman exec sway --config sway.conf",
        });
        let manager = Process::spawn(&mut command);
        let displays = eventually("the desktop", || {
            assert_eq!(manager.exit_code(), None, "the desktop ended");
            let text = std::fs::read_to_string(bed.path("displays")).ok()?;
            Some(text.strip_suffix('\n')?.to_owned())
        });
        let bed = match (stack, displays.split_once(' ')) {
            (Stack::Xwayland, Some((x11, _))) => bed.env("DISPLAY", x11),
            (Stack::Wayland, Some((_, wayland))) => bed.env("WAYLAND_DISPLAY", wayland),
            _ => bed,
        };
        Self {
            _manager: manager,
            bed,
            stack,
            outer_display,
        }
    }

    /// For each API, the guest's arguments.
    pub fn apis(&self) -> [&'static str; 2] {
        match self.stack {
            Stack::Wayland => [
                "--mode mailbox --work 15",
                "--opengl egl --mode immediate --work 15",
            ],
            _ => [
                "--mode mailbox --work 15",
                "--opengl glx --mode immediate --work 15",
            ],
        }
    }

    /// Starts the guest under vpace, and waits until it has the focus.
    pub fn play(&self, options: &str, arguments: &str) -> Game {
        let game = self.bed.run(options, arguments);
        game.next_frames(3);
        self.await_focus(&game, true);
        game
    }

    #[track_caller]
    pub fn await_focus(&self, game: &Game, focused: bool) {
        eventually(&format!("the focus to be {focused}"), || {
            let games = self.bed.status().games;
            (games
                .iter()
                .any(|it| it.pid == game.pid() && it.focused == Some(focused)))
            .then_some(())
        });
    }

    fn run(&self, display: &mut Command, words: &str) {
        assert!(display.args(words.split(' ')).status().unwrap().success());
    }

    /// `xdotool WORDS`, on the game's own X server if it has one.
    pub fn xdotool(&self, words: &str) {
        match self.stack {
            Stack::Wayland => self.type_outside(words),
            _ => self.run(&mut self.bed.command("xdotool"), words),
        }
    }

    fn type_outside(&self, words: &str) {
        self.run(
            Command::new("xdotool").env("DISPLAY", &self.outer_display),
            words,
        );
    }

    /// Of the only window. Sway has its scratchpad for that.
    pub fn set_minimised(&self, minimised: bool) {
        self.type_outside(match (self.stack, minimised) {
            (Stack::X11, true) => "getactivewindow windowminimize",
            (Stack::X11, false) => "key F1",
            (_, true) => "key F2",
            (_, false) => "key F3",
        });
    }

    /// Of two windows, gives the focus to the other.
    pub fn switch_windows(&self) {
        self.type_outside("key F1");
    }
}
