//! One run of a game, from a new home.

use crate::desktop::{Desktop, REFRESH_HZ};
use crate::titles::{Counter, Title};
use nix::sys::signal::{Signal, kill};
use nix::unistd::Pid;
use std::fs;
use std::time::{Duration, Instant};
use vpace_rt_tests::harness::{Bed, Process, built, eventually, testbed};

/// By then a game has loaded, and its window is there.
const FIRST_FRAMES: usize = 12;
/// In the home folder.
pub const COUNTS: &str = "counts";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Way {
    Alone,
    Uncapped,
    Capped,
}

#[derive(Clone, Copy, Debug)]
pub struct Count {
    pub frames: f64,
    pub seconds: f64,
}

impl Count {
    pub fn fps(self) -> f64 {
        self.frames / self.seconds
    }
}

pub struct Running<'a> {
    pub process: Process,
    pub bed: Bed,
    desktop: &'a Desktop,
    title: &'a Title,
}

impl<'a> Running<'a> {
    pub fn start(desktop: &'a Desktop, title: &'a Title, way: Way) -> Self {
        let (bed, root) = (desktop.bed(title.protocol), testbed().join(title.root));
        assert!(root.exists(), "no {root:?}: run `make games`");
        let mut command = bed.command(root.join("enter.sh"));
        (command.env_remove("MESA_SHADER_CACHE_DISABLE"))
            .env("MESA_SHADER_CACHE_DIR", root.join("root/cache"))
            .envs([
                ("LP_NUM_THREADS", "0"),
                ("SDL_AUDIODRIVER", "dummy"),
                ("ALSOFT_DRIVERS", "null"),
            ]);
        match title.counter {
            Counter::Mesa => {
                fs::create_dir(bed.path(COUNTS)).unwrap();
                (command.env("GALLIUM_HUD_DUMP_DIR", bed.path(COUNTS))).envs([
                    ("GALLIUM_HUD", "frametime"),
                    ("GALLIUM_HUD_PERIOD", "0"),
                    ("GALLIUM_HUD_VISIBLE", "false"),
                ]);
            }
            Counter::Wayland => _ = command.env("WAYLAND_DEBUG", "client"),
            Counter::Printed => {}
        }
        if way != Way::Alone {
            // Sway does not tell Xvfb's rate.
            let source = format!("--source=virtual:{REFRESH_HZ}");
            (command.arg(built("vpace")))
                .args(["run", "--session", bed.session(), &source])
                .args((way == Way::Capped).then(|| format!("--cap={}", title.cap)))
                .arg("--");
        }
        (title.prepare)(&bed, &mut command);
        let game = Self {
            process: Process::spawn(&mut command),
            bed,
            desktop,
            title,
        };
        game.await_frames(FIRST_FRAMES);
        game
    }

    fn frames(&self) -> usize {
        match self.title.counter {
            Counter::Mesa => (fs::read_dir(self.bed.path(COUNTS)).unwrap())
                .map(|file| {
                    fs::read_to_string(file.unwrap().path())
                        .unwrap()
                        .lines()
                        .count()
                })
                .sum(),
            Counter::Wayland => self.process.stderr().matches(".attach(wl_buffer").count(),
            Counter::Printed => self.process.stdout().matches("input ").count(),
        }
    }

    #[track_caller]
    pub fn await_frames(&self, more: usize) {
        let wanted = self.frames() + more;
        eventually("the game's frames", || {
            assert_eq!(self.process.exit_code(), None, "the game ended");
            (self.frames() >= wanted).then_some(())
        });
    }

    pub fn count_for(&self, length: Duration) -> Count {
        let (began, before) = (Instant::now(), self.frames());
        std::thread::sleep(length);
        assert_eq!(self.process.exit_code(), None, "the game ended");
        let frames = (self.frames() - before) as f64;
        Count {
            frames,
            seconds: began.elapsed().as_secs_f64(),
        }
    }

    /// Some games only look at which keys are down in each frame.
    pub fn press(&self, key: &str) {
        for down in [true, false] {
            self.desktop.set_key(key, down);
            self.await_frames(2);
        }
    }

    pub fn close_window(&self) -> i32 {
        self.desktop.order("kill");
        if self.title.asks_before_closing {
            self.await_frames(3);
            self.desktop.order("kill");
        }
        self.process.wait()
    }

    /// The game is the first child of the sandbox's first process.
    pub fn terminate(&self) -> i32 {
        let first_child = |pid: i32| {
            let children = fs::read_to_string(format!("/proc/{pid}/task/{pid}/children")).unwrap();
            children.split(' ').next().unwrap().parse().unwrap()
        };
        let game = Pid::from_raw(first_child(first_child(self.process.pid() as i32)));
        kill(game, Signal::SIGTERM).unwrap();
        self.process.wait()
    }
}
