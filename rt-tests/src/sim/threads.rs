//! A game's threads, as futures on simulated time.

use super::world::World;
use std::cell::{Cell, RefCell};
use std::future::poll_fn;
use std::pin::Pin;
use std::task::{Context, Poll, Waker};
use vpace_uapi::{Instant, Span};

pub type Thread<'a> = Pin<Box<dyn Future<Output = ()> + 'a>>;

pub struct Threads<'a> {
    pub world: RefCell<World<'a>>,
    /// The earliest time for which a thread sleeps.
    alarm: Cell<Instant>,
    /// A thread has moved on, so another may be able to.
    progress: Cell<bool>,
}

impl<'a> Threads<'a> {
    pub fn new(world: World<'a>) -> Self {
        Self {
            world: world.into(),
            alarm: Instant::NEVER.into(),
            progress: false.into(),
        }
    }

    /// Runs them until `end`, or until they have all ended.
    pub fn run(&self, mut threads: Vec<Thread>, end: Instant) {
        let mut context = Context::from_waker(Waker::noop());
        while self.now() < end && !threads.is_empty() {
            self.alarm.set(end);
            threads.retain_mut(|thread| thread.as_mut().poll(&mut context).is_pending());
            if !self.progress.take() || threads.len() == 1 {
                let mut world = self.world.borrow_mut();
                let next = world.next_event().min(self.alarm.get());
                world.pass_until(next);
            }
        }
    }

    pub fn now(&self) -> Instant {
        self.world.borrow().now
    }

    /// Blocks the thread until `done`, or until `deadline`, which gives false.
    pub async fn block(&self, deadline: Instant, done: impl Fn(&World) -> bool) -> bool {
        let outcome = poll_fn(|_| match done(&self.world.borrow()) {
            false if self.now() < deadline => {
                self.alarm.set(self.alarm.get().min(deadline));
                Poll::Pending
            }
            done => Poll::Ready(done),
        });
        let done = outcome.await;
        self.progress.set(true);
        done
    }

    pub async fn until(&self, done: impl Fn(&World) -> bool) {
        self.block(Instant::NEVER, done).await;
    }

    pub async fn sleep_until(&self, end: Instant) {
        self.block(end, |_| false).await;
    }

    pub async fn spend(&self, time: Span) {
        self.sleep_until(self.now() + time).await;
    }
}
