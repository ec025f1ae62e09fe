//! Programs that keep their own time keep their rate under `auto`, as the display counts it.

use crate::titles::RETROARCH;
use std::process::Command;
use std::time::Duration;
use vpace_rt_tests::harness::{Bed, Process, built, eventually, testbed};
use vpace_rt_tests::panel::{self, Panel, Quirk};

/// A step down would have come, and lasted, well within this.
const LENGTH: Duration = Duration::from_secs(8);
/// By then a program has loaded.
const FIRST_FRAMES: usize = 30;

fn display(hz: f64) -> (Panel, Bed) {
    let panel = Panel::start(panel::Options::new(hz).unwrap()).unwrap();
    panel.add_quirk(Quirk::OffersTearing).unwrap();
    let bed = Bed::new().panel(&panel);
    (panel, bed)
}

fn await_frames(panel: &Panel, wanted: usize) {
    let mut frames = 0;
    eventually("the program's frames", || {
        frames += panel.commits().len();
        (frames >= wanted).then_some(())
    });
}

fn rates_over<const N: usize>(panels: [&Panel; N], length: Duration) -> [f64; N] {
    panels.iter().for_each(|panel| drop(panel.commits()));
    std::thread::sleep(length);
    panels.map(Panel::commits).map(|commits| {
        let between = commits[commits.len() - 1].committed - commits[0].committed;
        between.as_hz() * (commits.len() - 1) as f64
    })
}

/// Alone and under `auto` side by side, so that a stall of the machine falls on both.
fn keeps_its_rate(root: &str, hz: f64, fps: f64, prepare: impl Fn(&Bed, &mut Command)) {
    let runs = [false, true].map(|is_paced| {
        let ((panel, bed), root) = (display(hz), testbed().join(root));
        let mut command = bed.command(root.join("enter.sh"));
        (command.env_remove("MESA_SHADER_CACHE_DISABLE"))
            .env("MESA_SHADER_CACHE_DIR", root.join("root/cache"))
            .env("LP_NUM_THREADS", "0");
        if is_paced {
            command.arg(built("vpace"));
            command.args(["run", "--session", bed.session(), "--cap=auto", "--"]);
        }
        prepare(&bed, &mut command);
        let program = Process::spawn(&mut command);
        await_frames(&panel, FIRST_FRAMES);
        (program, bed, panel)
    });
    runs[1].0.expect(" gate=");
    let [alone, paced] = rates_over(runs.each_ref().map(|(_, _, panel)| panel), LENGTH);
    println!("{fps} on {hz}: {alone:.2} fps alone, {paced:.2} under auto");
    assert!(
        (alone / fps - 1.0).abs() < 0.1,
        "it does not keep its time alone"
    );
    assert!((paced / alone - 1.0).abs() < 0.01);
}

#[test]
fn godot_at_60() {
    for hz in [90.0, 144.0] {
        keeps_its_rate("engines", hz, 60.0, |_, command| {
            command.envs([("GAME_CAP", "60"), ("GAME_WORK_NS", "3000000")]);
            let words =
                "godot --audio-driver Dummy --display-driver wayland --disable-vsync --path";
            (command.args(words.split(' '))).arg(testbed().join("engines/godot"));
        });
    }
}

#[test]
fn an_nes_game_at_120_hz() {
    keeps_its_rate("games", 120.0, 60.1, RETROARCH.prepare);
}

#[test]
fn films_at_60_hz() {
    for fps in [24.0, 50.0] {
        keeps_its_rate("games", 60.0, fps, |_, command| {
            let words = "mpv --vo=gpu --gpu-sw --gpu-api=opengl --profile=fast --no-audio --quiet --load-scripts=no";
            (command.args(words.split(' ')))
                .arg(format!("av://lavfi:smptebars=size=160x120:rate={fps}"));
        });
    }
}

#[test]
fn a_game_is_back_at_120_as_its_cutscene_ends() {
    let (panel, bed) = display(120.0);
    let game = bed.run("--cap auto", "--mode mailbox --size 1 --work 2");
    game.expect("gate=vsync");
    let rates = [("off", 3), ("30", 3), ("off", 3)].map(|(pace, seconds)| {
        game.send_line(&format!("pace {pace}"));
        panel.commits();
        await_frames(&panel, 3);
        rates_over([&panel], Duration::from_secs(seconds))[0]
    });
    println!("{rates:.2?}");
    assert!((rates[1] / 30.0 - 1.0).abs() < 0.02 && rates[2] > rates[0].min(120.0) * 0.98);
}
