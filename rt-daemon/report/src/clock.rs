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

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Clock {
    pub gate_point: Option<&'static str>,
    pub engine: Option<&'static str>,
    pub latency_caveat: Option<Caveat>,
}

impl Clock {
    pub fn new(gate_point: Option<GatePoint>, engine: Option<Engine>) -> Self {
        let is_translated = engine.is_some_and(|engine| engine != Engine::Native);
        Self {
            gate_point: gate_point.map(GatePoint::name),
            engine: engine.map(Engine::name),
            latency_caveat: (is_translated && gate_point == Some(GatePoint::Acquire))
                .then_some(Caveat::TranslatorQueue),
        }
    }

    pub fn of_version_1() -> Self {
        Self {
            latency_caveat: Some(Caveat::OldLog),
            ..Self::new(Some(GatePoint::Acquire), None)
        }
    }

    pub fn starts_at(&self, point: GatePoint) -> bool {
        self.gate_point == Some(point.name())
    }

    /// What the latencies leave out, for people.
    pub fn note(&self) -> Option<&'static str> {
        match self.latency_caveat {
            Some(Caveat::TranslatorQueue) => Some(
                "its Direct3D translator may queue frames that vpace cannot see, so the true latency may be higher",
            ),
            Some(Caveat::OldLog) => Some(
                "a version 1 log's clock starts at the acquire, and misses any time since the game read input",
            ),
            None => (self.starts_at(GatePoint::Acquire))
                .then_some("it misses any work that the game does before its acquire"),
        }
    }
}

/// How many frames had each clock.
#[derive(Debug, Default)]
pub struct Clocks(Vec<(Clock, u64)>);

impl Clocks {
    pub fn count(&mut self, clock: Clock) {
        match self.0.iter_mut().find(|(known, _)| *known == clock) {
            Some((_, frames)) => *frames += 1,
            None => self.0.push((clock, 1)),
        }
    }

    /// That of most frames, with the caveat of any that is common enough.
    pub fn usual(&self) -> Clock {
        let all: u64 = self.0.iter().map(|(_, frames)| frames).sum();
        let most = self.0.iter().max_by_key(|(_, frames)| frames);
        let mut common =
            (self.0.iter()).filter(|&&(_, frames)| frames as f64 >= WORTH_A_CAVEAT * all as f64);
        Clock {
            latency_caveat: common.find_map(|(clock, _)| clock.latency_caveat),
            ..most.map(|&(clock, _)| clock).unwrap_or_default()
        }
    }
}
