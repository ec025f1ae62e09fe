//! Answers a game's present waits from what the layer has seen of its presents.

use super::acquire::Timeout;
use crate::pacing::WaitRule;
use ash::vk;
use heapless::HistoryBuf;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use vpace_uapi::os::now;
use vpace_uapi::{Instant, Span};

/// A wait for a present that has not come asks the driver this often whether it ever can.
const PATIENCE: Span = Span::from_ms(100);
/// The failures that Vulkan allows a wait.
const WAIT_ERRORS: [vk::Result; 6] = [
    vk::Result::ERROR_OUT_OF_HOST_MEMORY,
    vk::Result::ERROR_OUT_OF_DEVICE_MEMORY,
    vk::Result::ERROR_DEVICE_LOST,
    vk::Result::ERROR_OUT_OF_DATE_KHR,
    vk::Result::ERROR_SURFACE_LOST_KHR,
    vk::Result::ERROR_FULL_SCREEN_EXCLUSIVE_MODE_LOST_EXT,
];

/// One swapchain's presents, by their ids.
#[derive(Default)]
pub struct Commits {
    history: Mutex<History>,
    changed: Condvar,
    backstops: AtomicU64,
}

#[derive(Default)]
struct History {
    recent: HistoryBuf<Commit, 16>,
    standing_aside: bool,
    closed: bool,
}

#[derive(Clone, Copy)]
struct Commit {
    id: u64,
    at: Instant,
    rule: WaitRule,
    result: vk::Result,
}

#[derive(Debug, PartialEq)]
enum Step {
    Answer(vk::Result),
    /// If it has not answered by `backstop`, the wait succeeds.
    AskDriver {
        backstop: Option<Instant>,
    },
    AwaitCommit,
}

impl History {
    fn step(&self, id: u64) -> Step {
        // Presents complete in order, so the first one with this id or a later one decides.
        let commit = self.recent.oldest_ordered().find(|commit| commit.id >= id);
        let rule = commit.or(self.recent.recent()).map(|commit| commit.rule);
        match (rule.filter(|_| !self.standing_aside), commit) {
            _ if self.closed => Step::Answer(vk::Result::ERROR_OUT_OF_DATE_KHR),
            (None | Some(WaitRule::PassThrough), _) => Step::AskDriver { backstop: None },
            (_, None) => Step::AwaitCommit,
            (_, Some(commit)) if commit.result.as_raw() < 0 => Step::Answer(commit.result),
            (Some(WaitRule::AtCommit), _) => Step::Answer(vk::Result::SUCCESS),
            (Some(WaitRule::Backstop(span)), Some(commit)) => Step::AskDriver {
                backstop: Some(commit.at + span),
            },
        }
    }
}

impl Commits {
    fn history(&self) -> MutexGuard<'_, History> {
        self.history.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn change(&self, change: impl FnOnce(&mut History)) {
        change(&mut self.history());
        self.changed.notify_all();
    }

    pub fn record(&self, at: Instant, id: u64, rule: WaitRule, result: vk::Result) {
        // After any other failure the game may present that id again.
        if result.as_raw() < 0 && !WAIT_ERRORS.contains(&result) {
            return;
        }
        self.change(|history| {
            history.standing_aside = false;
            history.recent.write(Commit {
                id,
                at,
                rule,
                result,
            });
        });
    }

    /// For a present that the layer does not follow: the driver answers until the next that it does.
    pub fn stand_aside(&self) {
        self.change(|history| history.standing_aside = true);
    }

    pub fn close(&self) {
        self.change(|history| history.closed = true);
    }

    /// How many waits the backstop has answered since the last call.
    pub fn take_backstops(&self) -> u64 {
        self.backstops.swap(0, Relaxed)
    }

