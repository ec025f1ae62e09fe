//! Real engines under `vpace run`, on the panel: they survive, vpace finds the grid, and the display
//! shows the cap's rate.
//! `VPACE_TEST_SECONDS` lengthens each case.

mod claims;
mod kwin;
mod remakes;
mod trial;
mod vsync;

use std::ops::Range;
use vpace_rt_tests::compare::engines::{Cell, Method, Rate, Stack, Vsync, Watch};
use vpace_rt_tests::harness::{Bed, SPOILT_STEAL_PERCENT, Ticks, eventually};
use vpace_rt_tests::panel::score::shown_fps;
use vpace_uapi::{Instant, PresentMode, Span, env::LAYER_NAME_64, os::now};

const CAP: f64 = 30.0;

struct Case(Watch);

impl Drop for Case {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let said = self.0.stderr();
            let lines = said
                .lines()
                .filter(|line| !line.starts_with("[Vulkan Loader]"));
            lines.for_each(|line| eprintln!("{line}"));
        }
    }
}

impl Case {
    fn start(stack: Stack, vsync: Vsync, method: Method) -> Self {
        let cell = Cell::new(stack, Rate::Thirty, vsync);
        let mut case = Self(Watch::start(cell, method, now()).unwrap());
        case.0.await_first_frames().unwrap();
        case
    }

    /// Measures one whole window. It takes the next instead only if a hypervisor spoilt a short one.
    fn measure<T>(&mut self, figure: impl Fn(&mut Watch, Range<Instant>) -> T) -> T {
        let seconds = std::env::var("VPACE_TEST_SECONDS").map_or(3, |text| text.parse().unwrap());
        let last_chance = now() + Span::from_secs(60);
        loop {
            let (from, ticks) = (now() + Span::from_ms(500), Ticks::read());
            let figure = figure(&mut self.0, from..from + Span::from_secs(seconds));
            let calm = Ticks::read().steal_percent_since(ticks) <= SPOILT_STEAL_PERCENT;
            if calm || now() > last_chance {
                return figure;
            }
        }
    }

    fn holds_the_cap(mut self) -> Self {
        let score = self.measure(|watch, window| watch.score(window).unwrap());
        println!("{score:.2?}");
        assert!(score.game_fps < CAP * 1.04 && score.shown_fps > CAP * 0.85);
        self
    }

    /// For a game that does not number its frames.
    fn commits_at_the_cap(mut self) -> Self {
        let commits = self.measure(|watch, window| watch.commits(window).unwrap());
        let length = commits[commits.len() - 1].committed - commits[0].committed;
        let (made, shown) = (
            length.as_hz() * (commits.len() - 1) as f64,
            shown_fps(commits),
        );
        println!("{made:.2} fps made, {shown:.2} shown");
        assert!(made < CAP * 1.04 && shown > CAP * 0.85);
        self
    }

    fn has_the_grid(self) -> Self {
        await_grid(self.0.bed(), Rate::Thirty.hz());
        self
    }

    /// As the loader tells it.
    fn vpace_is_above_gamescope(&self) -> bool {
        let said = self.0.stderr();
        let (_, layers) = said.rsplit_once("vkCreateDevice layer callstack").unwrap();
        assert!(
            said.contains("flip: true"),
            "the layer went through Xwayland"
        );
        layers.find(LAYER_NAME_64).unwrap() < layers.find("VK_LAYER_FROG_gamescope").unwrap()
    }
}

/// A fit of a few noisy times is rough at first.
fn await_grid(bed: &Bed, hz: f64) {
    eventually(&format!("a grid of {hz} Hz"), || {
        let found = 1e9 / bed.status().grid?.period_ns as f64;
        ((found - hz).abs() < 0.03).then(|| println!("{found:.3} Hz"))
    });
}

fn capped(stack: Stack, vsync: Vsync) -> Case {
    Case::start(stack, vsync, Method::Vpace)
}

/// The floor starts a frame 19 to 21 ms before its vblank, and works for 10 of them.
#[test]
fn the_photodiode_sees_each_game_play_the_floor() {
    for stack in [Stack::D3d11, Stack::Godot] {
        let mut case = Case::start(stack, Vsync::Off, Method::Floor);
        let score = case.measure(|watch, window| watch.score(window).unwrap());
        assert!((19.0..30.0).contains(&score.latency_ms), "{score:?}");
        assert!((10.0..20.0).contains(&score.commit_ms), "{score:?}");
    }
}

