//! A Vulkan timeout, running.

use vpace_uapi::Instant;

#[derive(Clone, Copy)]
pub struct Timeout {
    ns: u64,
    pub deadline: Instant,
}

impl Timeout {
    /// The usual timeout is none, and reads no clock.
    pub fn new(ns: u64, now: impl FnOnce() -> Instant) -> Self {
        let deadline = match ns {
            u64::MAX => Instant::NEVER,
            _ => Instant::from_ns(now().as_ns().saturating_add(ns)),
        };
        Self { ns, deadline }
    }

    /// "None" and "for ever" stay what they are, and nothing else becomes either: the driver
    /// would answer those with a result that the game's own timeout does not allow.
    pub fn left_ns(self, now: impl FnOnce() -> Instant) -> u64 {
        match self.ns {
            0 | u64::MAX => self.ns,
            _ => (self.deadline.as_ns().saturating_sub(now().as_ns())).max(1),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn time_held_comes_off_a_timeout_without_changing_its_kind() {
        let at = |ns| move || Instant::from_ns(ns);
        let left = |ns| Timeout::new(ns, at(1_000)).left_ns(at(1_400));
        assert_eq!(
            [0, 60, 400, 1_000, u64::MAX].map(left),
            [0, 1, 1, 600, u64::MAX]
        );
        assert_eq!(Timeout::new(u64::MAX - 1, at(9)).deadline, Instant::NEVER);
    }
}
