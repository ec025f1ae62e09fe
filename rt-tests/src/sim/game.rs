//! The game: the same shapes as `vpace-guest`, with a GPU that works through frames in order.

use super::layer::Layer;
use super::setup::stall;
use super::{Setup, Trace};
use crate::guest::Shape;
use vpace_uapi::{Instant, Span};

/// How many frames a game may have begun and the GPU not finished, or its submit thread not taken.
const FRAMES_IN_FLIGHT: usize = 2;
const BLIT: Span = Span::from_us(200);
/// Between tries of an acquire that timed out.
const RETRY: Span = Span::from_us(100);

struct Player<'a> {
    setup: &'a Setup,
    layer: Layer<'a>,
    /// When the game thread, where there is one, finished its last frame.
    simulated: Instant,
    /// For each frame so far: when its present returned, and when the GPU finished it.
    done: Vec<(Instant, Instant)>,
}

pub fn play(setup: &Setup) -> Trace {
    let game = &setup.game;
    let mut player = Player {
        setup,
        layer: Layer::new(setup),
        simulated: Setup::EPOCH,
        done: Vec::new(),
    };
    let (mut costs, mut stalls) = (setup.random(2), setup.random(3));
    let mut tick = Setup::EPOCH;
    let mut waits = Vec::new();
    while player.layer.now < Setup::instant(setup.seconds) {
        let frame = player.done.len();
        if game
            .remake_every
            .is_some_and(|every| frame.is_multiple_of(every))
        {
            player.layer.remake_swapchain();
        }
        let cost = player.layer.work.cost(frame as u64, &mut costs)
            + (game.hitch).map_or(Span::ZERO, |hitch| hitch.at(frame as u64))
            + stall(setup.stalls, &mut stalls);
        let (began, ready) = player.draw(cost);
        let layer = &mut player.layer;
        waits.push(layer.present(began, ready));
        player.done.push((layer.now, ready));
        if let (Shape::PresentWait, Some(awaited)) = (game.shape, frame.checked_sub(game.wait_lag))
        {
            layer.wait_for_present(awaited, waits[awaited]);
        }
        if let Some(fps) = game.pace_fps {
            tick = layer.now.max(tick + Span::from_hz(fps));
            layer.pass_until(tick);
        }
    }
    player.layer.finish()
}

impl Player<'_> {
    /// Everything before the present. Gives when the frame began, and when it will be ready.
    fn draw(&mut self, cost: Span) -> (Instant, Instant) {
        let half = cost / 2;
        let back = |frames: usize| {
            let at = self.done.len().checked_sub(frames);
            at.map_or((Setup::EPOCH, Setup::EPOCH), |at| self.done[at])
        };
        let (gpu_free, (oldest_presented, oldest_ready)) = (back(1).1, back(FRAMES_IN_FLIGHT));
        match self.setup.game.shape {
            Shape::Serial => {
                let began = self.acquire();
                self.layer.pass_until(began + cost);
                (began, self.layer.now)
            }
            Shape::Pipelined | Shape::PresentWait => {
                self.layer.pass_until(oldest_ready);
                let began = self.acquire();
                self.layer.pass_until(began + half);
                (began, self.layer.now.max(gpu_free) + half)
            }
            shape @ (Shape::Dxvk | Shape::Vkd3d) => {
                let began = self.simulated.max(oldest_presented).max(oldest_ready);
                self.simulated = began + half;
                if shape == Shape::Dxvk {
                    self.acquire();
                }
                self.layer.pass_until(self.simulated);
                let drawn = self.layer.now.max(gpu_free) + half;
                match shape {
                    Shape::Dxvk => (began, drawn),
                    _ => (began, self.acquire().max(drawn) + BLIT),
                }
            }
        }
    }

    fn acquire(&mut self) -> Instant {
        while !self.layer.acquire(self.setup.game.timeout) {
            self.layer.pass_until(self.layer.now + RETRY);
        }
        self.layer.now
    }
}
