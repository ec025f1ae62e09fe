//! Where the clock behind a series' latencies started, and what it therefore missed.

use serde::Serialize;
use vpace_uapi::client::{Engine, GatePoint};

/// The layer takes a few frames to learn where a game waits, which are not worth a warning.
const WORTH_A_CAVEAT: f64 = 0.05;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Caveat {
    TranslatorQueue,
    OldLog,
}

impl Caveat {
    fn text(self) -> &'static str {
        match self {
            Self::TranslatorQueue => {
                "its Direct3D translator may queue frames that vpace cannot see, so the true latency may be higher"
            }
            Self::OldLog => {
                "a version 1 log's clock starts at the acquire, and misses any time since the game read input"
            }
        }
    }
}

/// What one row of vpace's log says of its clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Start {
    Version1,
    Named(Option<GatePoint>, Option<Engine>),
}

impl Start {
    fn caveat(self) -> Option<Caveat> {
        match self {
            Self::Version1 => Some(Caveat::OldLog),
            Self::Named(Some(GatePoint::Acquire), Some(engine)) if engine != Engine::Native => {
                Some(Caveat::TranslatorQueue)
            }
            Self::Named(..) => None,
        }
    }
}

/// How many frames started in each way.
#[derive(Debug, Default)]
pub struct Starts(Vec<(Start, u64)>);

/// The same, as most of the frames had it.
#[derive(Debug, Default, Serialize)]
pub struct Clock {
    pub gate_point: Option<&'static str>,
    pub engine: Option<&'static str>,
    pub latency_caveat: Option<Caveat>,
}

impl Clock {
    /// What the latencies leave out, for people.
    pub fn note(&self) -> Option<&'static str> {
        let at_acquire = self.gate_point == Some(GatePoint::Acquire.name());
        (self.latency_caveat.map(Caveat::text))
            .or(at_acquire.then_some("it misses any work that the game does before its acquire"))
    }
}

impl Starts {
    pub fn count(&mut self, start: Start) {
        match self.0.iter_mut().find(|(known, _)| *known == start) {
            Some((_, frames)) => *frames += 1,
            None => self.0.push((start, 1)),
        }
    }

    pub fn clock(&self) -> Clock {
        let (gate_point, engine) = match self.0.iter().max_by_key(|(_, frames)| frames) {
            Some(&(Start::Named(gate_point, engine), _)) => (gate_point, engine),
            Some((Start::Version1, _)) => (Some(GatePoint::Acquire), None),
            None => return Clock::default(),
        };
        let frames = |counts: &dyn Fn(Start) -> bool| -> f64 {
            let counted = self.0.iter().filter(|(start, _)| counts(*start));
            counted.map(|&(_, frames)| frames as f64).sum()
        };
        let applies = |caveat: &Caveat| {
            frames(&|start| start.caveat() == Some(*caveat)) >= WORTH_A_CAVEAT * frames(&|_| true)
        };
        Clock {
            gate_point: gate_point.map(GatePoint::name),
            engine: engine.map(Engine::name),
            latency_caveat: [Caveat::TranslatorQueue, Caveat::OldLog]
                .into_iter()
                .find(applies),
        }
    }
}
