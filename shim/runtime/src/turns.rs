//! Several windows that one thread draws in one loop wait once, after the last of them.
//!
//! The order of the presents does not say where the loop begins. But a game reads input and does most
//! of its work before its first window, so the last is the one that the longest pause follows. Where
//! none stands out, it is the newest.

use vpace_uapi::{Instant, Span};

/// Two rounds of the most windows that are looked for.
const KEPT: usize = 16;
/// A pause stands out at twice the other's, and this much more.
const CLEARLY: Span = Span::from_ms(1);

/// One thread's presents.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Turns {
    /// Newest first: each one's window, from 1, and the pause from its return to the next.
    latest: [(u32, Span); KEPT],
    returned: Instant,
    leader: u32,
}

impl Turns {
    /// Takes a present, and gives whether another window does its waiting.
    pub fn present(&mut self, now: Instant, window: u32) -> bool {
        self.latest[0].1 = now - self.returned;
        let is_alone = self.latest[..2].iter().all(|it| it.0 == window);
        self.leader *= u32::from(!is_alone);
        let is_led = !is_alone && self.find_leader(window).is_some_and(|it| it != window);
        self.latest.rotate_right(1);
        self.latest[0] = (window, Span::ZERO);
        is_led
    }

    pub fn returned(&mut self, now: Instant) {
        self.returned = now;
    }

    /// `None` unless the last two rounds that began with `window` were alike.
    #[cold]
    fn find_leader(&mut self, window: u32) -> Option<u32> {
        let windows = self.latest.iter().position(|it| it.0 == window)? + 1;
        let (round, before) = (
            &self.latest[..windows],
            self.latest.get(windows..windows * 2)?,
        );
        let turns = || round.iter().zip(before);
        turns().all(|(a, b)| a.0 == b.0).then_some(())?;
        let leading = turns().find(|(it, _)| it.0 == self.leader);
        let (leader, earlier) = leading.or(turns().max_by_key(|(it, _)| it.0))?;
        // One stall is no habit.
        let (pause, rival) = turns().map(|(a, b)| (a.1.min(b.1), a.0)).max()?;
        let stands_out = pause > leader.1.max(earlier.1) * 2 + CLEARLY;
        let leader = if stands_out { rival } else { leader.0 };
        self.leader = if windows > 1 { leader } else { 0 };
        Some(leader)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each turn is a window and the work before it, in ms. Gives those that wait in the last round.
    fn waiting(turns: &mut Turns, round: &[(u32, i64)], rounds: usize) -> Vec<u32> {
        let mut waited = Vec::new();
        for _ in 0..rounds {
            waited.clear();
            for &(window, work) in round {
                let now = turns.returned + Span::from_ms(work);
                if !turns.present(now, window) {
                    waited.push(window);
                }
                turns.returned(now);
            }
        }
        waited
    }

    #[test]
    fn the_window_before_the_work_waits_and_else_the_newest() {
        for (round, last) in [
            (&[(1, 8), (2, 0)][..], 2),
            (&[(2, 8), (1, 0)], 1),
            (&[(1, 4), (2, 4)], 2),
            (&[(3, 8), (1, 1), (2, 1)], 2),
        ] {
            let turns = &mut Turns::default();
            assert_eq!(waiting(turns, &[(1, 8)], 5), [1]);
            assert_eq!(waiting(turns, round, 4), [last], "{round:?}");
        }
    }

    #[test]
    fn one_stall_moves_no_wait() {
        let turns = &mut Turns::default();
        waiting(turns, &[(1, 4), (2, 0)], 4);
        assert_eq!(waiting(turns, &[(1, 4), (2, 50)], 1), [2]);
        assert_eq!(waiting(turns, &[(1, 4), (2, 0)], 1), [2]);
    }

    #[test]
    fn a_window_waits_for_itself_once_the_other_closes_or_is_seldom_drawn() {
        let turns = &mut Turns::default();
        waiting(turns, &[(1, 4), (2, 0)], 4);
        assert_eq!(waiting(turns, &[(1, 4), (1, 4)], 1), [1]);
        let seldom = waiting(turns, &[(1, 4), (1, 4), (1, 4), (2, 0)], 6);
        assert_eq!(seldom.iter().filter(|&&window| window == 1).count(), 3);
    }
}
