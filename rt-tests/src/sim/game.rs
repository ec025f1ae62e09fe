//! The game: the same shapes as `vpace-guest`, with a GPU that works through frames in order.

use super::setup::{Generator, Limiter, Setup, stall};
use super::threads::{Thread, Threads};
use super::trace::{Frame, FrameIndex, Trace};
use super::world::World;
use crate::guest::Shape;
use rand::rngs::SmallRng;
use std::cell::{Cell, RefCell};
use vpace_uapi::{Instant, PresentMode, Span};

/// How many frames a pipelined game may have begun and the GPU not finished.
const FRAMES_IN_FLIGHT: usize = 2;
/// How long a translator takes to make a swapchain.
const REMAKE: Span = Span::from_ms(3);
const BLIT: Span = Span::from_us(200);

struct Player<'a> {
    threads: Threads<'a>,
    shape: Shape,
    /// For costs, and for stalls.
    random: RefCell<[SmallRng; 2]>,
    /// When its own limiter last let a frame begin.
    tick: Cell<Instant>,
    gpu_free: Cell<Instant>,
    /// When a generator's thread last took a frame from the game.
    taken: Cell<Instant>,
    /// A translator's frames: how many the game has handed over, how many the submit thread is
    /// through with, and how many have been waited for.
    handed_over: Cell<usize>,
    presented: Cell<usize>,
    submitted: Cell<usize>,
    finished: Cell<usize>,
}

pub fn simulate(setup: &Setup) -> Trace {
    let player = Player {
        threads: Threads::new(World::new(setup)),
        shape: setup.game.shape,
        random: [setup.random(2), setup.random(3)].into(),
        tick: Instant::default().into(),
        gpu_free: Setup::EPOCH.into(),
        taken: Setup::EPOCH.into(),
        handed_over: 0.into(),
        presented: 0.into(),
        submitted: 0.into(),
        finished: 0.into(),
    };
    let threads: Vec<Thread> = match setup.game.shape {
        Shape::Dxvk | Shape::Vkd3d => vec![
            Box::pin(player.game_thread()),
            Box::pin(player.submit_thread()),
            Box::pin(player.present_wait_thread()),
        ],
        _ => vec![Box::pin(player.native())],
    };
    player.threads.run(threads, Setup::instant(setup.seconds));
    player.threads.world.into_inner().finish()
}

