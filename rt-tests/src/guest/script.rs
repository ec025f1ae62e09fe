//! What each frame is to do, from the options and from commands.

use super::command::{Command, Commands};
use super::kinds::{FloorKnows, Remake, Shape};
use super::options::Options;
use super::work::Work;
use rand::{SeedableRng, rngs::SmallRng};
use vpace_uapi::{Grid, Instant, PresentMode, Span};

/// A run of frames that the same threads play in the same way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Act {
    pub shape: Shape,
    /// A second thread takes the main thread's place.
    pub loading: bool,
}

#[derive(Clone, Copy, Debug)]
pub struct Plan {
    pub frame: u64,
    pub work: Span,
    /// The share of the work that is done before the acquire, if input is read before it.
    pub before_acquire: Option<f64>,
    pub not_before: Instant,
    pub present_not_before: Instant,
    pub mode: PresentMode,
    pub remake: Option<Remake>,
}

pub struct Script<'a> {
    options: &'a Options,
    commands: &'a Commands,
    obeyed: usize,
    /// The frame whose `--at` commands come next.
    cued: u64,
    /// `None` once the game has ended.
    act: Option<Act>,
    work: Work,
    /// What a floor that does not know each cost allows for one.
    allowance: Option<Span>,
    before_acquire: Option<u8>,
    random: SmallRng,
    pace: Option<f64>,
    mode: PresentMode,
    stall: Span,
    remake: Option<Remake>,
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
            cued: 0,
            act: Some(Act {
                shape: options.shape,
                loading: false,
            }),
            work: options.work.clone(),
            allowance: allowance(options, &options.work),
            before_acquire: options.before_acquire,
            random: SmallRng::seed_from_u64(options.seed.wrapping_add(thread.into())),
            pace: options.pace,
            mode: options.mode,
            stall: Span::ZERO,
            remake: None,
            frame: 0,
            began: None,
            last_turn: Instant::default(),
        }
    }

    /// `None` ends the game.
    pub fn act(&self) -> Option<Act> {
        self.act
    }

    /// `None` ends the act.
    pub fn next(&mut self, now: Instant) -> Option<Plan> {
        let (options, frame, act) = (self.options, self.frame, self.act?);
        let cues = options.at.iter().filter(|cue| cue.frame == frame);
        if std::mem::replace(&mut self.cued, frame + 1) == frame {
            cues.for_each(|cue| self.obey(cue.command.clone()));
        }
        while let Some(command) = self.commands.get(self.obeyed) {
            self.obeyed += 1;
            self.obey(command);
        }
        let seconds = (now - *self.began.get_or_insert(now)).as_ms_f64() / 1e3;
        if options.frames == Some(frame) || options.seconds.is_some_and(|end| seconds >= end) {
            self.act = None;
        }
        if self.act != Some(act) {
            return None;
        }

        self.frame += 1;
        let cost = self.work.cost(frame, &mut self.random);
        let stall = std::mem::replace(&mut self.stall, Span::ZERO);
        let stall = (options.stall.iter()).fold(stall, |sum, stall| sum + stall.at(frame));
        let remake = (options.remake_every)
            .and_then(|every| (frame > 0 && frame % every == 0).then_some(options.remake));
        let anchor = Instant::from_ns(options.floor_anchor);
        let floor = (options.floor).and_then(|ns| Grid::new(anchor, Span::from_ns(ns)));
        let (not_before, present_not_before) = match floor {
            Some(grid) => self.floor_turn(grid, now, self.allowance.unwrap_or(cost)),
            None => (self.paced_turn(now), now),
        };
        Some(Plan {
            frame,
            work: cost + stall,
            before_acquire: (self.before_acquire).map(|percent| f64::from(percent) / 100.0),
            not_before,
            present_not_before,
            mode: self.mode,
            remake: remake.max(self.remake.take()),
        })
    }

    fn obey(&mut self, command: Command) {
        match command {
            Command::Work(work) => {
                self.allowance = allowance(self.options, &work);
                self.work = work;
            }
            Command::BeforeAcquire(percent) => self.before_acquire = percent,
            Command::Stall(length) => self.stall += length,
            Command::Pace(fps) => self.pace = fps,
            Command::Mode(mode) => self.mode = mode,
            Command::Remake(how) => self.remake = self.remake.max(Some(how)),
            Command::Shape(shape) => self.act = self.act.map(|act| Act { shape, ..act }),
            Command::Loading(loading) => self.act = self.act.map(|act| Act { loading, ..act }),
            Command::Quit => self.act = None,
        }
    }

    /// When the frame starts, and when it can no longer be shown a vblank early.
    fn floor_turn(&mut self, grid: Grid, now: Instant, cost: Span) -> (Instant, Instant) {
        let lead = Span::from_ms_f64(self.options.floor_lead);
        let on_cadence = self.last_turn + grid.period() * self.options.floor_divisor;
        // A frame that is only a little late may still make its vblank. One whose cost is not
        // known may well be light.
        let soonest = now + self.allowance.map_or(cost, |_| Span::ZERO);
        self.last_turn = on_cadence.max(grid.at_or_after(soonest));
        let ready = self.last_turn - lead;
        (ready - cost, ready.min(self.last_turn - grid.period()))
    }

    fn paced_turn(&mut self, now: Instant) -> Instant {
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

fn allowance(options: &Options, work: &Work) -> Option<Span> {
    (options.floor_knows == FloorKnows::Distribution).then(|| work.allowance())
}

#[cfg(test)]
mod tests {
    use super::*;
    use clap::Parser;

    const FLOOR: &str = "--floor 10000000 --floor-anchor 9000000 --floor-divisor 2 --floor-lead 3";

    /// Each frame's act, and when it starts and presents, in ms, if it takes exactly its work.
    fn play(arguments: &str) -> Vec<(Act, u64, u64)> {
        let options = Options::parse_from(["guest"].into_iter().chain(arguments.split(' ')));
        let commands = Commands::default();
        let mut script = Script::new(&options, &commands, 0);
        let (mut now, mut frames) = (Instant::from_ns(1_000_000_000), Vec::new());
        let ms = |time: Instant| time.as_ns() / 1_000_000 - 1000;
        while let Some(act) = script.act() {
            while let Some(plan) = script.next(now) {
                let start = now.max(plan.not_before);
                now = (start + plan.work).max(plan.present_not_before);
                frames.push((act, ms(start), ms(now)));
            }
        }
        frames
    }

    fn starts(arguments: &str) -> Vec<u64> {
        Vec::from_iter(play(arguments).iter().map(|frame| frame.1))
    }

    #[test]
    fn its_own_pace_leaves_no_debt_after_a_stall() {
        let starts = starts("--pace 50 --work 5 --stall 1:70 --frames 5");
        assert_eq!(starts, [0, 20, 95, 115, 135]);
    }

    #[test]
    fn the_floor_ends_its_work_a_lead_before_every_nth_vblank() {
        assert_eq!(starts(&format!("{FLOOR} --work 4 --frames 3")), [2, 22, 42]);
    }

    #[test]
    fn a_floor_that_knows_only_the_distribution_starts_evenly_and_holds_light_frames() {
        let work = "--work every8@50 --frames 9";
        let frames = play(&format!("{FLOOR} --floor-knows distribution {work}"));
        let times = Vec::from_iter(frames[6..].iter().map(|frame| (frame.1, frame.2)));
        assert_eq!(times, [(109, 119), (129, 146), (149, 159)]);
    }

    #[test]
    fn a_command_is_obeyed_once_at_its_frame_though_the_act_changes() {
        let cues = "--at 1:stall=7 --at 1:shape=dxvk --at 2:loading=on";
        let frames = play(&format!("--work 1 --frames 3 {cues}"));
        let act = |shape, loading| Act { shape, loading };
        let expected = [
            (act(Shape::Serial, false), 0, 1),
            (act(Shape::Dxvk, false), 1, 9),
            (act(Shape::Dxvk, true), 9, 10),
        ];
        assert_eq!(frames, expected);
    }
}
