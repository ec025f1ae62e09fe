//! One game under one limiter, on a panel of its own.

use super::plan::{Cell, Method, Plan};
use super::results::{Run, Stretch};
use super::special::Special;
use crate::harness::{Bed, Contender, Game, Ticks};
use crate::panel::score::{Seen, match_frames};
use crate::panel::{self, Change, Commit, Panel, Refresh};
use anyhow::{Result, ensure};
use nix::time::ClockId;
use nix::unistd::Pid;
use std::time::Duration;
use vpace_rt_daemon::Host;
use vpace_uapi::{Grid, Instant, Span, env, os::now};

const POLL: Duration = Duration::from_millis(100);
const PATIENCE: Span = Span::from_secs(30);
/// What the floor allows for its present, which the software renderer makes slow.
const PRESENT_ALLOWANCE: Span = Span::from_us(850);

pub struct Trial<'a> {
    pub plan: &'a Plan,
    pub cell: Cell,
    pub method: Method,
    pub seed: u64,
}

impl Trial<'_> {
    pub fn run(&self) -> Result<Run> {
        let display = self.cell.display;
        // Any phase will do, and panels that run at once must not share one.
        let vblanks = panel::grid(display.hz)?.shifted(now() - Instant::default());
        let panel = Panel::start(panel::Options {
            grid: vblanks,
            latch: self.plan.latch,
            seed: self.seed,
            ..panel::Options::new(display.hz)?
        })?;
        if self.cell.is_variable() {
            panel.change(Change::Refresh(Refresh::Variable))?;
        }
        let bed = Bed::new().panel(&panel);
        let game = self.start(&bed, vblanks)?;

        let warm_up = self.plan.warm_up(self.method, display);
        let mut commits = Vec::new();
        let deadline = now() + PATIENCE + display.cap_interval() * warm_up as i64;
        while commits.len() < warm_up {
            let running = game.exit_code().is_none() && now() < deadline;
            ensure!(running, "the game never warmed up: {}", game.stderr());
            std::thread::sleep(POLL);
            commits.extend(panel.commits());
        }

        let mut pids = vec![game.pid()];
        if matches!(self.method, Method::Vpace | Method::Unaimed) {
            pids.push(Host::join(&bed.address())?.status()?.daemon.pid);
        }
        let (length, stretches) = self.plan.window(self.method, display);
        let end = commits[warm_up - 1].committed + length;
        let first = Usage::read(&pids)?;
        let mut last = first;
        while last.at < end + display.cap_interval() * 3 {
            std::thread::sleep(POLL);
            match game.exit_code() {
                None => last = Usage::read(&pids)?,
                Some(_) => break,
            }
        }
        if game.exit_code().is_none() {
            game.send_line("quit");
        }
        ensure!(game.wait() == 0, "the game failed: {}", game.stderr());
        commits.extend(panel.finish());
        commits.sort_by_key(|commit| commit.committed);

        let seen = match_frames(&game.frames(), &commits)?;
        self.keep(&seen, &game)?;
        let stretches = self.score(&seen[warm_up..], end, stretches)?;
        let (cpu_percent, steal_percent) = last.percent_since(first);
        Ok(Run {
            cell: self.cell,
            method: self.method,
            stretches,
            cpu_percent,
            steal_percent,
        })
    }

    fn start(&self, bed: &Bed, vblanks: Grid) -> Result<Game> {
        let (display, when) = (self.cell.display, self.method.name());
        let options = format!("--cap {}", display.cap);
        let config = format!(
            "no_display,fps_limit={},fps_limit_method={when}",
            display.cap
        );
        let mut command = bed.guest_under(match self.method {
            Method::Floor => Contender::Nothing,
            Method::Vpace | Method::Unaimed => Contender::Vpace(&options),
            Method::Late | Method::Early => Contender::MangoHud(&config),
        })?;
        let mut arguments = format!("--mode mailbox --seed {}", self.seed);
        if let Some(percent) = self.cell.work {
            let mean = display.cap_interval().as_ms_f64() * f64::from(percent) / 100.0;
            let deviation = if self.cell.is_variable() { 0.25 } else { 0.06 };
            arguments += &format!(" --work {mean}+-{}", mean * deviation);
        }
        if self.cell.special == Some(Special::Uneven) {
            arguments += &format!(" --work bimodal@{}", display.cap);
        }
        if let Some(costs) = &self.plan.replay {
            command.arg("--replay").arg(std::path::absolute(costs)?);
        }
        match self.method {
            Method::Floor => arguments += &self.floor_arguments(vblanks),
            _ => drop(command.args(["--shape", &self.plan.shape])),
        }
        if self.method == Method::Unaimed {
            command.env(env::AIM, "0");
        }
        Ok(bed.game(&mut command, &arguments))
    }

    fn floor_arguments(&self, vblanks: Grid) -> String {
        let lead = self.plan.latch.longest_lead(vblanks.period()) + PRESENT_ALLOWANCE;
        let display = self.cell.display;
        // Under variable refresh, frames that end evenly are shown evenly.
        let (period, divisor) = match self.cell.is_variable() {
            true => (display.cap_interval(), 1),
            false => (vblanks.period(), display.divisor()),
        };
        format!(
            " --floor {} --floor-anchor {} --floor-divisor {} --floor-lead {}",
            period.as_ns(),
            vblanks.anchor().as_ns(),
            divisor,
            lead.as_ms_f64()
        )
    }

    fn score(&self, seen: &[Seen], end: Instant, stretches: usize) -> Result<Vec<Stretch>> {
        // The last frames may be lost to the game's leaving.
        let seen = &seen[..seen.len().saturating_sub(2)];
        let seen = &seen[..seen.partition_point(|seen| seen.commit.committed <= end)];
        ensure!(seen.len() > 2 * stretches, "too few frames to score");
        let length = seen[seen.len() - 1].commit.committed - seen[0].commit.committed;
        let fps = length.as_hz() * (seen.len() - 1) as f64;
        // MangoHud skips the shortest sleeps, which on a fast display lets a quarter more through.
        let capped = fps < self.cell.display.cap * 1.4;
        ensure!(capped, "the limiter is not at work: {fps:.0} fps");
        // Each starts on the frame that ends the one before, so no interval is lost between them.
        let edge = |stretch| {
            let edge = (seen.len() - 1) * stretch / stretches;
            let shown = |seen: &Seen| seen.commit.shown.is_some();
            seen[..=edge].iter().rposition(shown).unwrap_or(0)
        };
        let score = |n| Stretch::score(&seen[edge(n)..=edge(n + 1)], self.method, self.cell);
        Ok((0..stretches).map(score).collect())
    }

    /// Leaves every frame, and what the limiter said, for whoever wonders about a figure.
    fn keep(&self, seen: &[Seen], game: &Game) -> Result<()> {
        let Cell { display, work, .. } = self.cell;
        let work = work.map_or("replay".into(), |percent| percent.to_string());
        let name = format!(
            "{}-{}-{work}-{}",
            display.cap,
            display.hz,
            self.method.name()
        );
        let folder = self.plan.out.join("frames");
        std::fs::create_dir_all(&folder)?;
        std::fs::write(folder.join(format!("{name}.log")), game.stderr())?;
        let mut file = csv::Writer::from_path(folder.join(format!("{name}.csv")))?;
        let columns = "frame,start_ms,work_ms,submitted_ms,committed_ms,latched_ms,shown_ms,vblank";
        file.write_record(columns.split(','))?;
        let ms = |ns: u64| format!("{:.3}", ns as f64 / 1e6);
        for Seen { frame, commit } in seen {
            let Commit { shown, .. } = commit;
            file.serialize((
                frame.frame,
                [frame.start_ns, frame.work_ns, frame.submitted_ns].map(ms),
                ms(commit.committed.as_ns()),
                shown.map(|vblank| ms(vblank.latch.as_ns())),
                shown.map(|vblank| ms(vblank.at.as_ns())),
                shown.map(|vblank| vblank.sequence),
            ))?;
        }
        Ok(file.flush()?)
    }
}

#[derive(Clone, Copy)]
struct Usage {
    at: Instant,
    cpu: Duration,
    ticks: Ticks,
}

impl Usage {
    fn read(pids: &[u32]) -> Result<Self> {
        let cpu = |&pid: &u32| {
            let clock = ClockId::pid_cpu_clock_id(Pid::from_raw(pid as i32))?;
            clock.now().map(Duration::from)
        };
        Ok(Self {
            at: now(),
            cpu: pids.iter().map(cpu).sum::<nix::Result<_>>()?,
            ticks: Ticks::read(),
        })
    }

    /// CPU time as a share of one core, and stolen time as a share of the machine.
    fn percent_since(self, first: Self) -> (f64, f64) {
        let time = (self.at - first.at).to_duration().max(POLL);
        let cpu = (self.cpu - first.cpu).div_duration_f64(time);
        (100.0 * cpu, self.ticks.steal_percent_since(first.ticks))
    }
}