impl Player<'_> {
    async fn native(&self) {
        let threads = &self.threads;
        for frame in 0usize.. {
            let game = threads.world.borrow().game.clone();
            if self.remakes(frame) {
                threads.world.borrow_mut().remake_swapchain(frame);
            }
            if let Some(oldest) = frame.checked_sub(FRAMES_IN_FLIGHT) {
                threads.sleep_until(self.ready(oldest)).await;
            }
            self.limit(frame).await;
            let [acquirer, presenter] = game.threads;
            let image = match game.before_acquire {
                Some(share) => {
                    let cpu = self.begin(frame);
                    threads.spend(cpu.scaled(share)).await;
                    let image = threads.acquire(acquirer).await;
                    threads.spend(cpu.scaled(1.0 - share)).await;
                    image
                }
                None => {
                    let image = threads.acquire(acquirer).await;
                    threads.spend(self.begin(frame)).await;
                    image
                }
            };
            self.draw(frame);
            if let Limiter::Early(interval) = game.limiter {
                self.tick.set(threads.now().max(self.tick.get() + interval));
                threads.sleep_until(self.tick.get()).await;
            }
            threads.present(presenter, frame, image).await;
            if let (Shape::PresentWait, Some(it)) = (self.shape, frame.checked_sub(game.wait_lag)) {
                threads.wait_for_present(it).await;
            }
        }
    }

    async fn game_thread(&self) {
        let threads = &self.threads;
        for frame in 0.. {
            threads
                .until(|world| self.finished.get() + world.game.frame_latency >= frame)
                .await;
            self.limit(frame).await;
            threads.spend(self.begin(frame)).await;
            // DXVK's present needs the image that follows the last one.
            (threads.until(|_| self.shape != Shape::Dxvk || self.submitted.get() > frame)).await;
            if self.remakes(frame) {
                // Both first let every present wait on the old swapchain end.
                threads.until(|_| self.finished.get() >= frame).await;
                threads.spend(REMAKE).await;
                threads.world.borrow_mut().remake_swapchain(frame);
            }
            self.handed_over.set(frame + 1);
        }
    }

    async fn submit_thread(&self) {
        let threads = &self.threads;
        for frame in 0.. {
            let mut image = None;
            if self.shape == Shape::Dxvk {
                image = Some(threads.acquire(1).await);
                self.submitted.set(frame + 1);
            }
            threads.until(|_| self.handed_over.get() > frame).await;
            self.draw(frame);
            let image = match image.filter(|_| !self.remakes(frame)) {
                Some(image) => image,
                None => {
                    let image = threads.acquire(1).await;
                    self.gpu_free
                        .set(self.gpu_free.get().max(threads.now()) + BLIT);
                    threads.world.borrow_mut().trace.frames[frame].ready = self.gpu_free.get();
                    image
                }
            };
            threads.present(1, frame, image).await;
            self.presented.set(frame + 1);
        }
    }

    async fn present_wait_thread(&self) {
        let threads = &self.threads;
        for frame in 0.. {
            threads.until(|_| self.presented.get() > frame).await;
            let waits = {
                let world = threads.world.borrow();
                let told_fifo = world.setup.shim.levers && self.shape == Shape::Dxvk;
                world.game.present_waits && (told_fifo || world.game.mode == PresentMode::Fifo)
            };
            if waits {
                threads.wait_for_present(frame).await;
            }
            // vkd3d-proton waits for the present or for the GPU, never both.
            if !waits || self.shape == Shape::Dxvk {
                threads.sleep_until(self.ready(frame)).await;
            }
            if !waits && self.shape == Shape::Vkd3d {
                threads.end_frame(frame).await;
            }
            self.finished.set(frame + 1);
        }
    }

    fn remakes(&self, frame: FrameIndex) -> bool {
        let every = self.threads.world.borrow().game.remake_every;
        every.is_some_and(|every| frame.is_multiple_of(every))
    }

    /// What the game does of its own accord before it reads input.
    async fn limit(&self, frame: FrameIndex) {
        let threads = &self.threads;
        if !frame.is_multiple_of(threads.world.borrow().game.presents_a_frame()) {
            return;
        }
        let (now, last) = (threads.now(), self.tick.get());
        let (limiter, markers) = {
            let game = &threads.world.borrow().game;
            (game.limiter, game.markers)
        };
        self.tick.set(match limiter {
            Limiter::None | Limiter::Early(_) => last,
            Limiter::Clock(interval) => now.max(last + interval),
            Limiter::Floor { vblanks, advance } => {
                let grid = threads.world.borrow().display.grid().shifted(-advance);
                grid.at_or_after(now.max(last + grid.period().scaled(f64::from(vblanks) - 0.5)))
            }
        });
        threads.sleep_until(self.tick.get()).await;
        if markers {
            threads.latency_sleep(frame).await;
        }
    }

    /// The game reads input. Gives the CPU's share of the frame's work.
    fn begin(&self, frame: FrameIndex) -> Span {
        let world = &mut *self.threads.world.borrow_mut();
        let ([costs, stalls], game) = (&mut *self.random.borrow_mut(), &world.game);
        let cost = game.work.cost(frame as u64, costs)
            + (game.hitch).map_or(Span::ZERO, |hitch| hitch.at(frame as u64))
            + stall(world.setup.stalls, stalls);
        let group = game.presents_a_frame();
        let cost = match game.generator {
            _ if !frame.is_multiple_of(group) => BLIT,
            // The game began it when the generator took the one before.
            Some((Generator::Threaded, _)) => {
                self.taken.set(world.now.max(self.taken.get() + cost));
                self.taken.get() - world.now + BLIT
            }
            _ => cost,
        };
        let gpu = match self.shape {
            Shape::Serial => Span::ZERO,
            _ => cost.scaled(game.gpu_share),
        };
        let interval = game.limiter.interval(world.display.period);
        (world.trace.frames).push(Frame::new(world.now, gpu, interval));
        cost - gpu
    }

    /// The frame's work goes to the GPU.
    fn draw(&self, frame: FrameIndex) {
        let world = &mut *self.threads.world.borrow_mut();
        let frame = &mut world.trace.frames[frame];
        let taken = self.gpu_free.get().max(world.now);
        (frame.queued, frame.ready) = (taken - world.now, taken + frame.gpu);
        self.gpu_free.set(frame.ready);
    }

    fn ready(&self, frame: FrameIndex) -> Instant {
        self.threads.world.borrow().trace.frames[frame].ready
    }
}
