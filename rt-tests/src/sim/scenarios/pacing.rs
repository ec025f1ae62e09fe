//! The handheld's measurements, the gate, and aiming.

use super::parts::{Case, cap, case, light, normal, scripted};
use crate::guest::{Shape, Work};
use crate::latch_point::LatchModel;
use crate::sim::setup::{Change, Generator, Limiter, Screen, Setup};
use rand::{Rng, SeedableRng, rngs::SmallRng};
use vpace_uapi::PresentMode::{Fifo, Mailbox};
use vpace_uapi::latch::Hold;
use vpace_uapi::{Generation, Span};

fn unaimed(setup: &mut Setup) {
    setup.shim.aim = false;
}

fn held(hold: Hold) -> impl Fn(&mut Setup) {
    move |setup| (setup.compositor.limiter, setup.compositor.hold) = (true, hold)
}

fn hitch(stall: &str) -> impl Fn(&mut Setup) {
    move |setup| setup.game.hitch = stall.parse().ok()
}

fn self_paced() -> Setup {
    Setup::new(60.0, 59.98, normal(12.0, 1.0)).with(|it| it.game.limiter = Limiter::at(59.3))
}

fn self_paced_and_pinned() -> Setup {
    self_paced().with(|it| it.shim.pinned = true)
}

fn below_the_cap() -> Setup {
    Setup::new(60.0, 120.127, normal(30.6, 1.2))
}

pub fn handheld(id: &str) -> Option<Vec<Case>> {
    let fifo = |setup: &mut Setup| setup.game.mode = Fifo;
    Some(match id {
        "R1" => vec![case("VSync on", light(60.0, 59.98).with(fifo))],
        "R2" => vec![case("self-paced at 59.3, FIFO", self_paced().with(fifo))],
        "R3" => vec![case(
            "R2 pinned, unaimed",
            self_paced_and_pinned().with(unaimed),
        )],
        "R4" => {
            let setup = self_paced_and_pinned().with(unaimed).with(held(Hold::ON));
            vec![case("R3 with the hold", setup)]
        }
        "R5" => Vec::from([8, 0].map(|max_carry| {
            let setup = Setup::new(60.0, 59.98, normal(8.0, 0.0)).with(hitch("180:10"));
            let hold = held(Hold::ON.with_max_carry(max_carry));
            case(format!("a hitch, max_carry {max_carry}"), setup.with(hold))
        })),
        "R6" => {
            let two_images = |it: &mut Setup| (it.compositor.limiter, it.game.images) = (true, 2);
            vec![
                case("below the cap, mailbox", below_the_cap()),
                case(
                    "FIFO under the limiter",
                    below_the_cap().with(fifo).with(two_images),
                ),
            ]
        }
        "R7" => {
            let shapes = [
                ("pipelined", Shape::Pipelined),
                ("waiting", Shape::PresentWait),
            ];
            Vec::from(shapes.map(|(name, shape)| {
                let setup = Setup::new(60.0, 120.0, normal(24.0, 0.5)).with(|it| {
                    (it.game.shape, it.game.wait_lag, it.game.mode) = (shape, 1, Fifo);
                    it.shim.container_mode = Some(Mailbox);
                });
                let script =
                    [(5.0, 60.0), (10.0, 120.0)].map(|(at, hz)| (at, Change::RefreshHz(hz)));
                case(
                    format!("120, 60, 120 Hz; {name}"),
                    scripted(setup, 15.0, script),
                )
            }))
        }
        _ => return None,
    })
}

fn late_wake_ups() -> Setup {
    let work = Work::Uniform {
        low: 18.0,
        high: 25.0,
    };
    (Setup::new(20.0, 120.0, work).with(hitch("200:80")))
        .with(|it| it.shim.wakes_late = Span::from_ms(1))
}

fn close_to_the_cap() -> Setup {
    Setup::new(
        80.0,
        120.0,
        Work::Uniform {
            low: 10.0,
            high: 14.0,
        },
    )
}

/// Each gives 30 of the game's own frames a second. Only a generator that marks them needs no flag.
fn generating(generator: Generator) -> [Case; 4] {
    let cells = [
        (2, 0.0, 60.0),
        (2, 30.0, 60.0),
        (3, 30.0, 144.0),
        (4, 0.0, 120.0),
    ];
    cells.map(|(multiplier, fps, hz)| {
        let flag = Generation::from_code(multiplier)
            .filter(|_| generator != Generator::Marked || fps == 0.0)
            .map(|generation| (0.0, Change::Generation(generation)));
        let setup = (Setup::new(fps, hz, normal(11.0, 0.5))).with(|it| {
            (it.game.generator, it.warm_up) = (Some((generator, multiplier as usize)), 3.0)
        });
        let label = format!("{generator:?} × {multiplier}, cap {fps} on {hz}");
        case(label, scripted(setup, 10.0, flag))
    })
}

