//! Rootful Xwayland claims about 60 Hz for any display. `VPACE_TEST_WHOLE` tries more caps.

use std::time::Duration;
use vpace_rt_tests::harness::{Awake, Bed, Game};
use vpace_rt_tests::panel::{self, Panel, Quirk, score};
use vpace_uapi::Span;
use x11rb::connection::Connection;
use x11rb::protocol::randr::{ConnectionExt, ModeInfo, Rotation};

/// Gives the server a mode of this rate.
fn claim(display: &str, hz: f64) {
    let (server, screen) = x11rb::connect(Some(display)).unwrap();
    let root = server.setup().roots[screen].root;
    let screen = server
        .randr_get_screen_resources(root)
        .unwrap()
        .reply()
        .unwrap();
    let mode = ModeInfo {
        width: 320,
        height: 200,
        htotal: 4000,
        vtotal: 2000,
        dot_clock: (hz * 8e6) as u32,
        name_len: 4,
        ..ModeInfo::default()
    };
    let mode = server
        .randr_create_mode(root, mode, b"true")
        .unwrap()
        .reply()
        .unwrap()
        .mode;
    let time = screen.config_timestamp;
    let outputs = |crtc| {
        server
            .randr_get_crtc_info(crtc, time)
            .unwrap()
            .reply()
            .unwrap()
            .outputs
    };
    let crtc = (screen.crtcs.into_iter().find(|&it| !outputs(it).is_empty())).unwrap();
    let lit = outputs(crtc);
    server.randr_add_output_mode(lit[0], mode).unwrap();
    let set = server.randr_set_crtc_config(crtc, 0u32, time, 0, 0, mode, Rotation::ROTATE0, &lit);
    set.unwrap().reply().unwrap();
}

struct Run {
    _game: Game,
    bed: Bed,
    panel: Panel,
}

fn start(hz: f64, claimed: Option<f64>, play: impl FnOnce(&Bed) -> Game) -> Run {
    let panel = Panel::start(panel::Options::new(hz).unwrap()).unwrap();
    panel.add_quirk(Quirk::CallbacksAtVblank).unwrap();
    let bed = Bed::new().xwayland(&panel);
    claimed.inspect(|&hz| claim(&bed.variable("DISPLAY"), hz));
    Run {
        _game: play(&bed),
        bed,
        panel,
    }
}

fn is_no_less_even_than_its_own_limiter(hz: f64, caps: &[f64]) {
    const GAME: &str = "--mode immediate --work 6+-0.8";
    let _awake = Awake::keep();
    let whole = std::env::var_os("VPACE_TEST_WHOLE").is_some();
    for &cap in if whole { caps } else { &caps[..1] } {
        let paced = |bed: &Bed| bed.run(&format!("--cap {cap}"), GAME);
        let runs = [
            start(hz, None, |bed| {
                bed.bare_guest(&format!("--pace {cap} {GAME}"))
            }),
            start(hz, None, paced),
            start(hz, Some(hz), paced),
        ];
        std::thread::sleep(Duration::from_secs(3));
        runs.iter().for_each(|run| drop(run.panel.commits()));
        // In this time the game's own clock slips one vblank.
        std::thread::sleep(Duration::from_secs(5));
        let [own, lied_to, told] = runs.each_ref().map(|run| {
            let intervals = score::intervals(run.panel.commits());
            let off = score::off_cadence(&intervals, Span::from_hz(cap), Span::from_hz(hz));
            100.0 * off as f64 / intervals.len() as f64
        });
        let [_, grids @ ..] = runs.each_ref().map(|run| &run.bed);
        let grids = grids.map(|bed| bed.status().grid.map(|it| 1e9 / it.period_ns as f64));
        println!(
            "{cap} on {hz}: own {own:.1} %, false claim {lied_to:.1} %, true {told:.1} %; {grids:.2?}"
        );
        assert!(
            grids
                .iter()
                .flatten()
                .all(|it| (it / hz - 1.0).abs() < 0.002)
                && grids[1].is_some()
        );
        assert!(lied_to <= own + 2.0 && told <= own + 2.0);
    }
}

#[test]
fn at_90_hz() {
    is_no_less_even_than_its_own_limiter(90.2, &[30.0, 45.0, 90.0, 60.0]);
}

#[test]
fn at_120_hz() {
    is_no_less_even_than_its_own_limiter(120.2, &[60.0, 30.0, 40.0]);
}

#[test]
fn at_144_hz() {
    is_no_less_even_than_its_own_limiter(144.2, &[48.0, 36.0, 72.0, 60.0]);
}
