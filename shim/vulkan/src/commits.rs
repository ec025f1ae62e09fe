//! Answers a game's present waits from what the layer has seen of its presents.

use crate::timeout::Timeout;
use ash::vk;
use heapless::HistoryBuf;
use std::sync::{Condvar, Mutex, PoisonError};
use vpace_shim_core::{FrameId, Order, WaitRule};
use vpace_shim_runtime::lock;
use vpace_uapi::PresentMode::Fifo;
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

/// Who says that a present has been shown, where the frame loop leaves that open.
#[derive(Clone, Copy, PartialEq)]
pub enum Answerer {
    Driver,
    /// The driver has no present wait. Only a paced frame waits for its feedback, so that the
    /// layer's offer costs an uncapped game nothing.
    Feedback,
    /// In any other mode the game only believes in FIFO, and alone would not have waited.
    DriverUnderFifo,
}

/// One swapchain's presents, by their ids.
pub struct Commits {
    history: Mutex<History>,
    changed: Condvar,
}

struct History {
    answerer: Answerer,
    recent: HistoryBuf<Commit, 16>,
    retired: bool,
    closed: bool,
}

#[derive(Clone, Copy)]
struct Commit {
    id: u64,
    frame: Option<FrameId>,
    at: Instant,
    rule: WaitRule,
    result: vk::Result,
}

#[derive(Debug, PartialEq)]
enum Step {
    Answer(vk::Result),
    /// If the frame has not been shown by `backstop`, the wait succeeds.
    AwaitShown {
        frame: Option<FrameId>,
        backstop: Option<Instant>,
    },
    AwaitCommit,
}

impl History {
    fn rule(&self, order: Option<Order>) -> WaitRule {
        let rule = order.map_or(WaitRule::PassThrough, |order| order.wait);
        match (self.answerer, rule) {
            (Answerer::Driver, _) => rule,
            (Answerer::DriverUnderFifo, _) if order.is_some_and(|it| it.mode == Fifo) => rule,
            (Answerer::Feedback, WaitRule::Backstop(_)) if order.is_some_and(|it| it.feedback) => {
                rule
            }
            _ => WaitRule::AtCommit,
        }
    }

    /// Presents complete in order, so the first one with this id or a later one decides.
    fn deciding(&self, id: u64) -> Option<&Commit> {
        self.recent.oldest_ordered().find(|commit| commit.id >= id)
    }

    fn step(&self, id: u64) -> Step {
        let commit = self.deciding(id);
        let rule = (commit.or(self.recent.recent())).map_or(self.rule(None), |commit| commit.rule);
        match (rule, commit) {
            _ if self.closed => Step::Answer(vk::Result::ERROR_OUT_OF_DATE_KHR),
            (WaitRule::PassThrough, _) => Step::AwaitShown {
                frame: None,
                backstop: None,
            },
            (_, None) if self.retired => Step::Answer(vk::Result::ERROR_OUT_OF_DATE_KHR),
            (_, None) => Step::AwaitCommit,
            (_, Some(commit)) if commit.result.as_raw() < 0 => Step::Answer(commit.result),
            (WaitRule::AtCommit, _) => Step::Answer(vk::Result::SUCCESS),
            (WaitRule::Backstop(span), Some(commit)) => Step::AwaitShown {
                frame: commit.frame,
                backstop: Some(commit.at + span),
            },
        }
    }
}

impl Commits {
    pub fn new(answerer: Answerer) -> Self {
        let history = History {
            answerer,
            recent: HistoryBuf::new(),
            retired: false,
            closed: false,
        };
        Self {
            history: Mutex::new(history),
            changed: Condvar::new(),
        }
    }

    fn change(&self, change: impl FnOnce(&mut History)) {
        change(&mut lock(&self.history));
        self.changed.notify_all();
    }

    /// A present with no order was not paced.
    #[inline(never)]
    pub fn record(&self, at: Instant, id: u64, order: Option<Order>, result: vk::Result) {
        // After any other failure the game may present that id again.
        if result.as_raw() < 0 && !WAIT_ERRORS.contains(&result) {
            return;
        }
        self.change(|history| {
            let (frame, rule) = (order.map(|it| it.frame), history.rule(order));
            history.recent.write(Commit {
                id,
                frame,
                at,
                rule,
                result,
            });
        });
    }

    /// Another swapchain has taken its place.
    pub fn retire(&self) {
        self.change(|history| history.retired = true);
    }

    pub fn close(&self) {
        self.change(|history| history.closed = true);
    }

    /// The frame that a wait for `id` is about, if it was paced.
    pub fn frame(&self, id: u64) -> Option<FrameId> {
        lock(&self.history).deciding(id)?.frame
    }

