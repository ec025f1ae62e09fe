//! Changes to a running game, from standard input or from `--at`.

use super::kinds::{Remake, Shape, positive};
use super::work::{Work, milliseconds};
use anyhow::{Context, Error, Result, bail};
use clap::ValueEnum;
use std::str::FromStr;
use std::sync::{Arc, Mutex};
use vpace_uapi::{PresentMode, Span};

pub const COMMANDS: &str = "work WORK, before-acquire PERCENT|off, stall MS, pace FPS|off, \
    mode MODE, remake [old|fresh|surface|window], shape SHAPE, loading on|off and quit";

#[derive(Clone, Debug)]
pub enum Command {
    Work(Work),
    BeforeAcquire(Option<u8>),
    Stall(Span),
    Pace(Option<f64>),
    Mode(PresentMode),
    Remake(Remake),
    Shape(Shape),
    Loading(bool),
    Quit,
}

impl FromStr for Command {
    type Err = Error;

    fn from_str(line: &str) -> Result<Self> {
        let line = line.replace('=', " ");
        Ok(match line.split_whitespace().collect::<Vec<_>>()[..] {
            ["work", work] => Self::Work(work.parse()?),
            ["before-acquire", "off"] => Self::BeforeAcquire(None),
            ["before-acquire", text] => Self::BeforeAcquire(Some(percent(text)?)),
            ["stall", ms] => Self::Stall(Span::from_ms_f64(milliseconds(ms)?)),
            ["pace", "off"] => Self::Pace(None),
            ["pace", fps] => Self::Pace(Some(positive(fps).map_err(Error::msg)?)),
            ["mode", mode] => Self::Mode(mode.parse()?),
            ["remake"] => Self::Remake(Remake::Old),
            ["remake", how] => Self::Remake(Remake::from_str(how, true).map_err(Error::msg)?),
            ["shape", shape] => Self::Shape(Shape::from_str(shape, true).map_err(Error::msg)?),
            ["loading", switch @ ("on" | "off")] => Self::Loading(switch == "on"),
            ["quit"] => Self::Quit,
            _ => bail!("the commands are {COMMANDS}"),
        })
    }
}

pub fn percent(text: &str) -> Result<u8> {
    (text.parse().ok().filter(|percent| *percent <= 100))
        .with_context(|| format!("{text:?} is not a whole number from 0 to 100"))
}

/// A command for one frame.
#[derive(Clone, Debug)]
pub struct Cue {
    pub(super) frame: u64,
    pub(super) command: Command,
}

impl FromStr for Cue {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        const FORM: &str = "give FRAME:COMMAND, such as 60:shape=dxvk";
        let (frame, command) = text.split_once(':').context(FORM)?;
        Ok(Self {
            frame: frame.parse().context(FORM)?,
            command: command.parse()?,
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

    pub fn get(&self, index: usize) -> Option<Command> {
        self.0.lock().unwrap().get(index).cloned()
    }

    pub fn quit(&self) {
        self.0.lock().unwrap().push(Command::Quit);
    }
}
