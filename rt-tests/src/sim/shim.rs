//! What the game calls: a shim around the shipping frame loop, on a simulated driver.

use super::display::Image;
use super::setup::{Generator, stall};
use super::threads::Threads;
use super::trace::FrameIndex;
use super::world::World;
use crate::guest::Shape;
use rand::Rng;
use vpace_shim_core::{Call, Order, Outcome, Present, Step, WaitRule};
use vpace_uapi::{Fate, Instant, PresentMode, Span};

/// What a call into the driver costs.
const CALL: Span = Span::from_us(50);
/// Between tries of an acquire that timed out.
const RETRY: Span = Span::from_us(100);

impl Threads<'_> {
    /// Carries out the steps that are the same in every call, and gives the first other.
    async fn drive(&self, call: &mut Call) -> Step {
        loop {
            let step = self.world.borrow_mut().step(call);
            match step {
                Step::Collect => self.world.borrow_mut().collect(),
                Step::Report => self.world.borrow_mut().take_finished(),
                Step::WaitUntil(end) => {
                    let late = self.world.borrow().setup.shim.wakes_late;
                    self.sleep_until(end + late).await;
                }
                _ => return step,
            }
        }
    }

    /// Tries until the driver gives an image.
    pub async fn acquire(&self, thread: usize) -> u32 {
        loop {
            let (asked, timeout) = (self.now(), self.world.borrow().game.timeout);
            let deadline = timeout.map_or(Instant::NEVER, |timeout| asked + timeout);
            let mut call = Call::acquire(thread, deadline);
            assert_eq!(self.drive(&mut call).await, Step::Acquire);
            let image_wait = self.world.borrow_mut().image_wait();
            self.spend(image_wait).await;
            (self.block(deadline, |it| !it.swapchain.free_images.is_empty())).await;
            let image = self.world.borrow_mut().swapchain.free_images.pop_front();
            call.outcome = image.map_or(Outcome::Failed, Outcome::Image);
            assert_eq!(self.drive(&mut call).await, Step::Return);
            let longest = self.world.borrow().trace.longest_acquire;
            self.world.borrow_mut().trace.longest_acquire = longest.max(self.now() - asked);
            match image {
                Some(image) => return image,
                None => self.spend(RETRY).await,
            }
        }
    }

    pub async fn present(&self, thread: usize, frame: FrameIndex, image: u32) {
        let offered = self.now();
        let generator = self.world.borrow().game.generator;
        if let Some((Generator::Marked, group)) = generator {
            (self.world.borrow_mut().swapchain.frame_loop)
                .present_marker(present_id(frame / group));
        }
        let mut call = Call::present(Present {
            thread,
            image,
            id: Some(present_id(frame)),
            ..Present::default()
        });
        loop {
            match self.drive(&mut call).await {
                Step::AskForFence(_) if !self.world.borrow().game.fences => {}
                Step::AskForFence(id) => {
                    let world = &mut *self.world.borrow_mut();
                    let late = CALL + stall(world.setup.stalls, &mut world.random);
                    let signalled = world.trace.frames[frame].ready + late;
                    world.trace.frames[frame].fenced = Some(signalled);
                    world.swapchain.fences.push_back((signalled, id));
                }
                Step::Present(order) => {
                    self.world.borrow_mut().note(frame, offered, order);
                    self.commit(frame, image, order).await;
                    let blocked = {
                        let world = self.world.borrow();
                        (world.game.present_blocks).then_some(world.trace.frames[frame].ready)
                    };
                    self.sleep_until(blocked.unwrap_or_default()).await;
                    self.spend(CALL).await;
                    call.outcome = Outcome::Presented;
                }
                step => return assert_eq!(step, Step::Return),
            }
        }
    }

    /// A generator below sends its own images first, so it is the first of them that gets the feedback.
    async fn commit(&self, frame: FrameIndex, own: u32, order: Order) {
        let multiplier = self.world.borrow().game.multiplier_below();
        let mode = multiplier.map_or(order.mode, |_| PresentMode::Fifo);
        let count = multiplier.unwrap_or(1);
        for place in 1..=count {
            let generated = place < count;
            if generated {
                self.until(|it| !it.swapchain.free_images.is_empty()).await;
            }
            let world = &mut *self.world.borrow_mut();
            let free = generated.then(|| world.swapchain.free_images.pop_front());
            let image = Image {
                frame,
                index: free.flatten().unwrap_or(own),
                generated,
                feedback_id: (order.feedback && place == 1).then_some(order.frame),
            };
            let ready = world.trace.frames[frame].ready.max(world.now);
            world.display.commit(ready, image, mode);
        }
    }

    /// A driver answers once the frame has been shown or replaced.
    pub async fn wait_for_present(&self, frame: FrameIndex) {
        let rule = self.world.borrow().trace.frames[frame].wait;
        let only_believes_in_fifo = {
            let game = &self.world.borrow().game;
            game.shape == Shape::Dxvk && game.mode != PresentMode::Fifo
        };
        let answered = |world: &World| world.trace.frames[frame].fate != Fate::Unknown;
        match rule {
            Some(WaitRule::AtCommit) => {}
            _ if only_believes_in_fifo => {}
            Some(WaitRule::Backstop(span)) => {
                let fired = !self.block(self.now() + span, answered).await;
                (self.world.borrow_mut().swapchain.frame_loop).backstop_fired(fired.into());
            }
            _ => self.until(answered).await,
        }
        let fenced = self.world.borrow().trace.frames[frame].fenced;
        self.sleep_until(fenced.unwrap_or_default()).await;
        self.end_frame(frame).await;
    }

    /// The wait by which a game finishes `frame` is about to succeed.
    pub async fn end_frame(&self, frame: FrameIndex) {
        let mut call = Call::present_wait(present_id(frame), Instant::NEVER);
        assert_eq!(self.drive(&mut call).await, Step::Return);
    }

    /// As a game with Reflex on does before it reads the input of `frame`.
    pub async fn latency_sleep(&self, frame: FrameIndex) {
        self.world
            .borrow_mut()
            .swapchain
            .frame_loop
            .asks
            .low_latency = true;
        assert_eq!(self.drive(&mut Call::latency_sleep()).await, Step::Return);
        let world = &mut *self.world.borrow_mut();
        (world.swapchain.frame_loop).input_marker(world.now, present_id(frame));
    }
}

