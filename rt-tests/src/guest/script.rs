//! What each frame is to do, from the options and from commands on standard input.

use super::options::{Options, Remake, positive};
use super::work::{Work, milliseconds};
use anyhow::{Error, Result, bail};
use clap::ValueEnum;
use rand::{SeedableRng, rngs::SmallRng};
use std::sync::{Arc, Mutex};
use vpace_uapi::{Grid, Instant, PresentMode, Span};

#[derive(Clone, Debug)]
enum Command {
    Work(Work),
    Stall(Span),
    Pace(Option<f64>),
    Mode(PresentMode),
    Remake(Remake),
    Quit,
}

impl std::str::FromStr for Command {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["work", work] => Self::Work(work.parse()?),
            ["stall", ms] => Self::Stall(Span::from_ms_f64(milliseconds(ms)?)),
            ["pace", "off"] => Self::Pace(None),
            ["pace", fps] => Self::Pace(Some(positive(fps).map_err(Error::msg)?)),
            ["mode", mode] => Self::Mode(mode.parse()?),
            ["remake"] => Self::Remake(Remake::Old),
            ["remake", how] => Self::Remake(Remake::from_str(how, true).map_err(Error::msg)?),
            ["quit"] => Self::Quit,
            _ => bail!("the commands are work, stall, pace, mode, remake and quit"),
        })
    }
}

/// Every command so far. Each thread's script obeys all of them.
#[derive(Clone, Default)]
pub struct Commands(Arc<Mutex<Vec<Command>>>);

impl Commands {
    pub fn follow_stdin(&self) {
        let commands = self.clone();
        std::thread::spawn(move || {
            for line in std::io::stdin().lines().map_while(Result::ok) {
                match line.parse() {
                    Ok(command) => commands.0.lock().unwrap().push(command),
                    Err(error) => eprintln!("vpace-guest: ignoring {line:?}: {error}"),
                }
            }
        });
    }

    pub fn quit(&self) {
        self.0.lock().unwrap().push(Command::Quit);
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub frame: u64,
    pub work: Span,
    pub not_before: Instant,
    pub mode: PresentMode,
    pub remake: Option<Remake>,
}

pub struct Script<'a> {
    options: &'a Options,
    commands: &'a Commands,
    obeyed: usize,
    work: Work,
    random: SmallRng,
    pace: Option<f64>,
    mode: PresentMode,
    frame: u64,
    began: Option<Instant>,
    /// The last frame's turn under `pace`, or the floor's last vblank.
    last_turn: Instant,
}

impl<'a> Script<'a> {
    pub fn new(options: &'a Options, commands: &'a Commands, thread: u32) -> Self {
        Self {
            options,
            commands,
            obeyed: 0,
            work: options.work.clone(),
            random: SmallRng::seed_from_u64(options.seed.wrapping_add(thread.into())),
            pace: options.pace,
            mode: options.mode,
            frame: 0,
            began: None,
            last_turn: Instant::default(),
        }
    }

    /// `None` ends the game.
    pub fn next(&mut self, now: Instant) -> Option<Plan> {
        let (options, frame) = (self.options, self.frame);
        let mut stall = (options.stall.iter()).fold(Span::ZERO, |sum, stall| sum + stall.at(frame));
        let mut remake = (options.remake_every)
            .and_then(|every| (frame > 0 && frame % every == 0).then_some(options.remake));
        for command in &self.commands.0.lock().unwrap()[self.obeyed..] {
            self.obeyed += 1;
            match *command {
                Command::Work(ref work) => self.work = work.clone(),
                Command::Stall(length) => stall += length,
                Command::Pace(fps) => self.pace = fps,
                Command::Mode(mode) => self.mode = mode,
                Command::Remake(how) => remake = remake.max(Some(how)),
                Command::Quit => return None,
            }
        }
        let seconds = (now - *self.began.get_or_insert(now)).as_ms_f64() / 1e3;
        if options.frames == Some(frame) || options.seconds.is_some_and(|end| seconds >= end) {
            return None;
        }
        self.frame += 1;
        let cost = self.work.cost(frame, &mut self.random);
        Some(Plan {
            frame,
            work: cost + stall,
            not_before: self.turn(now, cost),
            mode: self.mode,
            remake,
        })
    }

    fn turn(&mut self, now: Instant, cost: Span) -> Instant {
        let options = self.options;
        let anchor = Instant::from_ns(options.floor_anchor);
        if let Some(grid) = (options.floor).and_then(|ns| Grid::new(anchor, Span::from_ns(ns))) {
            let ahead = cost + Span::from_ms_f64(options.floor_lead);
            let on_cadence = self.last_turn + grid.period() * options.floor_divisor;
            // A frame that is only a little late may still make its vblank.
            self.last_turn = on_cadence.max(grid.at_or_after(now + cost));
            return self.last_turn - ahead;
        }
        let Some(interval) = self.pace.map(Span::from_hz) else {
            return now;
        };
        self.last_turn += interval;
        if self.last_turn + interval < now {
            self.last_turn = now;
        }
        self.last_turn
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    /// When frames start, in ms, if each takes exactly its work.
    fn starts(arguments: &str) -> Vec<u64> {
        let options = Options::parse_from(["guest"].into_iter().chain(arguments.split(' ')));
        let commands = Commands::default();
        let mut script = Script::new(&options, &commands, 0);
        let mut now = Instant::from_ns(1_000_000_000);
        Vec::from_iter(std::iter::from_fn(|| {
            let plan = script.next(now)?;
            let start = now.max(plan.not_before);
            now = start + plan.work;
            Some(start.as_ns() / 1_000_000 - 1000)
        }))
    }

    #[test]
    fn its_own_pace_leaves_no_debt_after_a_stall() {
        let starts = starts("--pace 50 --work 5 --stall 1:70 --frames 5");
        assert_eq!(starts, [0, 20, 95, 115, 135]);
    }

    #[test]
    fn the_floor_ends_its_work_a_lead_before_every_nth_vblank() {
        let floor = "--floor 10000000 --floor-anchor 9000000 --floor-divisor 2 --floor-lead 3";
        assert_eq!(starts(&format!("{floor} --work 4 --frames 3")), [2, 22, 42]);
    }
}