    /// `shown` waits for that to happen to the present, with the timeout that it is given.
    pub fn wait(
        &self,
        id: u64,
        timeout: Timeout,
        shown: impl Fn(Option<FrameId>, u64) -> vk::Result,
        backstop_fired: impl FnOnce(),
    ) -> vk::Result {
        loop {
            let patience = (timeout.deadline - now()).min(PATIENCE).to_duration();
            let uncommitted = |history: &mut History| history.step(id) == Step::AwaitCommit;
            let waited =
                (self.changed).wait_timeout_while(lock(&self.history), patience, uncommitted);
            let step = waited.unwrap_or_else(PoisonError::into_inner).0.step(id);
            match step {
                Step::Answer(result) => return result,
                Step::AwaitShown {
                    frame,
                    backstop: Some(backstop),
                } if backstop <= timeout.deadline => {
                    let result = shown(frame, (backstop - now()).as_ns().max(0) as u64);
                    if result != vk::Result::TIMEOUT {
                        return result;
                    }
                    backstop_fired();
                    return vk::Result::SUCCESS;
                }
                Step::AwaitShown { frame, .. } => return shown(frame, timeout.left_ns(now)),
                Step::AwaitCommit => match shown(None, 0) {
                    vk::Result::TIMEOUT if now() < timeout.deadline => {}
                    result => return result,
                },
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use std::cell::Cell;
    use vk::Result as R;

    const BACKSTOP: WaitRule = WaitRule::Backstop(Span::from_ms(100));

    fn order(wait: WaitRule) -> Option<Order> {
        Some(Order {
            aimed: false,
            frame: 9,
            mode: Fifo,
            wait,
            feedback: true,
        })
    }

    /// For a driver that always gives `answer`.
    fn wait(commits: &Commits, id: u64, timeout_ns: u64, answer: R) -> R {
        commits.wait(id, Timeout::new(timeout_ns, now), |_, _| answer, || ())
    }

    #[test]
    fn each_id_is_answered_by_the_rule_of_its_own_present() {
        let commits = Commits::new(Answerer::Driver);
        let step = |id| lock(&commits.history).step(id);
        let await_shown = |frame, backstop| Step::AwaitShown { frame, backstop };
        assert_eq!(step(1), await_shown(None, None));
        let (at, at_commit) = (Instant::from_ns(5), order(WaitRule::AtCommit));
        commits.record(at, 2, at_commit, R::SUBOPTIMAL_KHR);
        commits.record(at, 4, order(BACKSTOP), R::SUCCESS);
        commits.record(at, 5, at_commit, R::ERROR_SURFACE_LOST_KHR);
        let timing_queue_full = R::from_raw(-1_000_208_000);
        commits.record(at, 6, at_commit, timing_queue_full);
        assert_eq!(step(1), Step::Answer(R::SUCCESS));
        assert_eq!(step(3), await_shown(Some(9), Some(at + Span::from_ms(100))));
        assert_eq!(step(5), Step::Answer(R::ERROR_SURFACE_LOST_KHR));
        assert_eq!(step(6), Step::AwaitCommit);
        commits.record(at, 6, None, R::SUCCESS);
        assert_eq!(step(7), await_shown(None, None));
        commits.close();
        assert_eq!(step(6), Step::Answer(R::ERROR_OUT_OF_DATE_KHR));
    }

    #[test]
    fn without_the_driver_only_a_paced_frame_with_feedback_waits_to_be_shown() {
        let blind = order(BACKSTOP).map(|it| Order {
            feedback: false,
            ..it
        });
        let orders = [None, order(WaitRule::PassThrough), blind, order(BACKSTOP)];
        let answers = orders.map(|order| first_answer(Answerer::Feedback, order));
        assert_eq!(answers, [R::SUCCESS, R::SUCCESS, R::SUCCESS, R::TIMEOUT]);
    }

    #[test]
    fn a_masked_present_waits_to_be_shown_only_under_real_fifo() {
        let fifo = order(WaitRule::PassThrough);
        let mode = vpace_uapi::PresentMode::Immediate;
        let orders = [None, fifo.map(|it| Order { mode, ..it }), fifo];
        let answers = orders.map(|order| first_answer(Answerer::DriverUnderFifo, order));
        assert_eq!(answers, [R::SUCCESS, R::SUCCESS, R::TIMEOUT]);
    }

    /// For a frame that is never shown.
    fn first_answer(answerer: Answerer, order: Option<Order>) -> R {
        let commits = Commits::new(answerer);
        assert_eq!(wait(&commits, 1, 0, R::TIMEOUT), R::TIMEOUT);
        commits.record(now() + Span::from_secs(600), 1, order, R::SUCCESS);
        wait(&commits, 1, 0, R::TIMEOUT)
    }

    #[test]
    fn the_backstop_counts_from_the_present_so_a_game_that_polls_gets_it_too() {
        let (commits, fired) = (Commits::new(Answerer::Driver), Cell::new(0));
        commits.record(now() - Span::from_ms(101), 1, order(BACKSTOP), R::SUCCESS);
        commits.record(now() + Span::from_secs(600), 2, order(BACKSTOP), R::SUCCESS);
        let count = || fired.set(fired.get() + 1);
        let poll = |id, answer| commits.wait(id, Timeout::new(0, now), |_, _| answer, count);
        assert_eq!(poll(1, R::TIMEOUT), R::SUCCESS);
        assert_eq!(poll(1, R::SUCCESS), R::SUCCESS);
        assert_eq!(poll(2, R::TIMEOUT), R::TIMEOUT);
        assert_eq!(fired.get(), 1);
    }

    #[test]
    fn a_wait_ahead_of_its_present_ends_with_it_or_with_the_swapchain_and_holds_up_no_other() {
        let commits = Commits::new(Answerer::Feedback);
        assert_eq!(wait(&commits, 2, 1_000, R::TIMEOUT), R::TIMEOUT);
        assert_eq!(
            wait(&commits, 2, u64::MAX, R::ERROR_DEVICE_LOST),
            R::ERROR_DEVICE_LOST
        );
        std::thread::scope(|scope| {
            let commits = &commits;
            let [soon, never] =
                [2, 99].map(|id| scope.spawn(move || wait(commits, id, u64::MAX, R::TIMEOUT)));
            commits.record(now(), 2, None, R::SUCCESS);
            assert_eq!(soon.join().unwrap(), R::SUCCESS);
            commits.retire();
            assert_eq!(never.join().unwrap(), R::ERROR_OUT_OF_DATE_KHR);
        });
    }
}
