//! The order in which a game works, acquires and presents.
//!
//! A software driver's present waits for the GPU, so shapes that overlap frames play the GPU's
//! half of the work on the thread that presents, while another thread plays the CPU's half.

use super::kinds::Shape;
use super::latency::AntiLag;
use super::options::Options;
use super::record::Recorder;
use super::renderer::Renderer;
use super::script::{Plan, Script};
use super::translator::Translator;
use super::translator_settings::Settings;
use super::work::{pass_time_until, work_for};
use anyhow::Result;
use std::sync::mpsc::{Receiver, Sender, channel};
use vpace_uapi::{Instant, os};

pub struct Game<'a> {
    pub options: &'a Options,
    pub renderer: Renderer<'a>,
    pub recorder: &'a Recorder,
}

impl Game<'_> {
    pub fn play(mut self, mut script: Script) -> Result<()> {
        while let Some(act) = script.act() {
            let mut play = || self.play_act(act.shape, &mut script);
            if act.loading {
                std::thread::scope(|scope| scope.spawn(play).join().expect("no thread panics"))?;
            } else {
                play()?;
            }
        }
        Ok(())
    }

    fn play_act(&mut self, shape: Shape, script: &mut Script) -> Result<()> {
        match shape {
            Shape::Serial | Shape::PresentWait => self.serial(script, shape == Shape::PresentWait),
            Shape::Pipelined => {
                let anti_lag = self.renderer.anti_lag.clone();
                let (grant, turns) = channel();
                let (hand_over, frames) = channel();
                std::thread::scope(|scope| {
                    scope.spawn(move || run_ahead(script, anti_lag, &turns, &hand_over));
                    self.submit(grant, frames)
                })
            }
            Shape::Dxvk | Shape::Vkd3d => {
                let settings = Settings::read(shape, self.options);
                Translator::new(shape, settings, &mut self.renderer).play(script, self.recorder)
            }
        }
    }

    fn serial(&mut self, script: &mut Script, waits: bool) -> Result<()> {
        while let Some(plan) = script.next(os::now()) {
            self.renderer.prepare(&plan)?;
            pass_time_until(plan.not_before);
            self.renderer.sleep_before_input()?;
            let before = plan.work.scaled(plan.before_acquire.unwrap_or(0.0));
            let early_start = plan.before_acquire.map(|_| work_for(before));
            self.renderer.acquire()?;
            let late_start = work_for(plan.work - before);
            let start = early_start.unwrap_or(late_start);
            pass_time_until(plan.present_not_before);
            for _ in 1..self.options.generate {
                self.renderer.present()?;
                self.renderer.acquire()?;
            }
            if self.renderer.present()? {
                self.renderer.wait_until_drawn()?;
                if waits {
                    self.renderer.wait_for_present()?;
                }
            }
            self.recorder.add(&self.renderer.finish(&plan, start)?)?;
        }
        Ok(())
    }

    /// Owns its ends of the channels, so that an error here also ends the other thread.
    fn submit(&mut self, grant: Sender<()>, frames: Receiver<(Plan, Instant)>) -> Result<()> {
        // Fails once the act has ended, which `frames` then shows.
        let grant_turn = || _ = grant.send(());
        grant_turn();
        for (plan, start) in frames {
            self.renderer.prepare(&plan)?;
            self.renderer.acquire()?;
            grant_turn();
            work_for(plan.work / 2);
            pass_time_until(plan.present_not_before);
            self.renderer.present()?;
            self.recorder.add(&self.renderer.finish(&plan, start)?)?;
        }
        Ok(())
    }
}

fn run_ahead(
    script: &mut Script,
    anti_lag: Option<AntiLag>,
    turns: &Receiver<()>,
    hand_over: &Sender<(Plan, Instant)>,
) {
    for plan in turns.iter().map_while(|()| script.next(os::now())) {
        pass_time_until(plan.not_before);
        anti_lag.as_ref().inspect(|it| it.update(None));
        let _ = hand_over.send((plan, work_for(plan.work / 2)));
    }
}
