//! The order in which a game works, acquires and presents.
//!
//! A software driver's present waits for the GPU, so shapes that overlap frames play the GPU's
//! half of the work on the thread that presents, while another thread plays the CPU's half.

use super::fork;
use super::options::{Options, Shape};
use super::record::Recorder;
use super::renderer::Renderer;
use super::script::{Plan, Script};
use super::work::pass_time_until;
use anyhow::Result;
use std::sync::mpsc::{Receiver, Sender, channel};
use vpace_uapi::{Instant, Span, os};

pub struct Game<'a> {
    pub options: &'a Options,
    pub renderer: Renderer<'a>,
    pub recorder: &'a Recorder,
}

impl Game<'_> {
    pub fn play(mut self, script: Script) -> Result<()> {
        if let Shape::Serial | Shape::PresentWait = self.options.shape {
            return self.serial(script);
        }
        let (grant, turns) = channel();
        let (hand_over, frames) = channel();
        std::thread::scope(|scope| {
            scope.spawn(move || run_ahead(script, &turns, &hand_over));
            self.submit(grant, frames)
        })
    }

    fn serial(&mut self, mut script: Script) -> Result<()> {
        while let Some(plan) = script.next(os::now()) {
            self.renderer.prepare(&plan)?;
            pass_time_until(plan.not_before);
            self.renderer.acquire()?;
            let start = work_for(plan.work);
            if self.renderer.present()? {
                self.renderer.wait_until_drawn()?;
                self.renderer.wait_for_present()?;
            }
            self.finish(&plan, start)?;
        }
        Ok(())
    }

    /// Owns its ends of the channels, so that an error here also ends the other thread.
    fn submit(&mut self, grant: Sender<()>, frames: Receiver<(Plan, Instant)>) -> Result<()> {
        let shape = self.options.shape;
        // Fails once the script has ended, which `frames` then shows.
        let grant_turn = || _ = grant.send(());
        grant_turn();
        if shape != Shape::Pipelined {
            grant_turn();
        }
        for (plan, start) in frames {
            self.renderer.prepare(&plan)?;
            if shape != Shape::Vkd3d {
                self.renderer.acquire()?;
            }
            if shape == Shape::Pipelined {
                grant_turn();
            }
            work_for(plan.work / 2);
            self.renderer.acquire()?;
            self.renderer.present()?;
            self.finish(&plan, start)?;
            if shape != Shape::Pipelined {
                grant_turn();
            }
            if shape == Shape::Dxvk {
                self.renderer.acquire()?;
            }
        }
        Ok(())
    }

    fn finish(&mut self, plan: &Plan, start: Instant) -> Result<()> {
        self.renderer.frame.start_ns = start.as_ns();
        self.renderer.frame.work_ns = plan.work.as_ns() as u64;
        self.recorder.add(&self.renderer.finish())?;
        if self.options.fork_at == Some(plan.frame) {
            fork::in_child(|| Ok(()))?;
        }
        Ok(())
    }
}

fn run_ahead(mut script: Script, turns: &Receiver<()>, hand_over: &Sender<(Plan, Instant)>) {
    for plan in turns.iter().map_while(|()| script.next(os::now())) {
        pass_time_until(plan.not_before);
        let _ = hand_over.send((plan, work_for(plan.work / 2)));
    }
}

/// Gives the time at which the work began.
fn work_for(length: Span) -> Instant {
    let start = os::now();
    pass_time_until(start + length);
    start
}
