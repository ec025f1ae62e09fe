//! Real engines, uneven work, and other displays.

use super::parts::{Case, case, normal, scripted};
use crate::guest::{Shape, Uneven, Work};
use crate::latch_point::LatchModel;
use crate::sim::setup::{Change, Game, Limiter, Screen, Setup};
use clap::ValueEnum;
use rand::{Rng, SeedableRng, rngs::SmallRng, seq::IndexedRandom};
use vpace_uapi::PresentMode::{Fifo, Immediate, Mailbox};
use vpace_uapi::Span;
use vpace_uapi::client::Prefer;

/// Each of `games`, at the caps and costs at which real engines are compared.
fn as_engines(games: Vec<(String, Game)>) -> Vec<Case> {
    let cells = [(30.0, 60.1, 10.0, 1.0), (60.0, 120.127, 6.0, 0.8)];
    let cases = games.iter().flat_map(|(label, game)| {
        cells.map(|(fps, hz, mean, deviation)| {
            let setup = Setup::new(fps, hz, normal(mean, deviation)).with(|it| {
                it.game = Game {
                    work: it.game.work.clone(),
                    ..game.clone()
                };
                it.seconds = 22.0;
            });
            case(format!("{label}; {fps} on {hz}"), setup)
        })
    });
    cases.collect()
}

fn game(change: impl FnOnce(&mut Game)) -> Game {
    engine().with(|it| change(&mut it.game)).game
}

fn engine() -> Setup {
    Setup::new(30.0, 59.97, normal(10.0, 1.0)).with(|it| it.game.before_acquire = Some(0.9))
}

pub fn engines(id: &str) -> Option<Vec<Case>> {
    Some(match id {
        "E1" => as_engines(Vec::from([0.0, 50.0, 90.0].map(|percent| {
            let game = game(|it| it.before_acquire = Some(percent / 100.0));
            (format!("{percent} % before the acquire"), game)
        }))),
        "E2" => {
            let kinds =
                [Shape::Dxvk, Shape::Vkd3d].map(|shape| [(shape, Immediate), (shape, Fifo)]);
            let games = kinds.concat().into_iter().map(|(shape, mode)| {
                let game = game(|it| (it.shape, it.mode) = (shape, mode));
                (format!("{shape:?}, {mode}"), game)
            });
            as_engines(games.collect())
        }
        "E3" => Vec::from([45.0, 30.0, 25.0].map(|fps| {
            let setup = engine().with(|it| it.game.limiter = Limiter::at(fps));
            case(format!("cap 30, its own at {fps}"), setup)
        })),
        "E4" => {
            let changes = |label, shape, [first, second]: [fn(&mut Game); 2]| {
                let script = [(4.0, Change::Habit(first)), (8.0, Change::Habit(second))];
                case(
                    label,
                    scripted(engine().with(|it| it.game.shape = shape), 14.0, script),
                )
            };
            let one_thread: fn(&mut Game) = |it| it.threads = [0, 0];
            vec![
                changes(
                    "a loading screen's thread",
                    Shape::Serial,
                    [|it| it.threads = [1, 1], one_thread],
                ),
                changes(
                    "presents move to a thread",
                    Shape::Serial,
                    [|it| it.threads = [0, 1], one_thread],
                ),
                changes(
                    "present waits stop",
                    Shape::Dxvk,
                    [|it| it.present_waits = false, |it| it.present_waits = true],
                ),
                changes(
                    "Reflex on, then off",
                    Shape::Dxvk,
                    [|it| it.markers = true, |it| it.markers = false],
                ),
            ]
        }
        "E5" => {
            let ways = [
                ("Reflex", true, Prefer::Balanced),
                ("prefer latency", false, Prefer::Latency),
            ];
            let cases = ways.into_iter().flat_map(|(label, markers, prefer)| {
                [60.0, 0.0].map(|fps| {
                    let setup = Setup::new(fps, 120.0, normal(24.0, 1.0)).with(|it| {
                        (it.game.shape, it.game.gpu_share) = (Shape::Pipelined, 20.0 / 24.0);
                        (it.game.markers, it.shim.prefer, it.seconds) = (markers, prefer, 12.0);
                    });
                    case(format!("{label}, cap {fps}"), setup)
                })
            });
            cases.collect()
        }
        "E6" => {
            let kinds = [Shape::Dxvk, Shape::Vkd3d].map(|shape| [1, 2, 3].map(|it| (shape, it)));
            let games = kinds.concat().into_iter().map(|(shape, ahead)| {
                let game = game(|it| {
                    (it.shape, it.frame_latency, it.gpu_share) = (shape, ahead, 0.1);
                    it.remake_every = Some(40);
                });
                (format!("{shape:?}, frame latency {ahead}"), game)
            });
            as_engines(games.collect())
        }
        _ => return None,
    })
}