fn present_id(frame: FrameIndex) -> u64 {
    frame as u64 + 1
}

impl World<'_> {
    fn step(&mut self, call: &mut Call) -> Step {
        (self.swapchain.frame_loop).step(self.now, &self.daemon.page, call)
    }

    fn collect(&mut self) {
        let (now, swapchain) = (self.now, &mut self.swapchain);
        while let Some(&(at, id)) = swapchain.fences.front().filter(|it| it.0 <= now) {
            swapchain.fences.pop_front();
            swapchain.frame_loop.ready(id, at);
        }
        while let Some(&(_, id, fate)) = swapchain.reports.front().filter(|it| it.0 <= now) {
            swapchain.reports.pop_front();
            swapchain.frame_loop.fate(now, id, fate);
        }
    }

    fn take_finished(&mut self) {
        while let Some(frame) = self.swapchain.frame_loop.take_finished(self.now) {
            self.trace.log.push(frame);
        }
    }

    fn image_wait(&mut self) -> Span {
        match self.random.random_bool(1.0 / 3.0) {
            true => (self.setup.compositor.image_wait).scaled(self.random.random()),
            false => Span::ZERO,
        }
    }

    fn note(&mut self, index: FrameIndex, offered: Instant, order: Order) {
        let (frame, frame_loop) = (&mut self.trace.frames[index], &self.swapchain.frame_loop);
        (frame.held, frame.wait) = (self.now - offered, Some(order.wait));
        frame.pacing = frame_loop.census().map(|census| census.pacing);
        frame.aimed = order.aimed;
        frame.gate_point = frame_loop.details().gate_point.unwrap_or(frame.gate_point);
        if let Some(cap) = frame.pacing.and_then(|pacing| pacing.cap) {
            frame.interval = Some(cap.interval());
        }
    }
}
