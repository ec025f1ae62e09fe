//! vpace against MangoHud on this machine's own GPU, and a played display.

use super::engines::{Frame, Score};
use super::table::{machine, table};
use super::verdict::{Excess, Verdict, verdicts};
use super::{Comparison, Method};
use crate::harness::{Bed, Contender};
use crate::panel::{Flash, Vblank};
use anyhow::{Context, Result, ensure};
use std::path::PathBuf;
use std::{fmt, fs, str::FromStr};
use vpace_uapi::{Instant, Span};

/// It slips one vblank against a cap of 30 or 60 in 10 s.
const REFRESH_HZ: f64 = 60.1;
const BEAT_SECONDS: i64 = 10;
/// For vpace to find the grid and the game's costs, and for `auto` to settle.
const SETTLING: Span = Span::from_secs(4);

/// Runs a game with real work for the GPU under each limiter, on a display that is played.
#[derive(Clone, Debug, clap::Args)]
#[command(
    after_help = "Example:\n  make compare-gpu ARGS='--cells 12+8@auto,20+3@30,10+2@60:vsync'"
)]
pub struct Plan {
    /// Each frame's ms on the GPU and the CPU, and a cap: a rate, auto, or latency for none with
    /// --prefer latency. Add :vsync for FIFO, or :serial for a game that waits for its GPU
    #[arg(long, value_name = "GPU+CPU@CAP", value_delimiter = ',')]
    #[arg(
        default_value = "3+2@60,10+2@60,10+2@60:vsync,10+5@30,25+5@30,25+5@latency,10+2@latency:vsync,12+8@auto:serial"
    )]
    cells: Vec<Cell>,
    /// How many times the cap's own clock slips one vblank in a run; each takes 10 s
    #[arg(long, default_value_t = 1, value_parser = 1..=100)]
    beats: i64,
    /// Where the table goes
    #[arg(long, value_name = "FOLDER", default_value = "target/compare")]
    out: PathBuf,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cap {
    Rate(u32),
    Auto,
    Latency,
}

#[derive(Clone, Copy, Debug, PartialEq)]
struct Cell {
    gpu_ms: u32,
    cpu_ms: u32,
    cap: Cap,
    vsync: bool,
    serial: bool,
}

impl FromStr for Cell {
    type Err = anyhow::Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "give GPU+CPU@CAP in whole numbers, as in 10+2@60 or 12+8@auto:serial";
        let (costs, rest) = text.split_once('@').context(FORM)?;
        let (gpu, cpu) = costs.split_once('+').context(FORM)?;
        let (cap, habit) = rest.split_once(':').unwrap_or((rest, ""));
        ensure!(["", "vsync", "serial"].contains(&habit), FORM);
        let within = |text: &str| {
            text.parse()
                .ok()
                .filter(|it| (1..=500).contains(it))
                .context(FORM)
        };
        Ok(Self {
            gpu_ms: within(gpu)?,
            cpu_ms: within(cpu)?,
            cap: match cap {
                "auto" => Cap::Auto,
                "latency" => Cap::Latency,
                rate => Cap::Rate(within(rate)?),
            },
            vsync: habit == "vsync",
            serial: habit == "serial",
        })
    }
}

impl fmt::Display for Cell {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        let cap = match self.cap {
            Cap::Rate(rate) => format!("cap {rate}"),
            Cap::Auto => "cap auto".into(),
            Cap::Latency => "prefer latency".into(),
        };
        let habit = match (self.vsync, self.serial) {
            (true, _) => ", VSync",
            (_, true) => ", serial",
            _ => "",
        };
        write!(f, "{} + {}{habit}, {cap}", self.gpu_ms, self.cpu_ms)
    }
}

const METHODS: [Method; 4] = [Method::Bare, Method::Vpace, Method::Late, Method::Early];

pub fn compare(plan: &Plan) -> Result<Comparison> {
    let (mut gpu, mut rows) = (Gpu::default(), Vec::new());
    for &cell in &plan.cells {
        let mut scores = [None; 4];
        gpu.fills = None;
        for (score, method) in scores.iter_mut().zip(METHODS) {
            if matches!(
                (cell.cap, method),
                (Cap::Rate(_), _) | (_, Method::Bare | Method::Vpace)
            ) {
                let run = run(plan, cell, method, &mut gpu)
                    .with_context(|| format!("{method} at {cell}"))?;
                eprintln!("{cell}, {method}: {}", figures(run));
                *score = Some(run);
            }
        }
        rows.push((cell, scores));
    }
    let line = |(cell, scores): &(Cell, [Option<Score>; 4])| {
        let [a, b, c, d] = scores.map(|it| it.map(figures).unwrap_or_default());
        [cell.to_string(), a, b, c, d]
    };
    let [a, b, c, d] = METHODS.map(|method| method.to_string());
    let judged = judge(&rows);
    let text = format!(
        "On {}, with {}. The display is played, at {REFRESH_HZ} Hz. Each run has fps, off cadence, animation error and input to vblank.\n\n{}\n{}",
        gpu.name,
        machine()?,
        table(
            ["GPU + CPU ms", &a, &b, &c, &d],
            rows.iter().map(line).collect()
        ),
        verdicts(&judged),
    );
    fs::create_dir_all(&plan.out).with_context(|| format!("cannot make {:?}", plan.out))?;
    fs::write(plan.out.join("gpu.md"), &text)?;
    Ok(Comparison::new(text, &judged))
}