pub fn gate(id: &str) -> Option<Vec<Case>> {
    let doubled = || Change::Generation(Generation::from_code(2).unwrap_or_default());
    let single = || Change::Generation(Generation::OFF);
    Some(match id {
        "G1" => {
            let pairs = [
                (30.0, 59.97),
                (60.0, 120.127),
                (60.0, 121.1),
                (45.0, 60.0),
                (59.0, 60.0),
                (90.0, 60.0),
            ];
            Vec::from(pairs.map(|(fps, hz)| case(format!("{fps} on {hz}"), light(fps, hz))))
        }
        "G2" => {
            let generated = [(0.0, doubled()), (3.0, single()), (3.0, cap(30.0))];
            vec![
                case(
                    "cap 90, then 30",
                    scripted(light(90.0, 60.0), 8.0, [(3.0, cap(30.0))]),
                ),
                case(
                    "generation, then 30",
                    scripted(light(40.0, 60.0), 8.0, generated),
                ),
            ]
        }
        "G3" => {
            let setup = Setup::new(60.0, 59.97, normal(16.0, 0.0)).with(hitch("%7:1.5"));
            vec![case(
                "work 16, every seventh 17.5",
                setup.with(held(Hold::ON)),
            )]
        }
        "G4" => vec![case("late wake-ups and a hitch", late_wake_ups())],
        "G5" => {
            let waits = |it: &mut Setup| it.compositor.image_wait = Span::from_ms(25);
            vec![case("waits for an image", light(60.0, 120.0).with(waits))]
        }
        "G6" => (([30.0, 40.0, 45.0].into_iter()).flat_map(|fps| [(fps, false), (fps, true)]))
            .map(|(fps, limiter)| {
                let label = format!(
                    "FIFO, {fps} on 60{}",
                    if limiter { ", limiter" } else { "" }
                );
                let fifo = |it: &mut Setup| (it.game.mode, it.compositor.limiter) = (Fifo, limiter);
                case(label, light(fps, 60.0).with(fifo))
            })
            .collect(),
        "G7" => vec![case("80 on 120, work 10 to 14", close_to_the_cap())],
        "G8" => {
            let script =
                [(4.0, 50.0), (6.0, 8.0)].map(|(at, ms)| (at, Change::Work(normal(ms, 0.0))));
            let setup = Setup::new(30.0, 60.0, normal(8.0, 0.0));
            vec![case("2 s of 50 ms frames", scripted(setup, 12.0, script))]
        }
        "G9" => {
            let script = [(3.0, cap(1.0)), (4.5, cap(60.0))];
            vec![case(
                "cap 60, 1, 60",
                scripted(light(60.0, 120.0), 8.0, script),
            )]
        }
        "G10" => Vec::from([0, 60, 1_000_000].map(|ns| {
            let polls =
                |it: &mut Setup| (it.game.timeout, it.seconds) = (Some(Span::from_ns(ns)), 12.0);
            case(format!("timeout {ns} ns"), light(30.0, 60.0).with(polls))
        })),
        "G11" => {
            let setup = (light(30.0, 60.0))
                .with(|it| (it.shim.late_daemon, it.game.remake_every) = (true, Some(3)));
            let script = [(4.0, Change::DaemonStarts), (9.0, Change::DaemonDies)];
            vec![case(
                "late daemon, new swapchains",
                scripted(setup, 14.0, script),
            )]
        }
        "G12" => {
            let between = |label, [begin, end]: [Change; 2]| {
                case(
                    label,
                    scripted(light(60.0, 60.0), 14.0, [(4.0, begin), (9.0, end)]),
                )
            };
            vec![
                between("60, 50, 60 Hz", [50.0, 60.0].map(Change::RefreshHz)),
                between(
                    "blanked for 5 s",
                    [Screen::Blank, Screen::Lit].map(Change::Screen),
                ),
                between(
                    "variable refresh",
                    [Screen::Variable, Screen::Lit].map(Change::Screen),
                ),
            ]
        }
        "G13" => {
            let pushes = (-10..=10)
                .flat_map(|twentieths| [twentieths, -twentieths])
                .zip(4..);
            let script = pushes.map(|(twentieths, half_seconds)| {
                (
                    f64::from(half_seconds) / 2.0,
                    Change::PushAnchor(f64::from(twentieths) / 20.0),
                )
            });
            let setup = light(60.0, 60.0).with(held(Hold::ON)).with(unaimed);
            vec![case("the anchor jumps", scripted(setup, 24.0, script))]
        }
        "G14" => {
            let script =
                (2..12).map(|at| (at.into(), if at % 2 == 0 { doubled() } else { single() }));
            vec![case(
                "generation toggled",
                scripted(light(40.0, 60.0), 12.0, script),
            )]
        }
        "G15" => Vec::from([60.0, 30.0, 45.0, 90.0].map(|fps| {
            let script = [(3.0, Screen::Hidden), (5.0, Screen::Lit)];
            let script = script.map(|(at, screen)| (at, Change::Screen(screen)));
            let label = format!("{fps} on 60, hidden for 2 s");
            case(label, scripted(light(fps, 60.0), 12.0, script))
        })),
        "G16" => [Generator::Marked, Generator::Inside, Generator::Threaded]
            .into_iter()
            .flat_map(generating)
            .collect(),
        "G17" => generating(Generator::Below).into(),
        _ => return None,
    })
}