pub fn uneven_work(id: &str) -> Option<Vec<Case>> {
    let number: usize = id.strip_prefix('W')?.parse().ok()?;
    let kind = *Uneven::value_variants().get(number.checked_sub(1)?)?;
    let cases = [(30.0, 59.97), (60.0, 120.127), (48.0, 143.9)].map(|(fps, hz)| {
        let setup = Setup::new(fps, hz, Work::uneven(kind, Span::from_hz(fps)));
        // The slowest beat takes 33 s.
        case(
            format!("{kind:?}, {fps} on {hz}"),
            setup.with(|it| it.seconds = 36.0),
        )
    });
    Some(cases.into())
}

pub fn displays(id: &str) -> Option<Vec<Case>> {
    Some(match id {
        "D1" => {
            let pairs = [
                (324.0, 360.0),
                (350.0, 360.0),
                (450.0, 500.0),
                (240.0, 240.0),
                (120.0, 240.0),
            ];
            Vec::from(pairs.map(|(fps, hz)| {
                let mean = f64::min(2.5, 600.0 / fps);
                let setup = Setup::new(fps, hz, normal(mean, mean * 0.06));
                case(format!("{fps} on {hz}"), setup.with(|it| it.seconds = 6.0))
            }))
        }
        "D2" => Vec::from([Mailbox, Fifo].map(|mode| {
            let setup = Setup::new(60.0, 60.0, normal(5.0, 0.3));
            case(
                format!("60 on 60, {mode}"),
                setup.with(|it| (it.game.mode, it.seconds) = (mode, 22.0)),
            )
        })),
        "D3" => Vec::from([Fifo, Immediate, Mailbox].map(|mode| {
            let setup = Setup::new(40.0, 120.0, normal(18.0, 1.5));
            case(
                format!("40 on 120, {mode}"),
                setup.with(|it| (it.game.mode, it.seconds) = (mode, 22.0)),
            )
        })),
        "D4" => {
            let variable = [(-0.9, Change::Screen(Screen::Variable))];
            let setup = scripted(Setup::new(60.0, 144.0, normal(8.0, 2.0)), 22.0, variable);
            vec![case("variable refresh", setup)]
        }
        "D6" => {
            let steps = [(5.0, 19.0, 0.4), (15.0, 7.0, 0.2), (40.0, 16.5, 0.5)];
            let script =
                steps.map(|(at, mean, deviation)| (at, Change::Work(normal(mean, deviation))));
            let setup =
                Setup::new(120.0, 120.0, normal(7.0, 0.2)).with(|it| it.shim.auto_cap = true);
            vec![case(
                "auto; work 7, 19, 7, then 16.5",
                scripted(setup, 165.0, script),
            )]
        }
        "D7" => {
            let ways = [
                ("Reflex", true, Prefer::Balanced),
                ("prefer latency", false, Prefer::Latency),
            ];
            Vec::from(ways.map(|(label, markers, prefer)| {
                let setup = Setup::new(0.0, 60.0, normal(12.0, 0.3)).with(|it| {
                    (it.game.shape, it.game.gpu_share) = (Shape::Pipelined, 10.0 / 12.0);
                    (it.game.mode, it.game.images, it.seconds) = (Fifo, 3, 12.0);
                    (it.game.markers, it.shim.prefer) = (markers, prefer);
                });
                case(format!("VSync and no cap, {label}"), setup)
            }))
        }
        "D5" => {
            let setup =
                engine().with(|it| (it.compositor.counts_frames, it.seconds) = (true, 12.0));
            vec![case("a sequence that counts frames", setup)]
        }
        _ => return None,
    })
}

/// Any display from 48 to 500 Hz, cap, latch, mode, shape of game and kind of work, for 1000 frames.
pub fn random_case(seed: u64) -> Case {
    fn pick<T: Copy>(choices: &[T], random: &mut SmallRng) -> T {
        *choices.choose(random).expect("there are choices")
    }
    let random = &mut SmallRng::seed_from_u64(seed);
    let hz = 48.0 * (500.0f64 / 48.0).powf(random.random());
    let even = hz / f64::from(random.random_range(1..=4)) * random.random_range(0.995..1.005);
    let fps = pick(&[even.max(24.0), random.random_range(24.0..hz)], random);
    let mean = random.random_range(0.1..1.2) * 1e3 / fps;
    let works = [
        normal(mean, mean * random.random_range(0.02..0.15)),
        Work::uneven(pick(Uneven::value_variants(), random), Span::from_hz(fps)),
    ];
    let fixed = LatchModel::Before(Span::from_us(random.random_range(500..7_000)));
    let latch = pick(
        &[LatchModel::Moving, LatchModel::AfterPrevious, fixed],
        random,
    );
    let (shape, mode) = (
        pick(Shape::value_variants(), random),
        pick(&[Mailbox, Immediate, Fifo], random),
    );
    let work = works[random.random_range(0..2)].clone();
    let label = format!("{fps:.2} on {hz:.2}, {latch:?}, {shape:?}, {mode}, {work:.2?}");
    let setup = Setup::new(fps, hz, work).with(|it| {
        (it.game.shape, it.game.mode, it.compositor.latch) = (shape, mode, latch);
        it.warm_up = 1.0 + 150.0 / fps;
        it.seconds = it.warm_up + 1_000.0 / fps;
    });
    (label, setup)
}