fn figures(it: Score) -> String {
    let (fps, off) = (it.shown_fps, it.off_cadence_percent);
    format!(
        "{fps:.1}, {off:.1} %, {:.2} ms, {:.1} ms",
        it.animation_error_ms, it.latency_ms
    )
}

fn judge(rows: &[(Cell, [Option<Score>; 4])]) -> Vec<Verdict> {
    type Scores = [Option<Score>; 4];
    let target =
        |text: &str, wanted: fn(Cap) -> bool, allowed, noise, by: fn(&Scores) -> Option<f64>| {
            let cells = rows.iter().filter(|it| wanted(it.0.cap));
            let excess = |(cell, scores): &(Cell, Scores)| {
                Some((
                    *cell,
                    Excess {
                        by: by(scores)?,
                        noise,
                    },
                ))
            };
            Verdict::in_every_cell(
                text.into(),
                allowed,
                &Vec::from_iter(cells.filter_map(excess)),
            )
        };
    let (capped, even) = (|cap| matches!(cap, Cap::Rate(_)), |cap| cap != Cap::Latency);
    // In one beat at 30 fps, one late frame is 0.7 points.
    let verdicts = [
        target(
            "with a cap, at most 1 % off cadence",
            even,
            1.0,
            0.7,
            |it| Some(it[1]?.off_cadence_percent),
        ),
        target(
            "input to vblank at most 2.5 ms above MangoHud late's",
            capped,
            2.5,
            0.5,
            |it| Some(it[1]?.latency_ms - it[2]?.latency_ms),
        ),
        target(
            "with no cap, at most 5 % of the frame rate lost",
            |cap| cap == Cap::Latency,
            5.0,
            1.0,
            |it| Some(100.0 * (1.0 - it[1]?.shown_fps / it[0]?.shown_fps)),
        ),
    ];
    verdicts.into_iter().flatten().collect()
}

/// What the game has said of it. A cell's first run finds its work, which the others take over.
#[derive(Default)]
struct Gpu {
    name: String,
    fills: Option<String>,
}

fn run(plan: &Plan, cell: Cell, method: Method, gpu: &mut Gpu) -> Result<Score> {
    let bed = Bed::new().machines_driver().monitor(REFRESH_HZ);
    let (options, fps) = match cell.cap {
        Cap::Rate(rate) => (format!("--cap {rate}"), rate),
        Cap::Auto => ("--cap auto".into(), 0),
        Cap::Latency => ("--prefer latency".into(), 0),
    };
    let when = if method == Method::Early {
        "early"
    } else {
        "late"
    };
    let config = format!("no_display,fps_limit={fps},fps_limit_method={when}");
    let mut command = bed.guest_under(match method {
        Method::Vpace => Contender::Vpace(&options),
        Method::Late | Method::Early => Contender::MangoHud(&config),
        _ => Contender::Nothing,
    })?;
    let length = Span::from_secs(BEAT_SECONDS * plan.beats);
    let arguments = format!(
        "--platform headless --mode {} --before-acquire 100 --work {cpu}+-{} --gpu {} --in-flight {} --seconds {}",
        if cell.vsync { "fifo" } else { "mailbox" },
        f64::from(cell.cpu_ms) * 0.05,
        cell.gpu_ms,
        if cell.serial { 1 } else { 2 },
        (SETTLING + length).as_ms_f64() / 1e3 + 0.5,
        cpu = cell.cpu_ms,
    );
    command.args(gpu.fills.iter().flat_map(|fills| ["--gpu-fills", fills]));
    let game = bed.game(&mut command, &arguments);
    while game.exit_code().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(100));
    }
    ensure!(game.wait() == 0, "the game failed: {}", game.stderr());
    let period = Span::from_hz(REFRESH_HZ);
    let mut frames = Vec::from_iter(game.frames().iter().map(|it| Frame {
        number: it.frame as u32,
        input: Instant::from_ns(it.start_ns),
        flash: None,
    }));
    for showing in bed.showings()? {
        let at = Instant::from_ns(showing.shown_ns);
        let sequence = (at - Instant::default()).ratio(period).round() as u64;
        frames[showing.present as usize].flash = Some(Flash {
            frame: showing.present,
            committed: Instant::from_ns(showing.ready_ns),
            shown: Vblank {
                latch: at,
                at,
                sequence,
            },
        });
    }
    let from = frames.first().context("the game drew nothing")?.input + SETTLING;
    let score = |interval| Score::of(&frames, from..from + length, interval, period);
    let interval = match (cell.cap, method) {
        (Cap::Latency, _) | (_, Method::Bare) => None,
        (Cap::Rate(rate), _) => Some(Span::from_hz(rate.into())),
        // It must have settled on whole vblanks.
        (Cap::Auto, _) => Some(period.scaled((REFRESH_HZ / score(None)?.shown_fps).round())),
    };
    let printed = game.stdout();
    let said = |what| (printed.lines()).find_map(|line| Some(line.strip_prefix(what)?.to_owned()));
    (gpu.name, gpu.fills) = (said("gpu ").unwrap_or_default(), said("fills "));
    score(interval)
}
