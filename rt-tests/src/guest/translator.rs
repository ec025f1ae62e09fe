//! The three threads of a Direct3D game on DXVK 2.6 or vkd3d-proton.
//!
//! The game's thread reads input, works, hands the frame over, and waits until few enough frames
//! are unfinished. The submit thread presents. The third thread finishes each frame: by present
//! wait while the translator believes that the mode is FIFO, and otherwise at once, or in
//! vkd3d-proton by a wait for the GPU.

use super::counter::Counter;
use super::kinds::Shape;
use super::present_wait::Awaited;
use super::record::{Frame, Recorder};
use super::renderer::Renderer;
use super::script::{Plan, Script};
use super::translator_settings::Settings;
use super::work::{pass_time_until, work_for};
use anyhow::Result;
use std::sync::Mutex;
use std::sync::mpsc::{Receiver, Sender, channel};
use vpace_uapi::{Instant, os};

pub struct Translator<'a, 'b> {
    shape: Shape,
    settings: Settings,
    renderer: Mutex<&'a mut Renderer<'b>>,
    /// Frames that the submit thread is done with.
    presented: Counter,
    finished: Counter,
}

impl<'a, 'b> Translator<'a, 'b> {
    pub fn new(shape: Shape, settings: Settings, renderer: &'a mut Renderer<'b>) -> Self {
        Self {
            shape,
            settings,
            renderer: Mutex::new(renderer),
            presented: Counter::default(),
            finished: Counter::default(),
        }
    }

    /// Each thread ends when the one before it has, or when it finds the one after it gone.
    pub fn play(&self, script: &mut Script, recorder: &Recorder) -> Result<()> {
        let (hand_over, frames) = channel();
        let (pass_on, presents) = channel();
        std::thread::scope(|scope| {
            let submit = scope.spawn(|| self.opening(self.submit(frames, pass_on)));
            let finish = scope.spawn(|| self.opening(self.finish(presents, recorder)));
            let played = self.simulate(script, hand_over);
            let others = [submit, finish].map(|thread| thread.join().expect("no thread panics"));
            others.into_iter().fold(played, Result::and)
        })
    }

    /// After an error, nobody may wait for a frame that will not come.
    fn opening(&self, result: Result<()>) -> Result<()> {
        result.inspect_err(|_| {
            [&self.presented, &self.finished]
                .iter()
                .for_each(|it| it.open())
        })
    }

    fn simulate(&self, script: &mut Script, hand_over: Sender<(Plan, Instant)>) -> Result<()> {
        let mut handed_over = 0;
        let anti_lag = self.renderer.lock().unwrap().anti_lag.clone();
        while let Some(mut plan) = script.next(os::now()) {
            plan.mode = self.settings.mode.unwrap_or(plan.mode);
            pass_time_until(plan.not_before);
            anti_lag.as_ref().inspect(|it| it.update(None));
            let start = work_for(plan.work / 2);
            if self.shape == Shape::Dxvk {
                // It makes swapchains here, and so acquires the first image of each.
                self.presented.wait_for(handed_over);
                let mut renderer = self.renderer.lock().unwrap();
                renderer.prepare(&plan)?;
                renderer.acquire()?;
            }
            if hand_over.send((plan, start)).is_err() {
                break;
            }
            handed_over += 1;
            (self.finished).wait_for(handed_over.saturating_sub(self.settings.frames_ahead));
        }
        Ok(())
    }

    fn submit(
        &self,
        frames: Receiver<(Plan, Instant)>,
        pass_on: Sender<(Frame, Option<Awaited>)>,
    ) -> Result<()> {
        for (plan, start) in frames {
            let mut renderer = self.renderer.lock().unwrap();
            work_for(plan.work / 2);
            if self.shape == Shape::Vkd3d {
                renderer.prepare(&plan)?;
                renderer.acquire()?;
            }
            pass_time_until(plan.present_not_before);
            let awaited = match renderer.present()? {
                true => renderer.end_frame()?,
                false => None,
            };
            if pass_on
                .send((renderer.finish(&plan, start)?, awaited))
                .is_err()
            {
                break;
            }
            if self.shape == Shape::Dxvk {
                renderer.acquire()?;
            }
            drop(renderer);
            self.presented.add_one();
        }
        Ok(())
    }

    fn finish(
        &self,
        presents: Receiver<(Frame, Option<Awaited>)>,
        recorder: &Recorder,
    ) -> Result<()> {
        for (count, (mut frame, awaited)) in (1..).zip(presents) {
            if let Some(awaited) = awaited {
                // Both leave it to the next acquire or present to find a swapchain lost.
                awaited.wait(u64::MAX, &mut frame)?.ok();
            }
            if self.shape == Shape::Dxvk {
                self.presented.wait_for(count);
            }
            self.finished.add_one();
            recorder.add(&frame)?;
        }
        Ok(())
    }
}