/// The driver sees only mailbox there, and the game could make nearly 100 frames a second.
#[test]
fn the_panel_does_fifo_for_the_steam_decks_layer() {
    let mut case = Case::start(Stack::D3d11Gamescope, Vsync::On, Method::Bare);
    let commits = case.measure(|watch, window| watch.commits(window).unwrap());
    let shown = commits.iter().filter(|commit| commit.shown.is_some());
    assert_eq!(shown.count(), commits.len());
    assert!(
        commits
            .iter()
            .all(|commit| commit.mode == PresentMode::Fifo)
    );
    assert!(shown_fps(commits) > 45.0);
}

#[test]
fn direct3d_11_on_dxvk() {
    capped(Stack::D3d11, Vsync::Off)
        .holds_the_cap()
        .has_the_grid();
}

#[test]
fn direct3d_9_on_dxvk_with_vsync() {
    capped(Stack::D3d9, Vsync::On)
        .holds_the_cap()
        .has_the_grid();
}

/// Counted in frames, as the machine's speed varies.
#[test]
fn e5_a_game_whose_shader_keeps_the_gpu_busy_gets_a_shorter_queue() {
    let frames_behind = |stack, method| {
        let cell = Cell::new(stack, Rate::GpuBound, Vsync::Off);
        let mut case = Case(Watch::start(cell, method, now()).unwrap());
        case.0.await_first_frames().unwrap();
        std::iter::repeat_with(move || {
            let score = case.measure(|watch, window| watch.score(window).unwrap());
            println!("{cell}, {method}: {score:.2?}");
            score.latency_ms * score.game_fps / 1e3
        })
    };
    let without = frames_behind(Stack::D3d11, Method::Bare).next().unwrap();
    for stack in [Stack::D3d11, Stack::D3d11Reflex] {
        // The queue empties in about a hundred frames, which is several windows on a slow machine.
        let mut shorter = (frames_behind(stack, Method::Vpace).take(12))
            .map(|behind| behind < without - 0.4)
            .scan(false, |last, this| {
                Some(std::mem::replace(last, this) && this)
            });
        assert!(shorter.any(|twice_running| twice_running));
    }
}

#[test]
fn godot() {
    capped(Stack::Godot, Vsync::On)
        .holds_the_cap()
        .has_the_grid();
}

/// It asks for mailbox, and waits for the compositor's frame callbacks.
#[test]
fn status_sees_that_the_display_holds_godot() {
    let case = capped(Stack::Godot, Vsync::On);
    let bed = case.0.bed();
    for (cap, named) in [("90", "cap 90"), ("off", "no cap")] {
        bed.vpace(&format!("cap {cap}"));
        eventually("the display to hold it", || {
            let line = bed.vpace("status --line");
            (line == format!("60 fps, {named}, held by display\n")).then_some(())
        });
    }
}

#[test]
fn direct3d_11_under_xwayland() {
    capped(Stack::D3d11Xwayland, Vsync::Off)
        .holds_the_cap()
        .has_the_grid();
}

#[test]
fn direct3d_11_with_vpace_above_gamescope() {
    let case = capped(Stack::D3d11Gamescope, Vsync::On)
        .holds_the_cap()
        .has_the_grid();
    assert!(case.vpace_is_above_gamescope());
}

#[test]
fn direct3d_11_with_vpace_below_gamescope() {
    let case = capped(Stack::D3d11Below, Vsync::On)
        .holds_the_cap()
        .has_the_grid();
    assert!(!case.vpace_is_above_gamescope());
}

#[test]
fn vkcube_with_vpace_above_gamescope() {
    let case = capped(Stack::CubeGamescope, Vsync::On)
        .commits_at_the_cap()
        .has_the_grid();
    assert!(case.vpace_is_above_gamescope());
}

#[test]
fn vkcube_with_vpace_below_gamescope() {
    let case = capped(Stack::CubeBelow, Vsync::On)
        .commits_at_the_cap()
        .has_the_grid();
    assert!(!case.vpace_is_above_gamescope());
}