/// Mean work from 10 to 80 % of the interval, on four displays.
fn sweep(prefix: &str, latch: LatchModel, warm_up: f64) -> impl Iterator<Item = Case> {
    let pairs = [
        (30.0, 59.97),
        (60.0, 120.127),
        (40.0, 120.127),
        (48.0, 143.9),
    ];
    pairs.into_iter().flat_map(move |(fps, hz)| {
        (10..=80).step_by(10).map(move |percent| {
            let mean = f64::from(percent) * 10.0 / fps;
            let setup = Setup::new(fps, hz, normal(mean, mean * 0.06))
                .with(|it| (it.compositor.latch, it.warm_up) = (latch, warm_up));
            case(format!("{prefix}{fps} on {hz}, work {percent} %"), setup)
        })
    })
}

/// Costs like a real game's: a menu at 60 fps, a loading hitch, then a steady scene with spikes,
/// each of which the next frame makes up for.
pub fn game_like_costs(seed: u64) -> Work {
    let mut random = SmallRng::seed_from_u64(seed);
    let mut costs = vec![16.7; 97];
    costs.extend([20.0, 35.0, 80.0, 12.0, 70.0, 80.0, 18.0]);
    while costs.len() < 1_170 {
        let mut usual = || normal(12.5, 0.4).cost(0, &mut random).as_ms_f64();
        let pair = [usual(), usual()];
        let spike = random.sample::<f64, _>(rand_distr::Exp1) * f64::from(random.random_bool(0.08));
        costs.extend([pair[0] + spike, pair[1] - spike]);
    }
    Work::Replay(costs.into())
}

/// Plays `work` once through at 40 on 120, scored from frame 110.
pub fn replayed(work: Work) -> Setup {
    let frames = match &work {
        Work::Replay(costs) => costs.len(),
        _ => 2_400,
    };
    let cost = |frame| work.cost(frame, &mut SmallRng::seed_from_u64(0));
    let seconds_for = |frames: usize| -> f64 {
        let lengths = (0..frames as u64).map(|frame| cost(frame).as_ms_f64().max(25.0));
        lengths.sum::<f64>() / 1e3
    };
    let span = (seconds_for(frames.min(110)), seconds_for(frames));
    Setup::new(40.0, 120.0, work.clone()).with(|it| (it.warm_up, it.seconds) = span)
}

pub fn aiming(id: &str) -> Option<Vec<Case>> {
    Some(match id {
        "A1" => sweep("", LatchModel::Moving, 2.0).collect(),
        "A2" => vec![case("R3, aimed", self_paced_and_pinned())],
        "A3" => {
            let setup = Setup::new(45.0, 60.0, normal(12.0, 1.5));
            let no_lead = setup.clone().with(|it| it.shim.lead = Some(Span::ZERO));
            vec![
                case("45 on 60", setup),
                case("unaimed, no lead", no_lead.with(unaimed)),
            ]
        }
        "A4" => sweep("7 ms: ", LatchModel::Before(Span::from_ms(7)), 5.0)
            .chain(sweep("at once: ", LatchModel::AfterPrevious, 5.0))
            .collect(),
        "A5" => [
            ("R6", below_the_cap()),
            ("G4", late_wake_ups()),
            ("G7", close_to_the_cap()),
        ]
        .into_iter()
        .flat_map(|(id, setup)| {
            let without = case(format!("{id}, unaimed"), setup.clone().with(unaimed));
            [case(id, setup), without]
        })
        .collect(),
        "A6" => vec![case("a game's frame costs", replayed(game_like_costs(1)))],
        _ => return None,
    })
}
