//! Seeded property tests: each runs a simulated display, with every seed.

mod bad_samples;
mod changes;
mod feedback;
mod lies;
mod locking;
mod stride;
mod variable;

use super::*;
use rand::{Rng, SeedableRng, rngs::SmallRng};
use rand_distr::StandardNormal;

const NOISE_NS: f64 = 300e3;

struct Display {
    rng: SmallRng,
    fit: Fit,
    /// The newest vblank's true time.
    now: Instant,
    period: Span,
    nominal: Option<Span>,
    sequence: u64,
    counted: bool,
    noise_ns: f64,
}

/// Clean displays that run up to 1 % off `hz`, half of them with a counter.
fn displays(kind: Kind, hz: f64) -> impl Iterator<Item = Display> {
    (0..40).map(move |seed| {
        let mut rng = SmallRng::seed_from_u64(seed);
        Display {
            fit: Fit::new(kind),
            // Up to three years of uptime.
            now: Instant::from_ns(rng.random_range(1e12..1e17) as u64),
            period: Span::from_hz(hz * rng.random_range(0.99..1.01)),
            nominal: Some(Span::from_hz(hz)),
            sequence: rng.random(),
            counted: seed % 2 == 0,
            noise_ns: 0.0,
            rng,
        }
    })
}

impl Display {
    fn noisy(self) -> Self {
        let noise_ns = NOISE_NS;
        Self { noise_ns, ..self }
    }

    /// Reports the newest vblank, `late` after it really was.
    fn report(&mut self, late: Span) {
        let noise = Span::from_ns_f64(self.noise_ns * self.rng.sample::<f64, _>(StandardNormal));
        self.fit.push(Sample {
            at: self.now + late + noise,
            sequence: self.counted.then_some(self.sequence),
            nominal: self.nominal,
        });
    }

    fn pass(&mut self, vblanks: i64) {
        self.now += self.period * vblanks;
        self.sequence = self.sequence.wrapping_add(vblanks as u64);
    }

    /// Reports `count` vblanks that are `every` apart.
    fn run(&mut self, count: i64, every: i64) {
        for _ in 0..count {
            self.pass(every);
            self.report(Span::ZERO);
        }
    }

    fn run_secs(&mut self, secs: i64, every: i64) {
        let count = Span::from_secs(secs).ratio(self.period * every);
        self.run(count as i64, every);
    }

    fn switch_mode(&mut self, hz: f64) {
        self.now += Span::from_us(self.rng.random_range(0..200_000));
        self.period = Span::from_hz(hz);
        self.nominal = self.nominal.map(|_| self.period);
    }

    fn state(&self) -> Result<Lock, NoGrid> {
        self.fit.state(self.now)
    }

    #[track_caller]
    fn assert_within(&self, ppm: f64, phase_us: i64) {
        let grid = self.state().unwrap().grid;
        let period_ppm = (grid.period().ratio(self.period) - 1.0) * 1e6;
        let phase = grid.nearest(self.now) - self.now;
        assert!(period_ppm.abs() <= ppm, "{period_ppm} ppm");
        assert!(phase.abs() <= Span::from_us(phase_us), "{phase:?}");
    }

    #[track_caller]
    fn assert_exact(&self) {
        self.assert_within(1.0, 1);
    }
}