    /// `driver` makes the same wait below, with the timeout that it is given.
    pub fn wait(&self, id: u64, timeout_ns: u64, driver: impl Fn(u64) -> vk::Result) -> vk::Result {
        let timeout = Timeout::new(now(), timeout_ns);
        loop {
            let patience = (timeout.deadline() - now()).min(PATIENCE).to_duration();
            let uncommitted = |history: &mut History| history.step(id) == Step::AwaitCommit;
            let waited = self
                .changed
                .wait_timeout_while(self.history(), patience, uncommitted);
            let step = waited.unwrap_or_else(PoisonError::into_inner).0.step(id);
            match step {
                Step::Answer(result) => return result,
                Step::AskDriver {
                    backstop: Some(backstop),
                } if backstop <= timeout.deadline() => {
                    let result = driver((backstop - now()).as_ns().max(0) as u64);
                    if result != vk::Result::TIMEOUT {
                        return result;
                    }
                    self.backstops.fetch_add(1, Relaxed);
                    return vk::Result::SUCCESS;
                }
                Step::AskDriver { .. } => return driver(timeout.left_ns(now())),
                Step::AwaitCommit => match driver(0) {
                    vk::Result::TIMEOUT if now() < timeout.deadline() => {}
                    result => return result,
                },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use vk::Result as R;

    const BACKSTOP: WaitRule = WaitRule::Backstop(Span::from_ms(100));

    fn silent(_timeout_ns: u64) -> R {
        R::TIMEOUT
    }

    #[test]
    fn each_id_is_answered_by_the_rule_of_its_own_present() {
        let commits = Commits::default();
        let step = |id| commits.history().step(id);
        assert_eq!(step(1), Step::AskDriver { backstop: None });
        let at = Instant::from_ns(5);
        commits.record(at, 2, WaitRule::AtCommit, R::SUBOPTIMAL_KHR);
        commits.record(at, 4, BACKSTOP, R::SUCCESS);
        commits.record(at, 5, WaitRule::AtCommit, R::ERROR_SURFACE_LOST_KHR);
        let timing_queue_full = R::from_raw(-1_000_208_000);
        commits.record(at, 6, WaitRule::AtCommit, timing_queue_full);
        assert_eq!(step(1), Step::Answer(R::SUCCESS));
        let backstop = Some(at + Span::from_ms(100));
        assert_eq!(step(3), Step::AskDriver { backstop });
        assert_eq!(step(5), Step::Answer(R::ERROR_SURFACE_LOST_KHR));
        assert_eq!(step(6), Step::AwaitCommit);
        commits.stand_aside();
        assert_eq!(step(6), Step::AskDriver { backstop: None });
        commits.close();
        assert_eq!(step(6), Step::Answer(R::ERROR_OUT_OF_DATE_KHR));
    }

    #[test]
    fn the_backstop_counts_from_the_present_so_a_game_that_polls_gets_it_too() {
        let commits = Commits::default();
        commits.record(now() - Span::from_ms(101), 1, BACKSTOP, R::SUCCESS);
        commits.record(now() + Span::from_secs(600), 2, BACKSTOP, R::SUCCESS);
        assert_eq!(commits.wait(1, 0, silent), R::SUCCESS);
        assert_eq!(commits.wait(1, 0, |_| R::SUCCESS), R::SUCCESS);
        assert_eq!(commits.wait(2, 0, silent), R::TIMEOUT);
        assert_eq!(commits.take_backstops(), 1);
    }

    #[test]
    fn a_wait_ahead_of_its_present_ends_with_it_or_with_the_swapchain() {
        let commits = Commits::default();
        commits.record(now(), 1, WaitRule::AtCommit, R::SUCCESS);
        assert_eq!(commits.wait(2, 1_000, silent), R::TIMEOUT);
        let retired = |_| R::ERROR_OUT_OF_DATE_KHR;
        assert_eq!(commits.wait(2, u64::MAX, retired), R::ERROR_OUT_OF_DATE_KHR);
        std::thread::scope(|scope| {
            let waiter = scope.spawn(|| commits.wait(2, u64::MAX, silent));
            commits.record(now(), 2, WaitRule::AtCommit, R::SUCCESS);
            assert_eq!(waiter.join().unwrap(), R::SUCCESS);
        });
    }
}
